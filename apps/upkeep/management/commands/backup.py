from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from apps.accounts.management.base import DatabaseCommand
from apps.upkeep.backup import back_up
from apps.upkeep.models import BackupRun


class Command(DatabaseCommand):
    help = "Backs up the database, files, models and secrets, while the server runs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR")
        parser.add_argument(
            "--recheck", action="store_true", help="read the earlier copies too, and mend them"
        )

    def handle(self, folder: Path, recheck: bool, **options: Any) -> str:
        try:
            outcome = back_up(folder, recheck=recheck)
            if outcome.damaged:
                raise CommandError(
                    "The rest is backed up, but these are missing or changed on the server itself: "
                    + ", ".join(outcome.damaged[:100])
                )
        except Exception as error:  # Whatever it was, the admins must hear of it.
            BackupRun.objects.create(folder=str(folder.resolve()), problem=str(error) or "Failed")
            raise CommandError(error) from error
        BackupRun.objects.create(folder=str(folder.resolve()))
        return f"{folder} has the database and {outcome.files} files, {outcome.copied} of them new."
