"""A study's outcome by its films, and the usual lists of studies."""

from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from .models import CURRENT, Film, Patient, Status, Study, Tier

LATERAL, REJECTED = "lateral", "rejected"  # The reasons on films that don't count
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
    """The film that speaks for the study comes first. One that doesn't count comes last."""
    return sorted(
        films,
        key=lambda film: (
            film.reason == REJECTED,
            film.reason == LATERAL,
            PRECEDENCE.index(film.tier or film.status),
            not film.is_overridden,
            -(film.score or 0),
        ),
    )


def lock(study: Study) -> None:
    """Until this transaction ends. Take it before changing the study's films, as workers do."""
    if connection.features.has_select_for_update:  # SQLite has only one writer at a time anyway.
        list(Study.objects.filter(pk=study.pk).select_for_update(no_key=True).values("pk"))


def change_films(study: Study, films: QuerySet[Film], changes: dict[str, Any]) -> bool:
    """Changes some of a study's films, and its outcome with them. Needs a transaction."""
    lock(study)
    if changed := bool(films.update(**changes)):
        summarise(study=study)
    return changed


def summarise(*, study: Study) -> None:
    films = Film.objects.filter(study=study).only(*Film.OUTCOME_FIELDS).order_by()
    outcome = by_precedence(films)[0].outcome
    Study.objects.filter(pk=study.pk).update(**outcome)
    vars(study).update(outcome)


def history(patient: Patient) -> QuerySet[Study]:
    """By exposure, newest first."""
    return patient.studies.order_by("-taken_on", "-received_at")


def earlier_studies(study: Study) -> QuerySet[Study]:
    """The same patient's, to compare it with. Newest first."""
    if study.patient is None:
        return Study.objects.none()
    others = history(study.patient).exclude(pk=study.pk)
    return others.filter(taken_on__lte=study.taken_on, withdrawn_because="")


def current_studies() -> QuerySet[Study]:
    """The clinic's own work: neither priors nor those entered in error."""
    return Study.objects.filter(CURRENT)


def newest_studies() -> QuerySet[Study]:
    return current_studies().order_by("-received_on", "-received_at")


def studies_in_doubt() -> QuerySet[Study]:
    """Oldest first."""
    return Study.objects.filter(patient=None, withdrawn_because="").order_by("received_at")


def in_doubt_under(patient: Patient) -> QuerySet[Study]:
    """Those with no patient that came with one of this patient's numbers, withdrawn or not."""
    keys = [patient.number_key, *patient.aliases.values_list("number_key", flat=True)]
    return Study.objects.filter(patient=None, films__number_key__in=keys).distinct()
