"""What the listener and the sender both set on pynetdicom."""

import logging
import socket
from functools import partial

from pydicom.uid import UID
from pynetdicom import AE, _config
from pynetdicom.events import Event

from .. import peers

VERIFICATION = UID("1.2.840.10008.1.1")
LARGEST_PDU = 256 * 1024
# Peers overshoot the length that they were given, but not by this much.
LARGEST_READ = 64 * LARGEST_PDU

# Its messages quote what peers send, and its handlers format each PDU even when nothing is logged.
_config.LOG_HANDLER_LEVEL = "none"
logging.getLogger("pynetdicom").setLevel(logging.CRITICAL)


def entity(title: str) -> AE:
    made = AE(title)
    made.maximum_pdu_size = LARGEST_PDU
    made.connection_timeout = peers.SECONDS_TO_CONNECT
    made.acse_timeout = peers.SECONDS_TO_ANSWER
    made.dimse_timeout = 4 * peers.SECONDS_TO_ANSWER  # It includes sending 4 MB down a slow line.
    made.network_timeout = 2 * peers.SECONDS_TO_ANSWER
    return made


def on_connection(event: Event) -> None:
    """Left alone, it waits for ever in the middle of a PDU, and reads any length 4 KB at a time."""
    transport = event.assoc.dul.socket
    assert transport
    assert transport.socket
    transport.socket.settimeout(peers.SECONDS_TO_ANSWER)
    transport.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    transport.recv = partial(_read, transport.socket)  # type: ignore[method-assign]


def _read(peer: socket.socket, nr_bytes: int) -> bytearray:
    if nr_bytes > LARGEST_READ:
        raise OSError("The PDU is too long")
    received = bytearray()
    while len(received) < nr_bytes and (more := peer.recv(nr_bytes - len(received))):
        received += more
    return received
