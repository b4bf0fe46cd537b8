from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.accounts.management.base import DatabaseCommand
from apps.inference import registry
from apps.inference.engine.bundle import load_bundle
from apps.inference.management.base import ModelCommand


class Command(ModelCommand, DatabaseCommand):
    help = "Checks a bundle and copies it into storage. No clinic uses it until `usemodel`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR")

    def handle(self, folder: Path, **options: Any) -> str:
        model = registry.install(bundle=load_bundle(folder))
        return f"Installed model {model}. To switch to it, run: usemodel {model}"
