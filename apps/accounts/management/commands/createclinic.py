from typing import Any

from django.core.management import CommandParser

from apps.accounts import services
from apps.accounts.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Makes an active clinic."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--slug", required=True, help="its short name in addresses")
        parser.add_argument("--time-zone", default="UTC", help="such as Africa/Nairobi")

    def handle(self, name: str, slug: str, time_zone: str, **options: Any) -> str:
        clinic = services.create_clinic(name=name, slug=slug, time_zone=time_zone)
        return f"Made {clinic.name}, at /c/{clinic.slug}/."
