import os
import signal
import threading
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser
from django.urls import reverse

from apps.accounts import services
from apps.accounts.management.base import DatabaseCommand
from apps.inference import registry
from apps.inference.supervisor import Workers
from apps.portal import dicom_port
from apps.portal.web_server import listen
from apps.reports.pdf import typeset
from pulmoscan.addresses import is_loopback
from pulmoscan.home import mark_in_use

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Command(DatabaseCommand):
    help = "Migrates, then runs the web server and the workers until stopped."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-workers", action="store_true", help="leave scoring to `worker`")
        parser.add_argument(
            "--allow-plain-http",
            action="store_true",
            help="listen on a network address, where passwords and films travel unencrypted",
        )
        dicom_port.add_arguments(parser)

    def handle(self, host: str, port: int, allow_plain_http: bool, **options: Any) -> None:
        if not is_loopback(host) and not allow_plain_http:
            raise CommandError(
                f"On {host}, anyone on the network could read passwords and films as they pass. "
                "For HTTPS, run `caddyfile`. If you trust the network, add --allow-plain-http."
            )
        if not settings.HAS_PUBLIC_URL:
            settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host if is_loopback(host) else "*"]
        mark_in_use(settings.HOME)
        registry.install_shipped()
        try:
            server = listen(host, port)
        except (OSError, ValueError) as error:
            message = f"Can't listen on {host}, port {port}: {error}. Try another --port."
            raise CommandError(message) from error
        if not settings.HAS_PUBLIC_URL:
            own = _address(host, getattr(server, "effective_port", port))
            settings.PUBLIC_URL = os.environ["PULMOSCAN_URL"] = own
        for number in STOP_SIGNALS:
            signal.signal(number, _stop)
        workers = nullcontext() if options["no_workers"] else Workers()
        with dicom_port.listening(host, options, self.stdout.write), workers:
            threading.Thread(target=typeset, args=["<p>Loads the fonts"], daemon=True).start()
            self._greet(settings.PUBLIC_URL)
            server.run()

    def _greet(self, address: str) -> None:
        self.stdout.write(f"PulmoScan is at {address}/ and keeps its data in {settings.HOME}")
        if services.needs_setup():
            link = address + reverse("setup", args=[services.setup_token()])
            self.stdout.write(f"\nOpen this link to set it up. It works once.\n\n    {link}\n\n")
        self.stdout.write("Press Ctrl-C to stop.")
        self.stdout.flush()


def _address(host: str, port: int) -> str:
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"


def _stop(*_: object) -> None:
    """Waitress finishes its requests on SystemExit. A second Ctrl-C mustn't cut that short."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise SystemExit
