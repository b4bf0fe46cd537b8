"""Finds patients by a number or its parts, the starts of names in any order, or a birth date.

A search runs as it is typed, so it may match most of a clinic's patients. Each function here reads
only as many as its caller needs.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import date

from django.db.models import Exists, OuterRef, Q, QuerySet

from .identity import folded, number_key
from .models import Patient, SearchTerm
from .readers import dates

MOST_WORDS = 8
NEAREST = 200  # Several pages, since one patient can match by several terms


def search_patients(text: str, today: date) -> QuerySet[Patient]:
    """All that match, newest first."""
    return _found(text, today, lambda terms: Q(pk__in=terms.values("patient")))


def nearest_patients(text: str, today: date) -> QuerySet[Patient]:
    """If many match, only the first in the alphabet, where an exact match comes first."""

    def first_of(terms: QuerySet[SearchTerm]) -> Q:
        ours = terms.filter(Exists(_unmerged().filter(pk=OuterRef("patient"))))
        return Q(pk__in=ours.order_by("term").values("patient")[:NEAREST])

    return _found(text, today, first_of)


def patient_matches(text: str, today: date) -> Exists:
    """A filter that tries each study's own patient, for a short list of studies."""
    found = _found(text, today, lambda terms: Q(Exists(terms.filter(patient=OuterRef("pk")))))
    return Exists(found.filter(pk=OuterRef("patient")))


def _unmerged() -> QuerySet[Patient]:
    return Patient.objects.filter(merged_into=None).order_by("-created_at")


def _found(
    text: str, today: date, having: Callable[[QuerySet[SearchTerm]], Q]
) -> QuerySet[Patient]:
    if not (text := text.strip().replace("\0", "")):
        return _unmerged()
    key, words = number_key(text) or text, folded(text).split()[:MOST_WORDS]
    found = Q(pk__in=Patient.objects.filter(number_key=key).values("merged_into"))
    found |= having(SearchTerm.starting(key))
    if words and words != [key]:
        found |= having(SearchTerm.starting(*words))
    with suppress(ValueError):  # A search can afford to take 01/02/1980 both ways.
        found |= Q(birth_date__in=dates.readings(text, today).values())
    return _unmerged().filter(found)
