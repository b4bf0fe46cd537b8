from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.template.loader import render_to_string

from pulmoscan.addresses import is_public_name


class Command(BaseCommand):
    help = "Prints the Caddyfile that serves PULMOSCAN_URL over HTTPS."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="the one that `serve` has")

    def handle(self, port: int, **options: Any) -> str:
        if not settings.USES_HTTPS:
            raise CommandError(
                f"First put a line such as PULMOSCAN_URL=https://192.168.1.20 in "
                f"{settings.HOME / 'settings.env'}, and start `serve` again."
            )
        url = settings.PUBLIC_URL
        context = {
            "url": url,
            "host": urlsplit(url).hostname,
            "port": str(port),
            "is_public": is_public_name(url),
        }
        return render_to_string("portal/Caddyfile", context).strip()
