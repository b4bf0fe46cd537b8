"""Waitress, set up so that a body past its limit is refused before it is read."""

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
        recv_bytes=MEGABYTE,
        max_request_body_size=MAX_BYTES + MEGABYTE,
        ident="PulmoScan",
    )
