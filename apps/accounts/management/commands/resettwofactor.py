from typing import Any

from django.core.management import CommandError, CommandParser

from apps.accounts import twofactor
from apps.accounts.management.base import DatabaseCommand
from apps.accounts.models import User


class Command(DatabaseCommand):
    help = "Forgets the authenticator of someone who has lost it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, email: str, **options: Any) -> str:
        try:
            twofactor.reset(user=User.objects.get_by_natural_key(email))
        except User.DoesNotExist:
            raise CommandError(f"No one has the address {email}.") from None
        return f"{email} will set up a new authenticator at their next sign-in."
