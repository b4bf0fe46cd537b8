from typing import Any

from django.core.management import CommandParser

from apps.accounts import twofactor
from apps.accounts.management.base import DatabaseCommand, user_with


class Command(DatabaseCommand):
    help = "Forgets the authenticator and recovery codes of someone who has lost both. Audited."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, email: str, **options: Any) -> str:
        twofactor.reset(user=user_with(email), by=None)
        return f"{email} will set up a new authenticator at their next sign-in."
