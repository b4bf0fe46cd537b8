"""A clinic's scored studies, as one array with a row for each."""

from collections.abc import Iterator
from datetime import date, timedelta
from uuid import UUID

import numpy as np
from django.db import models
from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.lookups import IsNull
from django.utils.translation import gettext_lazy as _
from numpy.typing import NDArray

from apps.inference.models import Analysis
from apps.studies.models import SIGNED, Finding, Status, Study
from apps.studies.readers.header import years_between

Cases = NDArray[np.void]
DEFINITE = (Finding.PNEUMONIA, Finding.NO_PNEUMONIA)
ROW = np.dtype(
    [
        *[(name, np.int64) for name in ("study", "patient", "machine", "model")],  # As codes
        *[(name, np.int32) for name in ("taken_on", "received_on")],  # As ordinals
        *[(name, np.bool_) for name in ("is_prior", "is_labelled", "pneumonia")],
        *[(name, np.float64) for name in ("score", "age")],
        ("head", "U5"),
        ("view", "U2"),
    ]
)


class Span(models.TextChoices):
    ALL = "all", _("All time")
    YEAR = "year", _("12 months")
    QUARTER = "quarter", _("90 days")

    def first_day(self, today: date) -> date:
        days = {Span.YEAR: 365, Span.QUARTER: 90}.get(self)
        return today - timedelta(days - 1) if days else date.min


def code(identifier: UUID | str | None) -> int:
    """Sixty bits of an id or a hash, which tell them apart and fit in an array."""
    if isinstance(identifier, UUID):
        return identifier.int & (1 << 60) - 1
    return int(identifier[:15], 16) if identifier else 0


def frontal_view(view: str) -> str:
    """A header's view is free text."""
    return view if view in ("PA", "AP") else ""


def labelled_studies() -> QuerySet[Study]:
    """Signed as pneumonia or not, with a signature that still stands."""
    return Study.objects.filter(SIGNED, finding__in=DEFINITE)


def load() -> Cases:
    """Each has the latest analysis of the film that speaks for it, and none was overridden."""
    rows = np.fromiter(_rows(), ROW)
    return rows[np.unique(rows["study"], return_index=True)[1]]


def _rows() -> Iterator[tuple]:
    speaks = Q(film__score=F("film__study__score"), score=F("film__score"))
    analyses = Analysis.objects.filter(
        speaks, status=Status.ASSESSED, film__study__reason="", film__study__withdrawn_because=""
    )
    birth_date = Case(
        When(film__study__patient=None, then="film__study__sent_birth_date"),
        default="film__study__patient__birth_date",
    )
    is_read = IsNull(F("film__study__unread_since"), True)
    of_study = ["patient", "taken_on", "received_on", "is_prior", "finding"]
    rows = analyses.order_by("-created_at").values_list(
        *("film__study", "film__machine", "film__view", "film__stated_age", "model", "head"),
        *("score", birth_date, is_read),
        *(f"film__study__{name}" for name in of_study),
    )
    for study, machine, view, age, model, head, score, born, stands, *rest in rows.iterator():
        patient, taken_on, received_on, is_prior, finding = rest
        yield (
            *map(code, (study, patient or study, machine, model)),
            *(taken_on.toordinal(), received_on.toordinal()),
            *(is_prior, stands and finding in DEFINITE, stands and finding == Finding.PNEUMONIA),
            *(score, years_between(born, taken_on) if born and born <= taken_on else age),
            *(head, frontal_view(view)),
        )
