"""What the model's commands share."""

from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from ..engine.bundle import SHIPPED, BundleError
from ..engine.tiers import Preset
from ..training.datasets import DataError


class ModelCommand(BaseCommand):
    """A bad bundle or bad data is a one-line error."""

    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (BundleError, DataError) as error:
            raise CommandError(error) from error


def add_model(parser: CommandParser) -> None:
    parser.add_argument(
        "--model", type=Path, default=SHIPPED, metavar="DIR", help="default: the shipped model"
    )


def add_preset(parser: CommandParser) -> None:
    parser.add_argument("--preset", type=Preset, choices=list(Preset), default=Preset.SCREENING)
