"""Reads a clinic's list of patients, and works out what importing it would do."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice

from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from . import identity
from .models import Patient
from .readers import Identity, dates
from .readers.tables import SEXES, UNKNOWN, Row, TableError, read_table
from .rules import described

MAX_BYTES, MAX_ROWS = 20 * 1024 * 1024, 100_000
COLUMNS = {
    "number": "number id record numero mrn patientid patient_id medical_record_number "
    + " ".join(
        f"{kind}_{word}"
        for kind in ("record", "patient", "hospital", "file", "card", "opd", "reg", "registration")
        for word in ("number", "no")
    ),
    "name": "name full_name patient_name patientname patient nombre_completo",
    "given_name": "first_name firstname given_name given_names forename prenom nombre nombres",
    "middle_name": "middle_name middle_names other_names",
    "family_name": "last_name lastname family_name surname nom apellido apellidos",
    "birth_date": "birth_date birthdate date_of_birth dob d_o_b born birthday fecha_de_nacimiento "
    "date_de_naissance",
    "sex": "sex gender sexo sexe",
}
SYNONYMS = {name: column for column, names in COLUMNS.items() for name in names.split()}


class Effect(models.TextChoices):
    PROBLEM = "problem", _("Left out")
    FILLS = "fills", _("Fills gaps")
    NEW = "new", _("New")
    SAME = "same", _("No change")


@dataclass(frozen=True)
class Line:
    line: int
    details: Identity
    effect: Effect
    problem: str = ""
    patient: Patient | None = None  # The known one


@dataclass(frozen=True)
class Plan:
    lines: list[Line]
    order: dates.Order | None
    unused_columns: list[str]

    @property
    def counts(self) -> list[tuple[Effect, int]]:
        counts = Counter(line.effect for line in self.lines)
        return [(effect, counts[effect]) for effect in Effect if counts[effect]]

    @property
    def changes(self) -> list[Line]:
        return [line for line in self.lines if line.effect in (Effect.NEW, Effect.FILLS)]


def plan_import(data: bytes, order: dates.Order | None, today: date) -> Plan:
    """Raises TableError, or OrderUnknown if the dates could be day-first or month-first."""
    if len(data) > MAX_BYTES:
        raise TableError(gettext("it is larger than %d MB") % (MAX_BYTES >> 20))
    rows = list(islice(read_table(data, {"number"}, SYNONYMS), MAX_ROWS + 1))
    if not 0 < len(rows) <= MAX_ROWS:
        raise TableError(gettext("it must have from 1 to %s rows") % f"{MAX_ROWS:,}")
    unused = [name for name in rows[0].cells if name and name not in COLUMNS]
    _check_columns(rows, unused)
    order = order or dates.order_of((row["birth_date"] for row in rows), today)
    known = _Known()
    lines = _without_repeats([_line(row, order, today, known) for row in rows])
    return Plan(lines, order, unused)


def _check_columns(rows: list[Row], unused: list[str]) -> None:
    counts_rows = all(row["number"] == str(place) for place, row in enumerate(rows, 1))
    rivals = [name for name in unused if re.search(r"(^|_)(no|num|number|id|mrn|code)$", name)]
    if counts_rows and rivals:
        raise TableError(
            gettext(
                "the record numbers only count the rows; if they are in %s, name that "
                "column Record number and remove the other"
            )
            % rivals[0]
        )
    if dates.half_converted([row["birth_date"] for row in rows]):
        raise TableError(
            gettext(
                "some birth dates are dates and some are text, so a spreadsheet may have swapped "
                "days and months; import the list that it was made from"
            )
        )


class _Known:
    """Every patient by number, and by number without leading zeros."""

    def __init__(self) -> None:
        patients = Patient.objects.select_related("merged_into")
        self.exact = {patient.number_key: patient.merged_into or patient for patient in patients}
        self.unpadded = {key.lstrip("0"): patient for key, patient in self.exact.items()}


def _line(row: Row, order: dates.Order | None, today: date, known: _Known) -> Line:
    details = Identity(re.sub(r"""^'|^="(.*)"$""", r"\1", row["number"]), _name(row))
    try:
        details = replace(details, birth_date=_born(row["birth_date"], order, today), sex=_sex(row))
        patient = _patient(details, known)
    except ValueError as problem:
        return Line(row.line, details, Effect.PROBLEM, str(problem))
    if patient is None:
        return Line(row.line, details, Effect.NEW)
    same = identity.combined(patient.identity, details) == patient.identity
    return Line(row.line, details, Effect.SAME if same else Effect.FILLS, patient=patient)


def _name(row: Row) -> str:
    """Beside a column for one part, "Name" may be the whole name or the other part."""
    name, family, given, middle = (
        " ".join(row[column].split())
        for column in ("name", "family_name", "given_name", "middle_name")
    )
    if name and identity.names_agree(name, f"{family} {given}") and not (family and given):
        return name
    family, given = family or (name if given else ""), given or name
    return ", ".join(filter(None, [family, f"{given} {middle}".strip()]))


def _born(text: str, order: dates.Order | None, today: date) -> date | None:
    if text.lower() in UNKNOWN:
        return None
    born = dates.readings(text, today).get(order or dates.Order.DAY_FIRST)
    if born is None:
        raise ValueError(
            gettext("%(text)r is not a %(order)s date") % {"text": text, "order": order}
        )
    if not date(1900, 1, 1) < born <= today:
        raise ValueError(gettext("%r can't be a birth date") % text)
    return born


def _sex(row: Row) -> str:
    if (text := row["sex"].lower()) not in {*SEXES, *UNKNOWN, "u"}:
        raise ValueError(gettext("the sex is %r; use M, F or O") % row["sex"])
    return SEXES.get(text, "")


def _patient(details: Identity, known: _Known) -> Patient | None:
    key = identity.number_key(details.number)
    if not key:
        raise ValueError(gettext("it has no record number, or only a placeholder"))
    if re.fullmatch(r"\d([.,]\d+)?e\+\d+|\d+\.0+|#.*[!?]|#n/a", key):
        raise ValueError(gettext("the spreadsheet has changed the number; format it as text"))
    if len(details.number) > 64 or len(details.name) > 200 or not key.isprintable():
        raise ValueError(gettext("the number or name is too long, or isn't plain text"))
    if patient := known.exact.get(key):
        if identity.clash(patient.identity, details):
            raise ValueError(gettext("the number belongs to %s") % described(patient))
        return patient
    alike = known.unpadded.get(key.lstrip("0"))
    if alike and not identity.clash(alike.identity, details):
        raise ValueError(
            gettext("it looks like patient %s, with leading zeros lost") % alike.number
        )
    return None


def _without_repeats(lines: list[Line]) -> list[Line]:
    """A row that is there twice counts once. Rows that differ for one number are all left out."""
    by_number: dict[str, list[Line]] = {}
    for line in lines:
        number = line.patient.number if line.patient else line.details.number
        by_number.setdefault(identity.number_key(number), []).append(line)
    checked = []
    for key, (first, *rest) in by_number.items():
        if key and any(other.details != first.details for other in rest):
            problem = gettext("another row has this number with other details")
            checked += [
                replace(line, effect=Effect.PROBLEM, problem=line.problem or problem)
                for line in (first, *rest)
            ]
        else:
            checked += [first, *(r if r.problem else replace(r, effect=Effect.SAME) for r in rest)]
    return sorted(checked, key=lambda line: line.line)
