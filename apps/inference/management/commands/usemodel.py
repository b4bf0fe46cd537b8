from typing import Any

from django.core.management import CommandError, CommandParser

from apps.accounts.management.base import DatabaseCommand, clinic_named
from apps.inference import registry
from apps.inference.management.base import ModelCommand
from apps.inference.models import InstalledModel


class Command(ModelCommand, DatabaseCommand):
    help = "Switches to an installed model, with no restart. Without one, lists them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("model", nargs="?", help="its hash, or the start of it")
        parser.add_argument("--clinic", metavar="SLUG", help="default: every clinic")

    def handle(self, model: str | None, clinic: str | None, **options: Any) -> str:
        shipped = registry.install_shipped()
        if model:
            found = InstalledModel.objects.filter(hash__startswith=model.lower())
            if len(found) != 1:
                raise CommandError(f"{len(found)} installed models match {model!r}.")
            registry.switch(
                model=found[0], by=None, clinic=clinic_named(clinic) if clinic else None
            )
        return "\n".join(_line(installed, shipped) for installed in InstalledModel.objects.all())


def _line(model: InstalledModel, shipped: InstalledModel) -> str:
    notes = [
        f"recipe {model.recipe}",
        f"installed {model.installed_at:%Y-%m-%d}",
        *["shipped"] * (model == shipped),
        *["in use by default"] * model.is_default,
        *(f"in use at {choice.clinic.slug}" for choice in model.choices.all()),
    ]
    return f"{model}  {', '.join(notes)}"
