import sys
from getpass import getpass
from typing import Any

from django.core.management import CommandParser

from apps.accounts import services
from apps.accounts.management.base import DatabaseCommand, clinic_named
from apps.accounts.models import Role


class Command(DatabaseCommand):
    help = "Makes an active member of a clinic."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--clinic", required=True, metavar="SLUG")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--name", default="")
        parser.add_argument(
            "--password-stdin", action="store_true", help="read the password instead of asking"
        )

    def handle(self, email: str, clinic: str, role: str, name: str, **options: Any) -> str:
        found = clinic_named(clinic)
        password = sys.stdin.readline().rstrip("\r\n") if options["password_stdin"] else getpass()
        membership, is_new = services.add_member(
            clinic=found, email=email, role=Role(role), password=password, name=name
        )
        known = "" if is_new else " They already had an account, and keep its password."
        return f"Added {membership}.{known}"
