from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.inference.engine.bundle import SHORT_HASH, load_bundle
from apps.inference.management.base import ModelCommand, add_model
from apps.inference.training.card import model_card


class Command(ModelCommand):
    help = "Prints a model's card, in Markdown, from the figures measured when it was trained."

    def add_arguments(self, parser: CommandParser) -> None:
        add_model(parser)

    def handle(self, model: Path, **options: Any) -> str:
        bundle = load_bundle(model)
        return model_card(bundle.hash[:SHORT_HASH], bundle.recipe, bundle.training, bundle.figures)
