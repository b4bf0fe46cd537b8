from typing import Any
from uuid import UUID

from django.core.management import CommandError, CommandParser
from django_scopes import scopes_disabled

from apps.accounts.management.base import DatabaseCommand
from apps.accounts.services import working_in
from apps.inference.outages import is_outage
from apps.quality.receipts import verify
from apps.studies.models import Study


class Command(DatabaseCommand):
    help = "Checks a study's stored films, and scores them again with the recorded model."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", type=UUID, metavar="STUDY_ID", help="as in its page's address")

    def handle(self, study: UUID, **options: Any) -> str:
        with scopes_disabled():
            found = Study.objects.filter(pk=study).first()
        if found is None:
            raise CommandError(f"There is no study {study}.")
        try:
            with working_in(found.clinic):
                checks = list(verify(found))
        except Exception as error:
            if is_outage(error):
                raise CommandError(f"Nothing was checked: {error}", returncode=2) from error
            raise
        for check in checks:
            word = "ok" if check.stands else "FAILED"
            self.stdout.write(f"{word:6}  {check.subject}: {check.detail}")
        if not all(check.stands for check in checks):
            raise CommandError("The stored films and results do not all stand.")
        return "The stored films and results stand."
