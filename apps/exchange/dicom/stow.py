"""Stores the instances of a STOW-RS request, and makes the reply (PS3.18 10.5)."""

from collections.abc import Iterator
from http import HTTPStatus
from itertools import islice
from xml.etree.ElementTree import Element, SubElement, tostring

from django.http import HttpRequest
from django.http.multipartparser import ChunkIter, InterBoundaryIter, LazyStream
from pydicom import DataElement, Dataset, config

from apps.accounts.models import Clinic, User
from apps.studies.readers.dicom.parsing import Uids, uids_of

from .receiving import Status, receive

CHUNK = 1024 * 1024
MOST_PARTS = 1000
OTHER_STUDY = 0xA900


def parts(body: HttpRequest, boundary: str) -> Iterator[bytes]:
    """RFC 2046 5.1. A part counts only once a boundary has followed it, so none is cut short."""
    stream = LazyStream(ChunkIter(body, CHUNK))
    pieces = (piece.read() for piece in InterBoundaryIter(stream, f"--{boundary}".encode()))
    next(pieces, None)  # The preamble
    last = None
    for piece in islice(pieces, MOST_PARTS + 1):
        if last is not None:
            yield last.partition(b"\r\n\r\n")[2]
        if piece.startswith(b"--"):
            return
        last = piece
    yield b""  # What was cut short, or is past the limit, fails as an empty file does.


def store(
    *, clinic: Clinic, instances: Iterator[bytes], study_uid: str = "", sent_by: User | None = None
) -> tuple[HTTPStatus, Dataset]:
    """With `study_uid`, an instance of any other study is refused."""
    stored: list[Dataset] = []
    failed: list[Dataset] = []
    for data in instances:
        uids = uids_of(data)
        if uids is None:
            status: int = Status.CANNOT_UNDERSTAND
        elif study_uid not in ("", uids.study):
            status = OTHER_STUDY
        else:
            status = receive(clinic=clinic, data=data, sent_by=sent_by).status
        (failed if status else stored).append(_item(uids, status))
    reply = Dataset()
    reply.RetrieveURL = ""  # Nothing can be fetched by WADO-RS.
    sequences = {
        "ReferencedSOPSequence": stored,
        "FailedSOPSequence": [item for item in failed if "ReferencedSOPInstanceUID" in item],
        "OtherFailuresSequence": [item for item in failed if len(item) == 1],
    }
    for keyword, items in sequences.items():
        if items:
            setattr(reply, keyword, items)
    return _http_status(stored, failed), reply


def as_xml(reply: Dataset) -> bytes:
    """PS3.19 A.1."""
    root = Element("NativeDicomModel", xmlns="http://dicom.nema.org/PS3.19/models/NativeDICOM")
    _add_attributes(root, reply)
    return tostring(root, "utf-8", xml_declaration=True)


def _item(uids: Uids | None, status: int) -> Dataset:
    item = Dataset()
    if uids:
        named = {"ReferencedSOPClassUID": uids.sop_class, "ReferencedSOPInstanceUID": uids.instance}
        for keyword, value in named.items():
            item.add(DataElement(keyword, "UI", value, validation_mode=config.IGNORE))
    if status:
        item.FailureReason = int(status)
    else:
        item.RetrieveURL = ""
    return item


def _http_status(stored: list[Dataset], failed: list[Dataset]) -> HTTPStatus:
    if stored:
        return HTTPStatus.ACCEPTED if failed else HTTPStatus.OK
    if any(item.FailureReason == Status.OUT_OF_RESOURCES for item in failed):
        return HTTPStatus.SERVICE_UNAVAILABLE
    understood = any("ReferencedSOPInstanceUID" in item for item in failed)
    return HTTPStatus.CONFLICT if understood else HTTPStatus.BAD_REQUEST


def _add_attributes(parent: Element, dataset: Dataset) -> None:
    for element in dataset:
        about = {"tag": f"{element.tag:08X}", "vr": str(element.VR), "keyword": element.keyword}
        attribute = SubElement(parent, "DicomAttribute", about)
        if element.VR == "SQ":
            for number, item in enumerate(element.value, 1):
                _add_attributes(SubElement(attribute, "Item", number=str(number)), item)
        elif not element.is_empty:
            SubElement(attribute, "Value", number="1").text = str(element.value)
