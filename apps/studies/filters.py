"""Narrows a list of studies. The list page, its export and the API all take these."""

from uuid import UUID

import django_filters as filters
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from .forms import IsoDateField
from .models import Finding, Patient, Status, Study, Tier
from .trail import note_viewed


class DayFilter(filters.DateFilter):
    field_class = IsoDateField


class MinutesFilter(filters.NumberFilter):
    def __init__(self, lookup: str) -> None:
        super().__init__("minutes_to_sign", lookup, min_value=0, max_value=10**8, decimal_places=0)


class StudyFilter(filters.FilterSet):
    received_from = DayFilter("received_on", "gte", label=_("Received from"))
    received_until = DayFilter("received_on", "lte", label=_("Received until"))
    tier = filters.ChoiceFilter(
        label=_("Pneumonia risk"),
        choices=[*reversed(Tier.choices), ("none", _("No tier"))],
        empty_label=_("Any"),
        method="_or_blank",
    )
    finding = filters.ChoiceFilter(
        label=_("Finding"),
        choices=[*Finding.choices, ("none", _("Not signed"))],
        empty_label=_("Any"),
        method="_or_blank",
    )
    status = filters.ChoiceFilter(choices=Status.choices)
    reason = filters.CharFilter(max_length=32)
    patient = filters.UUIDFilter(method="_of_patient")
    in_doubt = filters.BooleanFilter("patient", "isnull")
    prior = filters.BooleanFilter("is_prior")
    urgent = filters.BooleanFilter("is_urgent")
    taken_from = DayFilter("taken_on", "gte")
    taken_until = DayFilter("taken_on", "lte")
    minutes_to_sign_from = MinutesFilter("gte")
    minutes_to_sign_under = MinutesFilter("lt")

    def _or_blank(self, studies: QuerySet[Study], name: str, value: str) -> QuerySet[Study]:
        return studies.filter(**{name: "" if value == "none" else value})

    def _of_patient(self, studies: QuerySet[Study], name: str, value: UUID) -> QuerySet[Study]:
        """Listing one patient's studies is looking at that patient."""
        for patient in Patient.objects.filter(pk=value):
            note_viewed(patient, self.request.user)
        return studies.filter(patient=value)
