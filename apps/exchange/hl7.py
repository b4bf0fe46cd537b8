"""Sends a signed report as an HL7 v2.5 ORU^R01 (chapter 7.3.1), over MLLP."""

import base64
import re
import socket
from datetime import date, datetime
from uuid import UUID, uuid4

from django.utils import timezone

from apps.reports.current import CurrentReport
from apps.reports.services import report_pdf
from apps.studies.models import Finding, Patient

from . import narrative
from .identifiers import accession_number, name_parts
from .models import Delivery, Destination
from .peers import Fault, Undelivered, connection

START, END = b"\x0b", b"\x1c\r"
LONGEST_ACK = 1024 * 1024
ACCEPTED = ("AA", "CA")  # Table 0008
FINAL, CORRECTED, WRONG = "F", "C", "W"  # Table 0085
# Chapter 2.7. A control character could end a segment or the frame, so none is sent.
ESCAPES = dict.fromkeys([*range(32), 127], " ") | {
    ord(character): f"\\{code}\\" for character, code in zip("|^~\\&", "FSRET", strict=True)
}


class Lines(list[str]):
    """A field that repeats, as text does for each of its lines."""


Field = str | tuple[str, ...] | Lines


def send(delivery: Delivery, current: CurrentReport) -> None:
    if delivery.patient is None:
        raise Undelivered(Fault.IN_DOUBT)
    code, error = _exchange(delivery.destination, delivery.pk, message(delivery, current))
    if code not in ACCEPTED:
        raise Undelivered(Fault.REFUSED, f"ACK {code} {error}".strip())


def test(destination: Destination) -> None:
    """Sends the time (chapter 14.3.2), which files nothing. Any ACK shows that it listens."""
    message_id = uuid4()
    header = _header(destination, message_id, ("NMD", "N02", "NMD_N02"))
    _exchange(destination, message_id, header + _segment("NCK", {1: _time(timezone.now())}))


def message(delivery: Delivery, current: CurrentReport) -> str:
    assert delivery.patient
    if delivery.kind == Delivery.Kind.RETRACTION:
        notice = narrative.retraction(delivery.created_at)
        status, observations = WRONG, [_text(narrative.REPORT_CODE, [notice])]
    else:
        status = CORRECTED if _follows_another(delivery) else FINAL
        observations = _observations(current, delivery.destination)
    segments = [
        _header(delivery.destination, delivery.pk, ("ORU", "R01", "ORU_R01")),
        _patient(delivery.patient, delivery.destination),
        _request(delivery, current, FINAL if status == FINAL else CORRECTED),
    ]
    for number, fields in enumerate(observations, 1):
        segments.append(_segment("OBX", {1: str(number), **fields, 11: status}))
    return "".join(segments)


def _follows_another(delivery: Delivery) -> bool:
    alike = delivery.study.deliveries.filter(
        destination=delivery.destination, edition=delivery.edition, may_have_arrived=True
    )
    return alike.exclude(pk=delivery.pk).exists()


def _header(to: Destination, message_id: UUID, kind: tuple[str, ...]) -> str:
    fields: dict[int, Field] = {
        3: "PULMOSCAN",
        4: to.clinic.slug,
        5: to.receiving_application,
        6: to.receiving_facility,
        7: _time(timezone.now()),
        9: kind,
        10: _control_id(message_id),
        11: "T" if to.clinic.is_demo else "P",
        12: "2.5",
        18: "UNICODE UTF-8",
    }
    return _segment("MSH|^~\\&", fields, first=3)


def _patient(patient: Patient, to: Destination) -> str:
    fields: dict[int, Field] = {
        1: "1",
        3: (patient.number, "", "", to.assigning_authority, "MR"),
        5: tuple(name_parts(patient.name)) if patient.name else ("",) * 6 + ("U",),  # Table 0200
        7: _day(patient.birth_date),
        8: patient.sex or "U",
    }
    return _segment("PID", fields)


def _request(delivery: Delivery, current: CurrentReport, status: str) -> str:
    study, is_report = current.study, delivery.kind == Delivery.Kind.REPORT
    last = [current.report, *current.addenda][-1] if is_report else None
    # A result that follows a retraction is a new one, so the two may arrive in either order.
    result_id = f"{study.pk}-{delivery.edition}" if delivery.edition else str(study.pk)
    fields: dict[int, Field] = {
        1: "1",
        3: (result_id, "PULMOSCAN"),
        4: _local("chest-xray", "Chest X-ray"),
        7: _day(study.taken_on),
        18: accession_number(study, delivery.patient),
        22: _time(last.signed_at if last else delivery.created_at),
        24: "RAD",
        25: status,
    }
    return _segment("OBR", fields)


def _observations(current: CurrentReport, to: Destination) -> list[dict[int, Field]]:
    study, report = current.study, current.report
    assert report
    is_urgent = report.urgent_finding or any(addendum.is_urgent for addendum in current.addenda)
    # Table 0078. Nothing is flagged normal: "no pneumonia" doesn't say that.
    flag = "AA" if is_urgent else "A" if study.finding == Finding.PNEUMONIA else ""
    signer = (report.signer_registration, *name_parts(report.signer_name))
    found: list[dict[int, Field]] = [
        {
            2: "CE",
            3: _local("finding", "Clinician's finding"),
            5: _local(study.finding, study.get_finding_display()),
            8: flag,
            16: signer,
        },
        _text(narrative.REPORT_CODE, narrative.reading(current)) | {8: flag, 16: signer},
        # The tier is sent as text alone, so that no screen can show it without its cautions.
        _text(_local("pneumonia-risk", "Model's estimate"), narrative.estimate(study)),
    ]
    if to.attaches_pdf:
        with report_pdf(study=study).open("rb") as file:
            pdf = ("", "AP", "PDF", "Base64", base64.b64encode(file.read()).decode())
        found.append({2: "ED", 3: _local("pdf", "Report as PDF"), 5: pdf})
    return found


def _text(code: tuple[str, ...], paragraphs: list[str]) -> dict[int, Field]:
    return {2: "TX", 3: code, 5: Lines("\n".join(paragraphs).splitlines())}


def _local(code: str, text: str) -> tuple[str, ...]:
    return code, text, "99PULMOSCAN"  # Table 0396: a local system's name starts with 99.


def _segment(name: str, fields: dict[int, Field], first: int = 1) -> str:
    """Every value is escaped here, and nowhere else."""
    values = (_encoded(fields.get(number, "")) for number in range(first, max(fields) + 1))
    return "|".join([name, *values]) + "\r"


def _encoded(field: Field) -> str:
    if isinstance(field, str):
        return field.translate(ESCAPES)
    return ("~" if isinstance(field, Lines) else "^").join(map(_encoded, field))


def _control_id(message_id: UUID) -> str:
    return message_id.hex[:20]


def _time(at: datetime) -> str:
    return f"{timezone.localtime(at):%Y%m%d%H%M%S%z}"


def _day(day: date | None) -> str:
    return f"{day:%Y%m%d}" if day else ""


def _exchange(to: Destination, message_id: UUID, text: str) -> tuple[str, str]:
    """The ACK's code, and its error's code (table 0357). It must be the ACK of this message."""
    with connection(to.host) as peer:
        peer.sendall(START + text.encode() + END)
        ack = _read_frame(peer)
    separator = ack[3:4] if ack.startswith("MSH") else ""
    lines = [line.split(separator or "|") + [""] * 3 for line in re.split("[\r\n]+", ack)]
    segments = {fields[0]: fields for fields in lines}
    _, code, answers, *_ = segments.get("MSA", [""] * 3)
    if not (separator and re.fullmatch("[AC][AER]", code)):
        raise Undelivered(Fault.UNANSWERED, "No ACK came.")
    # A system that couldn't read the message can't say which one it refuses.
    if answers != _control_id(message_id) and (answers or code in ACCEPTED):
        raise Undelivered(Fault.UNANSWERED, "The ACK was for another message.")
    error = re.match(r"\d{3}\b", segments.get("ERR", [""] * 4)[3])
    return code, error[0] if error else ""


def _read_frame(peer: socket.socket) -> str:
    received = b""
    while END[:1] not in received:  # Some leave out the carriage return.
        more = peer.recv(65536)
        if not more or len(received) > LONGEST_ACK:
            return ""
        received += more
    return received.partition(END[:1])[0].rpartition(START)[2].decode("latin-1")
