from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.accounts.management.base import DatabaseCommand
from apps.upkeep.restore import move_from


class Command(DatabaseCommand):
    help = "Copies a SQLite installation into this one, which may use PostgreSQL and S3."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("home", type=Path, help="the old PULMOSCAN_HOME")

    def handle(self, home: Path, **options: Any) -> str:
        return f"Copied the database and {move_from(home)} files. {home} is as it was."
