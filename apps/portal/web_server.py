"""Waitress, set up so that a body past its limit is refused before it is read."""

import resource
from copy import copy
from typing import Any

import waitress
from django.core.wsgi import get_wsgi_application
from django.urls import is_valid_path
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from apps.studies.readers import MAX_BYTES
from apps.studies.readers.archives import MAX_ZIP_BYTES

MEGABYTE = 1024 * 1024  # Also room for a form's other fields
OPEN_FILES = 8192


class Parser(HTTPRequestParser):
    """Waitress has one limit for every address. The page that takes ZIPs needs a higher one."""

    adj: Any

    def parse_header(self, header: bytes) -> None:
        super().parse_header(header)
        if (match := is_valid_path(self.path)) and match.url_name == "import":
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = MAX_ZIP_BYTES + MEGABYTE


def listen(host: str, port: int) -> Any:
    HTTPChannel.parser_class = Parser
    return waitress.create_server(
        get_wsgi_application(),
        host=host,
        port=port,
        threads=8,
        # Each browser keeps six open, so at waitress's own 100 a few clinics would stall it.
        connection_limit=_open_files() // 4,
        asyncore_use_poll=True,
        channel_timeout=30,
        cleanup_interval=5,
        recv_bytes=MEGABYTE,
        max_request_body_size=MAX_BYTES + MEGABYTE,
        ident="PulmoScan",
    )


def _open_files() -> int:
    """Raises the process's allowance, if it may. A connection can need three."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    return allowed
