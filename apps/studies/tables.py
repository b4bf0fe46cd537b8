"""Studies as the rows of a spreadsheet."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from apps.accounts.models import Clinic, Membership
from apps.accounts.services import audit
from apps.accounts.spreadsheets import csv_response

from .filters import StudyFilter
from .models import Study

COLUMNS = {
    "study": "pk",
    "received_at": "received_at",
    "taken_on": "taken_on",
    "record_number": "patient__number",
    "name": "patient__name",
    "birth_date": "patient__birth_date",
    "sex": "patient__sex",
    "indication": "indication",
    "oxygen_saturation": "oxygen_saturation",
    "urgent": "is_urgent",
    **{name: name for name in (*Study.OUTCOME_FIELDS, "finding", "minutes_to_sign")},
}


def export(*, filters: StudyFilter, by: Membership) -> StreamingHttpResponse:
    given = {name: value for name, value in filters.form.cleaned_data.items() if value}
    audit(by=by.user, action="studies_exported", subject=by.clinic, filters=given)
    return csv_response("studies.csv", rows(filters.qs, by.clinic))


def rows(studies: QuerySet[Study], clinic: Clinic) -> Iterator[Sequence[object]]:
    yield list(COLUMNS)
    zone = clinic.zone
    for row in studies.values_list(*COLUMNS.values()).iterator():
        yield [
            cell.astimezone(zone).replace(microsecond=0) if isinstance(cell, datetime) else cell
            for cell in row
        ]
