"""What can be read and searched, and the CapabilityStatement that says so."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts.models import Clinic
from apps.reports.current import studies_with_reports
from apps.studies.models import Patient
from apps.studies.paging import ROWS_ON_A_PAGE

from . import codes, resources
from . import parameters as by
from .codes import Json
from .parameters import Parameter

MOST_ROWS, MOST_VALUES, MOST_PARAMETERS = 200, 100, 20
CONTROLS = ("_count", "_sort", "_total", "_summary", "_after", "_format", "_pretty")
MATCH = {"mode": "match"}
NO_ONE = UUID(int=0)
Query = list[tuple[str, str]]


@dataclass(frozen=True)
class ResourceType:
    rows: Callable[[], QuerySet]
    make: Callable[[Any, str], Json]
    parameters: dict[str, Parameter]
    orders: dict[str, tuple[str, ...]]  # By `_sort`. All the fields of one run the same way.


def _of_studies(make: Callable, day: str, **more: Parameter) -> ResourceType:
    parameters = {
        "_id": Parameter("token", by.by_id),
        "patient": Parameter("reference", by.by_patient),
        "subject": Parameter("reference", by.by_patient),
        "patient.identifier": Parameter("token", by.by_record_number, "patient"),
        "subject.identifier": Parameter("token", by.by_record_number, "patient"),
        day: Parameter("date", by.by_day("taken_on")),
    }
    orders = {
        "": ("-received_at", "-id"),
        day: ("taken_on", "received_at", "id"),
        f"-{day}": ("-taken_on", "-received_at", "-id"),
    }
    more = {name.replace("_", "-"): parameter for name, parameter in more.items()}
    return ResourceType(studies_with_reports, make, parameters | more, orders)


TYPES = {
    "Patient": ResourceType(
        lambda: Patient.objects.select_related("clinic"),
        resources.patient,
        {
            "_id": Parameter("token", by.by_id),
            "identifier": Parameter("token", by.by_record_number, "_id"),
            "name": Parameter("string", by.by_name, "_id"),
            "birthdate": Parameter("date", by.by_day("birth_date")),
            "gender": Parameter("token", by.by_gender),
        },
        {"": ("-created_at", "-id")},
    ),
    "ImagingStudy": _of_studies(
        resources.imaging_study,
        "started",
        identifier=Parameter("token", by.by_study_identifier),
        status=Parameter("token", by.by_study_status),
    ),
    "Observation": _of_studies(
        resources.observation,
        "date",
        status=Parameter("token", by.by_report_status),
        category=Parameter("token", by.always(codes.IMAGING)),
        code=Parameter("token", by.always(codes.RISK)),
        value_concept=Parameter("token", by.by_tier),
    ),
    "DiagnosticReport": _of_studies(
        resources.diagnostic_report,
        "date",
        identifier=Parameter("token", by.by_accession),
        status=Parameter("token", by.by_report_status),
        category=Parameter("token", by.always(codes.RADIOLOGY)),
        code=Parameter("token", by.always(codes.CHEST_XRAY, codes.IMAGING_REPORT)),
    ),
}


def search(*, clinic: Clinic, name: str, query: Query, base: str) -> Json:
    """A page, as a Bundle. No parameter is ever ignored, since that would give other patients."""
    kind = TYPES[name]
    if len(query) > MOST_PARAMETERS:
        raise ValidationError(f"Give at most {MOST_PARAMETERS} parameters.", "too-costly")
    controls = {key: value for key, value in query if key in CONTROLS}
    query = _anonymous(kind, [pair for pair in query if pair[0] not in CONTROLS])
    rows = kind.rows().filter(*(_filter(kind, *pair) for pair in query))
    if day := next((key for key, _ in query if key in kind.orders), None):
        controls.setdefault("_sort", f"-{day}")  # Or all of those days' would be sorted.
    count = _count(controls)
    found = list(_ordered(kind, rows, controls)[: count + 1]) if count else []

    def link(relation: str, **changes: str) -> Json:
        text = urlencode([*query, *(controls | changes).items()], safe=",")
        return {"relation": relation, "url": f"{base}/{name}?{text}".rstrip("?")}

    bundle: Json = {"resourceType": "Bundle", "type": "searchset", "link": [link("self")]}
    if len(found) > count:
        bundle["link"].append(link("next", _after=str(found[count - 1].pk)))
    if count and len(found) <= count and "_after" not in controls:
        bundle["total"] = len(found)
    elif not count or controls.get("_total") == "accurate":
        bundle["total"] = rows.count()
    entries = [
        {"fullUrl": f"{base}/{name}/{row.pk}", "resource": kind.make(row, base), "search": MATCH}
        for row in found[:count]
    ]
    return bundle | ({"entry": entries} if entries else {})


def capabilities(base: str) -> Json:
    read, search_type = {"code": "read"}, {"code": "search-type"}
    searchable = [
        {
            "type": name,
            "interaction": [read, search_type],
            "searchParam": [
                {"name": key, "type": parameter.type}
                for key, parameter in kind.parameters.items()
                if "." not in key  # A chain is no parameter of its own.
            ],
        }
        for name, kind in TYPES.items()
    ]
    server = {
        "mode": "server",
        "security": {
            "description": "A bearer token, or a key that may read. Each is one clinic's."
        },
        "resource": [*searchable, {"type": "Binary", "interaction": [read]}],
    }
    return {
        "resourceType": "CapabilityStatement",
        "status": "active",
        "date": timezone.localdate().isoformat(),
        "kind": "instance",
        "software": {"name": "PulmoScan"},
        "implementation": {"description": "PulmoScan: not a certified medical device", "url": base},
        "fhirVersion": "4.0.1",
        "format": ["json"],
        "rest": [server],
    }


def _filter(kind: ResourceType, key: str, text: str) -> Q:
    if key not in kind.parameters:
        known = ", ".join(kind.parameters)
        raise ValidationError(f"{key} isn't supported. There are: {known}.", "not-supported")
    values = by.split(text, ",")
    try:
        if not all(values) or "\0" in text or len(values) > MOST_VALUES or len(text) > 5000:
            raise ValueError(f"give from 1 to {MOST_VALUES} values")
        return reduce(or_, (kind.parameters[key].matching(value) for value in values))
    except ValueError as error:
        raise ValidationError(f"{key}: {error}.", "value") from error


def _anonymous(kind: ResourceType, query: Query) -> Query:
    """The same search, with ids for any names and numbers, so that its links hold none."""
    stand_ins = {key: found.stand_in for key, found in kind.parameters.items() if found.stand_in}
    stand_in = next((stand_ins[key] for key, _ in query if key in stand_ins), None)
    if not stand_in:
        return query
    # In a search for patients, the other parameters help to keep the list of ids short.
    about_who = [pair for pair in query if stand_in == "_id" or pair[0] in stand_ins]
    patients = Patient.objects.filter(*(_filter(kind, *pair) for pair in about_who))
    ids = list(patients.values_list("pk", flat=True)[: MOST_VALUES + 1])
    if len(ids) > MOST_VALUES:
        message = f"More than {MOST_VALUES} patients match. Add a birth date, or more of the name."
        raise ValidationError(message, "too-costly")
    rest = [pair for pair in query if pair not in about_who]
    return [(stand_in, ",".join(map(str, ids or [NO_ONE]))), *rest]


def _count(controls: dict[str, str]) -> int:
    count = controls.get("_count", str(ROWS_ON_A_PAGE))
    if not (count.isascii() and count.isdigit() and len(count) < 10):
        raise ValidationError("_count: give a whole number.", "value")
    if controls.get("_summary", "false") not in ("false", "count"):
        raise ValidationError("_summary: only count is supported.", "not-supported")
    return 0 if controls.get("_summary") == "count" else min(int(count), MOST_ROWS)


def _ordered(kind: ResourceType, rows: QuerySet, controls: dict[str, str]) -> QuerySet:
    """A page starts after a row and not at a number, so arrivals shift nothing."""
    if not (order := kind.orders.get(controls.get("_sort", ""))):
        raise ValidationError("_sort: only the date of a study is supported.", "not-supported")
    if "_after" in controls:
        fields, onward = [f.lstrip("-") for f in order], "lt" if order[0][0] == "-" else "gt"
        last = rows.model.objects.filter(by.by_id(controls["_after"])).values(*fields).first()
        if last is None:
            raise ValidationError("That page is gone. Search again.", "not-found")
        later = (
            Q(*((same, last[same]) for same in fields[:at]), (f"{field}__{onward}", last[field]))
            for at, field in enumerate(fields)
        )
        # The first condition says nothing new, but is what lets an index be used.
        rows = rows.filter(Q((f"{fields[0]}__{onward}e", last[fields[0]])), reduce(or_, later))
    return rows.order_by(*order)
