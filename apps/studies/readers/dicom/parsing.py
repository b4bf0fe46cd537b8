"""Opens a DICOM file, and refuses any object that is not one radiograph."""

import warnings
import zlib
from io import BytesIO
from typing import BinaryIO, NamedTuple

import pydicom
from pydicom import Dataset, uid
from pydicom.filereader import read_dataset, read_preamble

from ..refusals import MAX_BYTES, FileFault, UnusableFile, check_not_large
from ..wording import _
from .attributes import numbers, text

# pydicom's complaints about malformed tags quote their values, which may name a patient.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE
pydicom.config.logger.disabled = True
warnings.filterwarnings("ignore", module=r"pydicom\.")

# PS3.3 C.7.3.1.1.1. Scanned and converted films say OT, SC or nothing; "DR" is a vendor's habit.
RADIOGRAPH_MODALITIES = {"CR", "DX", "RG", "DR", "OT", "SC", ""}
# What our own results say made them. It survives a PACS that gives them new UIDs.
OWN_MANUFACTURER = "PulmoScan"
MAKERS = ("Manufacturer", "SecondaryCaptureDeviceManufacturer")


class Uids(NamedTuple):
    sop_class: str
    instance: str
    study: str


def is_dicom(data: bytes) -> bool:
    """PS3.10 7.1. Old consoles leave out the preamble, and start at group 0002 or 0008."""
    return data[128:132] == b"DICM" or data[:2] in (b"\x02\x00", b"\x08\x00")


def open_radiograph(file: BinaryIO) -> Dataset:
    _check_inflated_size(file)
    file.seek(0)
    dataset = pydicom.dcmread(file, force=True, defer_size="64 KB")
    if any(text(dataset, maker).lower() == OWN_MANUFACTURER.lower() for maker in MAKERS):
        message = _("The file is one of PulmoScan's own results. Send the chest X-ray itself.")
        raise UnusableFile(FileFault.OWN_RESULT, message)
    if kind := _other_kind(dataset):
        message = _("The file is %s, not a radiograph. Send the chest X-ray itself.") % kind
        raise UnusableFile(FileFault.NOT_RADIOGRAPH, message)
    check_not_large(dataset.Columns, dataset.Rows)
    dataset.pop("NumberOfFrames", None)  # It is 1, or malformed.
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit = dataset.original_encoding[0]
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        )
    return dataset


def uids_of(data: bytes) -> Uids | None:
    """Of any DICOM object, film or not. None if it is no such thing."""
    keywords, file = ["SOPClassUID", "SOPInstanceUID", "StudyInstanceUID"], BytesIO(data)
    try:
        _check_inflated_size(file)
        file.seek(0)
        dataset = pydicom.dcmread(file, force=True, stop_before_pixels=True, specific_tags=keywords)
    except Exception:  # pydicom raises nearly every type on damaged input.
        return None
    return Uids(*(text(dataset, word) for word in keywords)) if is_dicom(data) else None


def _other_kind(dataset: Dataset) -> str | None:
    modality = text(dataset, "Modality").upper()
    if "DirectoryRecordSequence" in dataset:
        return _("a disc's index (DICOMDIR)")
    if "EncapsulatedDocument" in dataset:
        return _("a document")
    if modality not in RADIOGRAPH_MODALITIES:
        return {
            "CT": _("a CT image"),
            "MR": _("an MRI image"),
            "US": _("an ultrasound image"),
            "NM": _("a nuclear medicine image"),
            "MG": _("a mammogram"),
            "SR": _("a structured report"),
        }.get(modality, _("a DICOM object of type %s") % modality[:16])
    if "PixelData" not in dataset:
        return _("a DICOM header with no image")
    if max(numbers(dataset, "NumberOfFrames"), default=1) > 1:
        return _("a series of frames")
    return None


def _check_inflated_size(file: BinaryIO) -> None:
    """pydicom inflates a deflated file (PS3.5 A.5) whole and without limit, so measure it first."""
    read_preamble(file, force=True)
    meta = read_dataset(file, False, True, stop_when=lambda tag, vr, length: tag.group != 2)
    if meta.get("TransferSyntaxUID") != uid.DeflatedExplicitVRLittleEndian:
        return
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while chunk := file.read(8192):
        size += len(inflater.decompress(chunk))
        if size > MAX_BYTES:
            message = _("The file unpacks to more than %s MB.") % (MAX_BYTES >> 20)
            raise UnusableFile(FileFault.TOO_LARGE, message)
