from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from apps.inference.engine.bundle import MANIFEST, SHORT_HASH
from apps.inference.management.base import ModelCommand
from apps.inference.training import recipes
from apps.inference.training.datasets import read_examples


class Command(ModelCommand):
    help = "Makes a model bundle. Run it again after an interruption, and it carries on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--data", type=Path, required=True, metavar="DIR")
        parser.add_argument("--recipe", choices=recipes.RECIPES, default="default")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--epochs", type=int, metavar="N", help="for recipes that fine-tune")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument(
            "--pretrained", type=Path, metavar="DIR", help="ImageNet weights, for use offline"
        )
        parser.add_argument(
            "--about", type=Path, metavar="FILE", help="the data's origin and terms, in Markdown"
        )

    def handle(self, data: Path, recipe: str, out: Path, **options: Any) -> str:
        epochs, seed, about = options["epochs"], options["seed"], options["about"]
        if (epochs is not None and epochs < 1) or seed < 0:
            raise CommandError("--epochs must be 1 or more, and --seed 0 or more.")
        if (out / MANIFEST).exists():
            raise CommandError(f"{out} already holds a model. Choose another folder.")
        try:
            out.mkdir(parents=True, exist_ok=True)
            text = about.read_text(encoding="utf-8-sig").strip() if about else ""
        except (OSError, UnicodeError) as error:
            raise CommandError(error) from error
        job = recipes.Job(out, epochs, seed, options["pretrained"], text)
        bundle = recipes.train(recipe, read_examples(data), job)
        bundle.save(out)
        job.remove_checkpoints()
        return (
            f"Saved model {bundle.hash[:SHORT_HASH]} in {out}, with heads: "
            f"{', '.join(bundle.heads)}. For its figures, run: modelcard --model {out}"
        )
