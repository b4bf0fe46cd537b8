"""Finds patients by a number or its parts, the starts of names in any order, or a birth date.

A search runs as it is typed, so it may match most of a clinic's patients. Each function here reads
only as many as its caller needs. The text is as SearchForm gives it.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q, QuerySet

from .identity import folded, number_key
from .models import Patient, SearchTerm
from .readers import dates

MOST_WORDS = 8
NEAREST = 200  # Several pages, since one patient can match by several terms
MANY = 2000


def search_patients(text: str, today: date) -> QuerySet[Patient]:
    """All that match, newest first."""
    return _found(text, today, lambda terms: Q(pk__in=terms.values("patient")))


def nearest_patients(text: str, today: date) -> QuerySet[Patient]:
    """If many match, only the first in the alphabet, where an exact match comes first."""

    def first_of(terms: QuerySet[SearchTerm]) -> Q:
        return Q(pk__in=_ours(terms).order_by("term").values("patient")[:NEAREST])

    return _found(text, today, first_of)


def patient_matches(text: str, today: date) -> Q:
    """A filter that tries each study's own patient, and so reads no further than its caller."""
    found = Q(patient__in=Patient.objects.filter(_exact(text, today)).values("pk"))
    for terms in _terms(text):
        found |= Q(Exists(terms.filter(patient=OuterRef("patient"))))
    return found


def is_broad(text: str) -> bool:
    """Whether too many patients match for all their studies to be read."""
    return any(_ours(terms)[MANY:].exists() for terms in _terms(text))


def _unmerged() -> QuerySet[Patient]:
    return Patient.objects.filter(merged_into=None).order_by("-created_at")


def _ours(terms: QuerySet[SearchTerm]) -> QuerySet[SearchTerm]:
    return terms.filter(Exists(_unmerged().filter(pk=OuterRef("patient"))))


def _found(
    text: str, today: date, having: Callable[[QuerySet[SearchTerm]], Q]
) -> QuerySet[Patient]:
    if not text:
        return _unmerged()
    return _unmerged().filter(reduce(or_, map(having, _terms(text)), _exact(text, today)))


def _terms(text: str) -> list[QuerySet[SearchTerm]]:
    """Of the text as a number, and as names."""
    key, words = _key(text), folded(text).split()[:MOST_WORDS]
    as_names = [SearchTerm.starting(*words)] if words and words != [key] else []
    return [SearchTerm.starting(key), *as_names]


def _exact(text: str, today: date) -> Q:
    """By a number that was merged away, or a birth date."""
    found = Q(pk__in=Patient.objects.filter(number_key=_key(text)).values("merged_into"))
    with suppress(ValueError):  # A search can afford to take 01/02/1980 both ways.
        found |= Q(birth_date__in=dates.readings(text, today).values())
    return found


def _key(text: str) -> str:
    return number_key(text) or text
