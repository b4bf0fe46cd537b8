"""Connects to an allowed host, and names the ways in which a delivery falls short."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .models import AllowedHost, Delivery

Fault = Delivery.Fault
SECONDS_TO_CONNECT = 10
SECONDS_TO_ANSWER = 30


class Undelivered(Exception):
    """`detail` is a code or a system's message, and says nothing of the patient."""

    def __init__(self, fault: Fault, detail: str = "") -> None:
        super().__init__(fault, detail)
        self.fault, self.detail = fault, detail[:200]

    def __str__(self) -> str:
        return f"{self.fault.label} {self.detail}".strip()


@contextmanager
def connection(host: AllowedHost) -> Iterator[socket.socket]:
    """It is cut when its time is up, since a peer that trickles bytes never times out."""
    try:
        peer = socket.create_connection((host.name, host.port), SECONDS_TO_CONNECT)
        if tls := host.tls():
            peer = tls.wrap_socket(peer, server_hostname=host.name)
    except OSError as error:
        raise Undelivered(Fault.UNREACHABLE, error.strerror or str(error)) from error
    peer.settimeout(SECONDS_TO_ANSWER)
    deadline = threading.Timer(SECONDS_TO_ANSWER, _cut, [peer])
    deadline.daemon = True
    deadline.start()
    try:
        yield peer
    except OSError as error:
        raise Undelivered(Fault.UNANSWERED, error.strerror or "") from error
    finally:
        deadline.cancel()
        peer.close()


def _cut(peer: socket.socket) -> None:
    with suppress(OSError):
        peer.shutdown(socket.SHUT_RDWR)
