"""A study's outcome by its films, and looking patients up."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from .identity import folded, number_key
from .models import Film, Patient, Status, Study, Tier

LATERAL = "lateral"  # The reason on a lateral film
# LOW comes last: a study is LOW only when nothing else in it is unknown.
PRECEDENCE: list[str] = [
    Tier.HIGH,
    Tier.MEDIUM,
    Status.FAILED,
    Status.NOT_ASSESSED,
    Status.QUEUED,
    Tier.LOW,
]


def by_precedence(films: Iterable[Film]) -> list[Film]:
    """The film that speaks for the study comes first. A lateral does only if there is no other."""
    return sorted(
        films,
        key=lambda film: (
            film.reason == LATERAL,
            PRECEDENCE.index(film.tier or film.status),
            -(film.score or 0),
        ),
    )


def summarise(*, study: Study) -> None:
    """Call it in the transaction that changes one of the study's films."""
    row = Study.objects.filter(pk=study.pk)
    row.select_for_update().get()  # Two films of one study can finish at once.
    row.update(**by_precedence(Film.objects.filter(study=study))[0].outcome)
    study.refresh_from_db(fields=study.OUTCOME_FIELDS)


def history(patient: Patient) -> QuerySet[Study]:
    """By exposure, newest first."""
    return patient.studies.order_by("-taken_on", "-received_at")


def search_patients(text: str) -> QuerySet[Patient]:
    """By part of a record number, or the parts of a name in any order."""
    patients = Patient.objects.order_by("-created_at")
    if not text.strip():
        return patients
    by_name = Q(*(Q(name_key__contains=word) for word in folded(text).split()))
    return patients.filter(by_name | Q(number_key__contains=number_key(text) or text.strip()))
