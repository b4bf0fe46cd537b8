from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from apps.inference.engine.bundle import MANIFEST, SHORT_HASH
from apps.inference.management.base import ModelCommand, add_label
from apps.inference.training import recipes
from apps.inference.training.curves import plot_curves
from apps.inference.training.datasets import read_examples


class Command(ModelCommand):
    help = "Makes a model bundle. Run it again after an interruption, and it carries on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--data", type=Path, required=True, metavar="DIR")
        parser.add_argument("--recipe", choices=recipes.RECIPES, default="default")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--epochs", type=int, metavar="N", help="the most; `paper` has none")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument(
            "--pretrained", type=Path, metavar="DIR", help="ImageNet weights, for use offline"
        )
        parser.add_argument(
            "--about", type=Path, metavar="FILE", help="the data's origin and terms, in Markdown"
        )
        parser.add_argument(
            "--cache",
            type=Path,
            default=settings.HOME / "features",
            metavar="DIR",
            help="where frozen networks' features are kept for the next run",
        )
        add_label(parser)

    def handle(self, data: Path, recipe: str, out: Path, **options: Any) -> str:
        epochs, seed, about = options["epochs"], options["seed"], options["about"]
        cache, label = options["cache"], options["label"]
        if (epochs is not None and epochs < 1) or seed < 0:
            raise CommandError("--epochs must be 1 or more, and --seed 0 or more.")
        if (out / MANIFEST).exists():
            raise CommandError(f"{out} already holds a model. Choose another folder.")
        try:
            for folder in (out, cache):
                folder.mkdir(parents=True, exist_ok=True)
            text = about.read_text(encoding="utf-8-sig").strip() if about else ""
        except (OSError, UnicodeError) as error:
            raise CommandError(error) from error
        job = recipes.Job(out, cache, epochs, seed, options["pretrained"], text, label)
        bundle = recipes.train(recipe, read_examples(data, label), job)
        bundle.save(out)
        if curves := bundle.training.get("curves"):
            plot_curves(curves, out / "curves.png")
        job.remove_checkpoints()
        return (
            f"Saved model {bundle.hash[:SHORT_HASH]} in {out}, with heads: "
            f"{', '.join(bundle.heads)}. For its figures, run: modelcard --model {out}"
        )
