"""Sends results to a PACS by C-STORE (PS3.4 B)."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydicom import Dataset, uid
from pynetdicom import build_context, evt
from pynetdicom.association import Association
from pynetdicom.status import STATUS_SUCCESS, STATUS_WARNING, code_to_category

from apps.inference.results import results
from apps.reports.current import CurrentReport

from ..models import Delivery, Destination
from ..peers import Fault, Undelivered
from . import objects, wire

SYNTAXES = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
OUT_OF_RESOURCES = range(0xA700, 0xA800)
TRANSIENT = 2  # PS3.8 9.3.4


def send(delivery: Delivery, current: CurrentReport) -> None:
    dataset = _object(delivery, current)
    with _association(delivery.destination, dataset.SOPClassUID) as association:
        _check(association.send_c_store(dataset))


def test(destination: Destination) -> None:
    """A C-ECHO, once the PACS has agreed to take both kinds of object."""
    with _association(destination, wire.VERIFICATION, *objects.SOP_CLASSES) as association:
        _check(association.send_c_echo())


def _object(delivery: Delivery, current: CurrentReport) -> Dataset:
    if delivery.kind == Delivery.Kind.RETRACTION:
        return objects.retraction(delivery)
    if delivery.kind == Delivery.Kind.REPORT:
        return objects.report(current, delivery.edition)
    (result,) = (found for found in results(current.study) if found.film.pk == delivery.film_id)
    return objects.overlay(result, delivery.edition)


@contextmanager
def _association(to: Destination, *classes: uid.UID) -> Iterator[Association]:
    tls = to.host.tls()
    try:
        association = wire.entity(to.calling_title).associate(
            to.host.name,
            to.host.port,
            [build_context(sop_class, list(SYNTAXES)) for sop_class in classes],
            to.called_title,
            tls_args=(tls, to.host.name) if tls else None,
            evt_handlers=[(evt.EVT_CONN_OPEN, wire.on_connection)],
        )
    except OSError as error:  # The name doesn't resolve.
        raise Undelivered(Fault.UNREACHABLE, error.strerror or "") from error
    try:
        _check_accepted(association)
        yield association
    finally:
        association.release()


def _check_accepted(association: Association) -> None:
    if association.is_rejected and (answer := association.acceptor.primitive):
        fault = Fault.BUSY if answer.result == TRANSIENT else Fault.REFUSED
        raise Undelivered(fault, f"{answer.reason_str}.")
    if association.rejected_contexts:
        kind = uid.UID(association.rejected_contexts[0].abstract_syntax or "").name
        raise Undelivered(Fault.REFUSED, f"It doesn't take {kind}.")
    if not association.is_established:
        raise Undelivered(Fault.UNREACHABLE)


def _check(answer: Dataset) -> None:
    """A warning means that it was stored (PS3.4 B.2.3)."""
    if "Status" not in answer:
        raise Undelivered(Fault.UNANSWERED)
    if code_to_category(answer.Status) not in (STATUS_SUCCESS, STATUS_WARNING):
        fault = Fault.BUSY if answer.Status in OUT_OF_RESOURCES else Fault.REFUSED
        raise Undelivered(fault, f"Status {answer.Status:04X}")
