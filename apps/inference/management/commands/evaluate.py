import json
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from apps.inference.engine.assessor import Assessor
from apps.inference.engine.bundle import SHORT_HASH, load_bundle
from apps.inference.management.base import (
    ModelCommand,
    add_label,
    add_model,
    add_preset,
    add_split,
    split_of,
)
from apps.inference.training import card
from apps.inference.training.evaluation import Wanted, evaluate
from apps.inference.training.evaluation.page import write_page


class Command(ModelCommand):
    help = "Measures a model on labelled films."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--data", type=Path, required=True, metavar="DIR")
        add_split(parser)
        add_label(parser)
        parser.add_argument("--json", action="store_true", help="print the figures as JSON")
        parser.add_argument("--out", type=Path, metavar="DIR", help="write a page with plots")
        for name, default in vars(Wanted()).items():
            parser.add_argument(
                f"--{name}", type=float, default=default, help=f"find the cut-point for this {name}"
            )
        add_model(parser)
        add_preset(parser)

    def handle(self, data: Path, split: str, out: Path | None, **options: Any) -> str:
        wanted = Wanted(options["sensitivity"], options["precision"])
        if not (0 < wanted.sensitivity <= 1 and 0 < wanted.precision <= 1):
            raise CommandError("--sensitivity and --precision are fractions, such as 0.95.")
        bundle = load_bundle(options["model"])
        examples = split_of(data, split, options["label"])
        evaluation = evaluate(Assessor.on_all_cores(bundle), examples, options["preset"], wanted)
        name = bundle.hash[:SHORT_HASH]
        text = card.report(f"Model {name}, split: {split}", evaluation.figures)
        if out:
            self.stderr.write(f"Wrote {write_page(evaluation, text, out)}", self.style.SUCCESS)
        if options["json"]:
            return json.dumps({"model": name, "split": split, **evaluation.figures})
        return text
