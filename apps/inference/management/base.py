"""What the model's commands share."""

from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from ..engine.bundle import SHIPPED, BundleError
from ..engine.tiers import Preset
from ..training.datasets import DataError, Example, Label, Split, read_examples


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


def add_label(parser: CommandParser) -> None:
    parser.add_argument(
        "--label",
        type=Label,
        choices=list(Label),
        default=Label.PNEUMONIA,
        help="nih: take pneumonia from NIH's findings",
    )


def add_split(parser: CommandParser) -> None:
    parser.add_argument("--split", choices=[*map(str, Split), "all"], default="test")


def split_of(data: Path, split: str, label: Label) -> list[Example]:
    examples = [e for e in read_examples(data, label) if split in ("all", e.split)]
    if not examples:
        raise CommandError(f"{data} has no {split} split. To use every film: --split all")
    return examples
