"""Answers C-ECHO and C-STORE (PS3.4 A and B) for the devices that the operator has approved."""

import logging
import ssl
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, Self

from django.db import connections
from django.utils import translation
from pydicom import uid
from pynetdicom import ALL_TRANSFER_SYNTAXES, build_context, evt, register_uid
from pynetdicom.events import Event
from pynetdicom.presentation import PresentationContext
from pynetdicom.service_class import StorageServiceClass
from pynetdicom.sop_class import uid_to_service_class
from pynetdicom.transport import ThreadedAssociationServer

from apps.accounts.models import Clinic
from apps.accounts.services import working_in
from apps.studies.readers import MAX_BYTES
from apps.studies.readers.dicom.display import DECODERS

from .. import devices, peers
from ..models import Stranger
from ..models.titles import OWN_TITLE
from . import wire
from .receiving import Status, receive

logger = logging.getLogger(__name__)
MOST_ASSOCIATIONS = 32
LOSSY = (
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    uid.JPEGLSNearLossless,
    uid.JPEG2000,
    uid.HTJ2K,
)
# OpenJPEG doesn't decode Part 2 of JPEG 2000.
UNDECODED = (uid.JPEG2000MCLossless, uid.JPEG2000MC)
# In the order of choice, so that no sender is asked to compress with loss.
READABLE = [
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    *(syntax for syntax in DECODERS if syntax not in (*LOSSY, *UNDECODED)),
    *LOSSY,
]
FILM_CLASSES = (
    uid.ComputedRadiographyImageStorage,
    uid.DigitalXRayImageStorageForPresentation,
    uid.DigitalXRayImageStorageForProcessing,
    uid.SecondaryCaptureImageStorage,
)
# PS3.8 9.3.4: the result, its source and its reason
UNKNOWN_CALLER, NOT_NOW = (1, 1, 3), (2, 1, 1)


class Listener(ThreadedAssociationServer):
    """As a context manager: takes associations, each in a thread, until it is left."""

    daemon_threads = True
    request_queue_size = MOST_ASSOCIATIONS
    tls: ssl.SSLContext | None = None

    @classmethod
    def on(cls, host: str, port: int, tls: ssl.SSLContext | None = None) -> Self:
        entity = wire.entity(OWN_TITLE)
        entity.maximum_associations = MOST_ASSOCIATIONS
        handlers: list[Any] = [
            (evt.EVT_CONN_OPEN, wire.on_connection),
            (evt.EVT_REQUESTED, _admit),
            (evt.EVT_PDU_RECV, _limit_size),
            (evt.EVT_C_STORE, _store),
        ]
        contexts = [build_context(wire.VERIFICATION)]
        listener = cls(entity, (host, port), OWN_TITLE, contexts, evt_handlers=handlers)
        listener.tls = tls
        return listener

    def __enter__(self) -> Self:
        self.ae._servers.append(self)  # Where its own `shutdown` expects to find it
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        """A sender that is cut off has not been told "success", and so sends again."""
        self.ae.shutdown()

    def finish_request(self, request: Any, client_address: Any) -> None:
        """pynetdicom would shake hands in the thread that accepts, where one caller stalls all."""
        if self.tls:
            request.settimeout(peers.SECONDS_TO_CONNECT)
            try:
                request = self.tls.wrap_socket(request, server_side=True)
            except OSError as error:
                logger.warning("No TLS with %s: %s", client_address[0], error)
                return
        super().finish_request(request, client_address)

    def service_actions(self) -> None:
        """pynetdicom would collect garbage here, which pauses the web server too."""


def tls_context(certificate: str, key: str | None, clients: str | None) -> ssl.SSLContext:
    """With `clients`, a device must show a certificate that is, or was signed by, one in it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    if clients:
        context.load_verify_locations(clients)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def _handler(handle: Callable[[Event], Any]) -> Callable[[Event], Any]:
    """pynetdicom swallows a handler's exception, and its threads end unannounced."""

    @wraps(handle)
    def guarded(event: Event) -> Any:
        try:
            return handle(event)
        except Exception:
            logger.exception("The DICOM listener had a fault")
            if event.event is evt.EVT_REQUESTED:
                _reject(event, NOT_NOW)
            return Status.OUT_OF_RESOURCES
        finally:
            connections.close_all()

    return guarded


@_handler
def _admit(event: Event) -> None:
    device = devices.answer_call(_caller(event))
    if device is None:
        _reject(event, UNKNOWN_CALLER)
    elif device.clinic.status != Clinic.Status.ACTIVE:
        _reject(event, NOT_NOW)
    else:
        wanted = {context.abstract_syntax for context in event.assoc.requestor.requested_contexts}
        stored = [_context(sop_class) for sop_class in wanted if sop_class and _stores(sop_class)]
        event.assoc.acceptor.supported_contexts = [build_context(wire.VERIFICATION), *stored]


@_handler
def _store(event: Event) -> Status:
    device = devices.approved(_caller(event))  # It may have been removed since it called.
    if device is None or device.clinic.status != Clinic.Status.ACTIVE:
        return Status.NOT_AUTHORISED
    with working_in(device.clinic), translation.override(device.clinic.report_language):
        answer = receive(clinic=device.clinic, data=event.encoded_dataset())
        devices.log(device=device, sop_class_uid=event.context.abstract_syntax, answer=answer)
    return answer.status


def _limit_size(event: Event) -> None:
    """Keeps just enough of an object that is too large for intake to refuse it."""
    message = event.assoc.dimse.message
    if message and message.data_set and message.data_set.tell() > MAX_BYTES:
        message.data_set.seek(MAX_BYTES)


def _caller(event: Event) -> Stranger:
    request = event.assoc.requestor.primitive
    assert request
    return Stranger(
        calling_title=request.calling_ae_title.strip(),
        called_title=request.called_ae_title.strip(),
        address=event.assoc.requestor.address.partition("%")[0].removeprefix("::ffff:"),
    )


def _reject(event: Event, reason: tuple[int, int, int]) -> None:
    event.assoc.acse.send_reject(*reason)
    event.assoc.kill()  # Waits until the rejection has gone.


def _stores(sop_class: uid.UID) -> bool:
    """Any kind of object is let in, so that one that isn't a film gets a status and is logged."""
    if sop_class.is_private and sop_class.is_valid:  # Some consoles have their own for films.
        register_uid(sop_class, f"Private{sop_class.replace('.', '_')}", StorageServiceClass)
    return uid_to_service_class(sop_class) is StorageServiceClass


def _context(sop_class: uid.UID) -> PresentationContext:
    """A film must come in a syntax that can be read. The rest are refused in any syntax."""
    others = [] if sop_class in FILM_CLASSES else ALL_TRANSFER_SYNTAXES
    return build_context(sop_class, list(dict.fromkeys([*READABLE, *others])))
