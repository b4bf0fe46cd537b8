from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from apps.accounts.archives import zip_chunks
from apps.accounts.management.base import DatabaseCommand, clinic_named
from apps.reports.export import export_clinic


class Command(DatabaseCommand):
    help = "Writes all of a clinic's data to a ZIP. It works for a suspended clinic too. Audited."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)

    def handle(self, slug: str, file: Path, **options: Any) -> str:
        clinic = clinic_named(slug)
        try:
            with file.open("xb") as out:
                file.chmod(0o600)
                out.writelines(zip_chunks(export_clinic(clinic=clinic, by=None)))
        except OSError as error:
            raise CommandError(error) from error
        return f"Wrote {file}."
