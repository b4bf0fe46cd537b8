"""Reads a radiograph's descriptive attributes. A malformed one counts as missing."""

import math
import re
from datetime import date, time

from pydicom import Dataset
from pydicom.errors import BytesLengthException
from pydicom.multival import MultiValue
from pydicom.valuerep import TM, PersonName

from ..header import Header, Identity

YEARS_PER_UNIT = {"D": 1 / 365.25, "W": 7 / 365.25, "M": 1 / 12, "Y": 1}


def describe(dataset: Dataset) -> Header:
    return Header(
        media_type="application/dicom",
        extension="dcm",
        width=dataset.Columns,
        height=dataset.Rows,
        identity=identity_of(dataset),
        age=_age(text(dataset, "PatientAge")),
        taken_on=_date(text(dataset, "AcquisitionDate")) or _date(text(dataset, "StudyDate")),
        taken_time=_time(text(dataset, "AcquisitionTime") or text(dataset, "StudyTime")),
        view=text(dataset, "ViewPosition").upper()[:16],
        study_uid=text(dataset, "StudyInstanceUID")[:64],
        series_uid=text(dataset, "SeriesInstanceUID")[:64],
        instance_uid=text(dataset, "SOPInstanceUID")[:64],
        sop_class_uid=text(dataset, "SOPClassUID")[:64],
        modality=text(dataset, "Modality").upper()[:16],
        accession_number=text(dataset, "AccessionNumber")[:64],
        manufacturer=text(dataset, "Manufacturer")[:64],
        machine_model=text(dataset, "ManufacturerModelName")[:64],
        station=text(dataset, "StationName")[:64],
    )


def identity_of(dataset: Dataset) -> Identity:
    sex = text(dataset, "PatientSex").upper()
    return Identity(
        number=text(dataset, "PatientID"),
        name=_name(text(dataset, "PatientName")),
        birth_date=_date(text(dataset, "PatientBirthDate")),
        sex=sex if sex in ("M", "F", "O") else "",
    )


def text(dataset: Dataset, keyword: str) -> str:
    """The value as the file spells it, with a backslash between several (PS3.5 6.4)."""
    try:
        value = dataset.get(keyword)
    except (ValueError, NotImplementedError, BytesLengthException):
        return ""
    values = value if isinstance(value, MultiValue) else [value]
    return "\\".join(str(v) for v in values if v is not None).replace("\0", "").strip()


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """Some consoles write their locale's decimal comma."""
    try:
        found = [float(part.replace(",", ".")) for part in text(dataset, keyword).split("\\")]
    except ValueError:
        return []
    return found if all(map(math.isfinite, found)) else []


def _name(value: str) -> str:
    """PS3.5 6.2.1: family^given^middle^prefix^suffix, in up to three scripts joined by "="."""
    name = PersonName(next(filter(None, value.split("=")), ""))
    given = " ".join(filter(None, [name.given_name, name.middle_name, name.name_suffix]))
    return ", ".join(filter(None, [name.family_name, given]))


def _date(value: str) -> date | None:
    try:
        found = date.fromisoformat(value.replace(".", ""))
    except ValueError:
        return None
    # Consoles and anonymisers write 1 January 1901, or earlier, for "unknown".
    return found if found > date(1901, 1, 1) else None


def _time(value: str) -> time | None:
    try:
        found = TM(value.replace(":", ""))
    except ValueError:
        return None
    return time(found.hour, found.minute, found.second) if found else None


def _age(value: str) -> float | None:
    """PS3.5 6.2, age string. Some writers leave out the unit, and write zero for "unknown"."""
    match = re.fullmatch(r"(\d{1,3})([DWMY]?)", value.upper())
    if not match:
        return None
    count, unit = int(match[1]), match[2] or "Y"
    years = count * YEARS_PER_UNIT[unit]
    return None if years > 130 or (count == 0 and unit == "Y") else years
