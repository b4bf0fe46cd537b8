from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from tqdm import tqdm

from apps.accounts.management.base import DatabaseCommand, clinic_named
from apps.accounts.services import working_in
from apps.quality.export import export, studies_to_export


class Command(DatabaseCommand):
    help = "Writes a clinic's signed films as a data set that `train` and `evaluate` read."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR", help="new or empty")
        parser.add_argument("--clinic", required=True, metavar="SLUG")

    def handle(self, folder: Path, **options: Any) -> str:
        clinic = clinic_named(options["clinic"])
        with working_in(clinic):
            if not (studies := studies_to_export()).exists():
                raise CommandError("The clinic has no scored study signed as pneumonia or not.")
            try:
                if folder.exists() and any(folder.iterdir()):
                    raise CommandError(f"{folder} is not empty.")
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                (folder / "images").mkdir()
                files = export(clinic=clinic, studies=studies, by=None)
                for name, content in tqdm(files, "Exporting", unit="file", disable=None):
                    (folder / name).write_bytes(content)
            except OSError as error:
                raise CommandError(f"Can't write to {folder}: {error.strerror}.") from error
        return (folder / "README.txt").read_text()
