"""Waitress, set up so that a body past its limit is refused before it is read."""

import ctypes
import json
import platform
import resource
from copy import copy
from typing import Any

import waitress
from django.conf import settings
from django.core import signing
from django.core.wsgi import get_wsgi_application
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import RequestEntityTooLarge

from apps.studies.readers import MAX_BYTES
from apps.studies.readers.archives import MAX_ZIP_BYTES

MEGABYTE = 1024 * 1024  # Also room for a form's other fields
OPEN_FILES = 8192
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


class TooLarge(RequestEntityTooLarge):
    def to_response(self, ident: Any = None) -> Any:
        detail = f"The file is larger than {MAX_BYTES >> 20} MB."
        body = json.dumps({"reason": "too_large", "detail": detail}).encode()
        return f"{self.code} {self.reason}", [("Content-Type", "application/json")], body


def zip_ticket() -> str:
    return signing.dumps("", salt="zip")


def _is_ticket(text: str) -> bool:
    try:
        return bool(text) and signing.loads(text, salt="zip", max_age=24 * 60 * 60) == ""
    except signing.BadSignature:
        return False


class Parser(HTTPRequestParser):
    """Waitress has one limit for every address. The page that takes ZIPs needs a higher one.

    A body is buffered before Django sees the login, so that page carries a ticket for it.
    """

    adj: Any
    error: Any

    def received(self, data: bytes) -> int:
        taken = super().received(data)
        if type(self.error) is RequestEntityTooLarge:
            self.error = TooLarge("")
        return taken

    def parse_header(self, header: bytes) -> None:
        super().parse_header(header)
        if _is_ticket(self.headers.get("X_ZIP_TICKET", "")):
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = MAX_ZIP_BYTES + MEGABYTE


def listen(host: str, port: int) -> Any:
    _give_back_large_buffers()
    HTTPChannel.parser_class = Parser
    proxy: dict[str, Any] = {
        "trusted_proxy": settings.PROXY,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }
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
        **(proxy if settings.USES_HTTPS else {}),
    )


def _open_files() -> int:
    """Raises the process's allowance, if it may. A connection can need three."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    return allowed


def _give_back_large_buffers() -> None:
    """Or glibc keeps room for the largest film in each thread's own heap. See mallopt(3)."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 2 * MEGABYTE)
        mallopt(M_TRIM_THRESHOLD, 8 * MEGABYTE)
        mallopt(M_ARENA_MAX, 2)
