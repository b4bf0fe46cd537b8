"""Counts a clinic's studies by day. Days over a month old are counted ahead, every ten minutes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import reduce
from operator import or_
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext_lazy as _
from django_scopes import scope

from apps.accounts.models import Clinic
from apps.accounts.services import working_in
from apps.studies.models import Status, Study
from apps.studies.services import current_studies

from .models import PastCounts

COUNTED_LIVE, KEPT_BY_DAY = timedelta(days=31), timedelta(days=370)
REFUSED = "refused_"
SIGNING_BANDS = [
    (0, 15, _("Under 15 minutes")),
    (15, 60, _("15 to 60 minutes")),
    (60, 240, _("1 to 4 hours")),
    (240, 1440, _("4 to 24 hours")),
    (1440, 10**8, _("A day or more")),
]
BY_TIER = {tier or "none": Q(tier=tier) for tier in ("HIGH", "", "MEDIUM", "LOW")}
BY_BAND = {
    f"from_{low}": Q(minutes_to_sign__gte=low, minutes_to_sign__lt=high)
    for low, high, _label in SIGNING_BANDS
}
Days = dict[date, Counter[str]]


def by_day(since: date) -> Days:
    days: Days = {}
    if past := PastCounts.objects.filter(until__gt=since).first():
        days = {date.fromisoformat(day): Counter(counts) for day, counts in past.days.items()}
    live = current_studies().filter(received_on__gte=past.until if past else since)
    return {day: counts for day, counts in (days | _by_day(live)).items() if day >= since}


def by_tier(clinics: Sequence[Clinic]) -> dict[UUID, Counter[str]]:
    """Of all time."""
    if not clinics:
        return {}
    with scope(clinic=list(clinics)):
        past = {each.clinic_id: each for each in PastCounts.objects.defer("days")}
        totals = {c.pk: Counter(past[c.pk].totals if c.pk in past else {}) for c in clinics}
        since = {c.pk: past[c.pk].until if c.pk in past else date.min for c in clinics}
        live = reduce(or_, (Q(clinic=pk, received_on__gte=day) for pk, day in since.items()))
        for pk, counts in _counted(current_studies().filter(live), "clinic", BY_TIER).items():
            totals[pk].update(counts)
    return totals


def count_past_days() -> None:
    for clinic in Clinic.objects.all():
        with working_in(clinic):
            until = clinic.today() - COUNTED_LIVE
            days = _by_day(current_studies().filter(received_on__lt=until))
            recent = {
                str(day): +counts for day, counts in days.items() if day > until - KEPT_BY_DAY
            }
            if days:
                now = {"until": until, "days": recent, "totals": summed(days.values())}
                PastCounts.objects.update_or_create(clinic=clinic, defaults=now)
            else:
                PastCounts.objects.all().delete()


def summed(counts: Iterable[Counter[str]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for each in counts:
        total.update(each)
    return total


def _by_day(studies: QuerySet[Study]) -> Days:
    days = _counted(studies, "received_on", BY_TIER | BY_BAND)
    refused = studies.filter(status__in=[Status.NOT_ASSESSED, Status.FAILED])
    for day, reason, count in refused.values_list("received_on", "reason").annotate(
        Count("reason")
    ):
        days.setdefault(day, Counter())[REFUSED + reason] = count
    return days


def _counted(
    studies: QuerySet[Study], by: str, conditions: dict[str, Q]
) -> dict[Any, Counter[str]]:
    counts = {name: Count("received_on", filter=holds) for name, holds in conditions.items()}
    rows = studies.values_list(by).annotate(**counts).order_by()
    return {key: Counter(dict(zip(counts, found, strict=True))) for key, *found in rows}
