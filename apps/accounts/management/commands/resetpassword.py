from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from apps.accounts import passwords
from apps.accounts.management.base import DatabaseCommand, user_with


class Command(DatabaseCommand):
    help = "Prints a link with which someone chooses a new password. Audited."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, email: str, **options: Any) -> str:
        link = settings.PUBLIC_URL + passwords.reset_path(user=user_with(email), by=None)
        return f"Give them this link. It works once, within a day.\n\n    {link}\n"
