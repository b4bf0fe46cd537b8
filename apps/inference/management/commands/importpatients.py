from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from apps.accounts.management.base import DatabaseCommand, clinic_named
from apps.accounts.services import working_in
from apps.inference.patients import import_patients
from apps.studies.patient_lists import MAX_BYTES, plan_import
from apps.studies.readers.dates import Order, OrderUnknown
from apps.studies.readers.tables import TableError


class Command(DatabaseCommand):
    help = "Previews a CSV or XLSX list of patients, and with --save imports it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--clinic", required=True, metavar="SLUG")
        parser.add_argument("--dates", type=Order, choices=list(Order))
        parser.add_argument("--save", action="store_true")

    def handle(self, file: Path, dates: Order | None, save: bool, **options: Any) -> str:
        clinic = clinic_named(options["clinic"])
        with working_in(clinic):
            try:
                with file.open("rb") as opened:
                    plan = plan_import(opened.read(MAX_BYTES + 1), dates, clinic.today())
            except (OSError, TableError) as error:
                raise CommandError(f"{file}: {error}.") from error
            except OrderUnknown as example:
                message = f"Is {example} day-first or month-first? Say which with --dates."
                raise CommandError(message) from None
            for line in plan.lines:
                cells = [*vars(line.details).values(), line.effect.label]
                problem = line.problem and f" (line {line.line}: {line.problem})"
                self.stdout.write(" | ".join(str(cell or "") for cell in cells) + problem)
            if not save:
                return f"{len(plan.changes)} to add or fill in. To do so, add --save."
            return f"{import_patients(clinic=clinic, plan=plan, by=None)} added or filled in."
