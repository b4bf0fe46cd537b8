from typing import Any

from apps.accounts.management.base import DatabaseCommand
from apps.quality import trials


class Command(DatabaseCommand):
    help = "Runs the rehearsals that clinics have started. `serve` starts it for you."

    def handle(self, **options: Any) -> None:
        while trials.run_next():
            pass
