from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from apps.inference.engine.bundle import SHIPPED, load_bundle
from apps.inference.management.base import ModelCommand, add_label, add_split, split_of
from apps.inference.training import comparison
from apps.inference.training.datasets import Label


class Command(ModelCommand):
    help = "Sets models side by side on one split: accuracy, AUROC, size and time a film."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("models", nargs="+", metavar="MODEL", help="a folder, or: shipped")
        parser.add_argument(
            "--data", type=Path, metavar="DIR", help="default: the figures that each model holds"
        )
        parser.add_argument("--out", type=Path, metavar="DIR", help="write the table and a plot")
        add_split(parser)
        add_label(parser)

    def handle(self, models: list[str], data: Path | None, out: Path | None, **options: Any) -> str:
        if not data and options["label"] is not Label.PNEUMONIA:
            raise CommandError("--label needs --data.")
        bundles = [load_bundle(SHIPPED if name == "shipped" else Path(name)) for name in models]
        try:
            if out:
                out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CommandError(error) from error
        if data:
            entries = comparison.run(bundles, split_of(data, options["split"], options["label"]))
        else:
            entries = comparison.stored(bundles, options["split"])
        if out:
            comparison.write(entries, out)
        return comparison.as_table(entries)
