"""Reads the values of search parameters (hl7.org/fhir/R4/search.html) as filters."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from uuid import UUID

from dateutil.relativedelta import relativedelta
from django.db.models import Q

from apps.reports.models import Addendum, Report, ReportMark
from apps.studies.identity import folded, number_key
from apps.studies.models import Patient, SearchTerm, Study

from ..identifiers import accession_number
from . import codes

NOTHING, EVERYTHING = Q(pk__in=[]), ~Q(pk__in=[])
DATE = re.compile(r"(eq|ne|gt|lt|ge|le|sa|eb)?(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")
MOST_SHARING = 500  # Studies with one UID or accession number, as a faulty console makes
MOST_WORDS = 8
STANDS = Q(withdrawn_because="")
SIGNED = ~Q(finding="") & Q(unread_since=None)


@dataclass(frozen=True)
class Parameter:
    """`matching` takes one value, still escaped, and raises ValueError if it can't be read."""

    type: str
    matching: Callable[[str], Q]
    # For a name or a number, which no link may hold: the parameter that takes the ids instead
    stand_in: str = ""


def split(text: str, separator: str) -> list[str]:
    """At each one that has no backslash before it."""
    return re.findall(rf"[{separator}]((?:\\.|[^{separator}])*)", separator + text)


def by_id(text: str) -> Q:
    return Q(pk__in=_ids(text))


def by_patient(text: str) -> Q:
    """A merged record leads to the studies of the one that was kept."""
    ids = _ids(text.rpartition("Patient/")[2])
    kept = Patient.objects.filter(pk__in=ids).values_list("merged_into", flat=True)
    return Q(patient__in=[*ids, *filter(None, kept)])


def by_record_number(text: str) -> Q:
    system, number = _token(text)
    of_clinic = EVERYTHING if system is None else Q(clinic__in=_ids(system))
    return of_clinic & Q(number_key=number_key(number))


def by_name(text: str) -> Q:
    """Each word starts one of the name's."""
    words = folded(text).split()
    if len(words) > MOST_WORDS:
        raise ValueError(f"give at most {MOST_WORDS} words")
    starts = (Q(name_key__startswith=word) | Q(name_key__contains=f" {word}") for word in words)
    return Q(*starts, pk__in=SearchTerm.starting(*words).values("patient")) if words else NOTHING


def by_gender(text: str) -> Q:
    return _one_of({gender: Q(sex=sex) for sex, gender in codes.GENDERS.items()}, text)


def by_study_identifier(text: str) -> Q:
    system, value = _token(text)
    if value.startswith("urn:oid:") and system in (None, codes.DICOM_UID):
        studies = Study.objects.filter(study_uid=value.removeprefix("urn:oid:") or "none")
        return Q(pk__in=list(studies.values_list("pk", flat=True)[:MOST_SHARING]))
    return by_accession(text)


def by_accession(text: str) -> Q:
    """Not a study that has moved: the number names its former patient's order."""
    system, number = _token(text)
    studies = Study.objects.filter(accession_number=number).select_related("patient")
    found = [] if system else studies[:MOST_SHARING]
    return Q(pk__in=[study.pk for study in found if accession_number(study, study.patient)])


def by_report_status(text: str) -> Q:
    added = [model.objects.order_by().values("report__study") for model in (Addendum, ReportMark)]
    changed = Report.objects.filter(sequence__gt=1).order_by().values("study").union(*added)
    statuses = {
        "preliminary": STANDS & ~SIGNED,
        "final": STANDS & SIGNED & ~Q(pk__in=changed),
        "amended": STANDS & SIGNED & Q(pk__in=changed),
        "entered-in-error": ~STANDS,
    }
    return _one_of(statuses, text)


def by_study_status(text: str) -> Q:
    return _one_of({"available": STANDS, "entered-in-error": ~STANDS}, text)


def by_tier(text: str) -> Q:
    system, tier = _token(text)
    return Q(tier=tier) if system in (None, codes.LOCAL) else NOTHING


def by_day(field: str) -> Callable[[str], Q]:
    def matching(text: str) -> Q:
        if not (match := DATE.fullmatch(text)):
            raise ValueError("give a year, a month or a day, such as ge2026-03-01")
        prefix, year, month, day = match.groups()
        first = date(int(year), int(month or 1), int(day or 1))
        last = first if day else first + relativedelta(month=int(month or 12), day=31)
        lookups = {"gt": ("gt", last), "le": ("lte", last), "lt": ("lt", first)}
        lookups |= {"ge": ("gte", first), "sa": lookups["gt"], "eb": lookups["lt"]}
        if prefix in lookups:
            return Q((f"{field}__{lookups[prefix][0]}", lookups[prefix][1]))
        within = Q((f"{field}__range", (first, last)))
        return ~within & Q((f"{field}__isnull", False)) if prefix == "ne" else within

    return matching


def always(*codings: tuple[str, str, str]) -> Callable[[str], Q]:
    """For a code that every resource of the type has."""

    def matching(text: str) -> Q:
        system, code = _token(text)
        has = any(code == coding[1] and system in (None, coding[0]) for coding in codings)
        return EVERYTHING if has else NOTHING

    return matching


def _token(text: str) -> tuple[str | None, str]:
    *system, code = (re.sub(r"\\(.)", r"\1", part) for part in split(text, "|"))
    if len(system) > 1 or not code:
        raise ValueError("give a code, or system|code")
    return system[0] if system else None, code


def _one_of(choices: dict[str, Q], text: str) -> Q:
    return choices.get(_token(text)[1], NOTHING)


def _ids(text: str) -> list[UUID]:
    try:
        return [UUID(text)]
    except ValueError:
        return []
