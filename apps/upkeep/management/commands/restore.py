from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from apps.accounts.management.base import DatabaseCommand
from apps.upkeep.restore import restore


class Command(DatabaseCommand):
    help = "Checks every hash in a backup, and fills this installation from it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR")
        parser.add_argument(
            "--overwrite", action="store_true", help="replace the data that is here"
        )
        parser.add_argument(
            "--skip-damaged", action="store_true", help="restore the files that are whole"
        )

    def handle(self, folder: Path, overwrite: bool, skip_damaged: bool, **options: Any) -> str:
        count, skipped = restore(folder, overwrite=overwrite, skip_damaged=skip_damaged)
        for name in skipped:
            self.stderr.write(f"Skipped {name}")
        return (
            f"Restored the database and {count} files. For nightly backups, name their folder in "
            f"{settings.HOME / 'settings.env'}."
        )
