"""A clinic's figures for a period. Each count carries the filters that list its studies."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

from dateutil.relativedelta import MO, relativedelta
from django.db import models
from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Clinic
from apps.inference.wording import SHORT_REASONS
from apps.studies.models import Status, Study, Tier
from apps.studies.services import current_studies
from apps.studies.worklist import Worklist, needing_action

TIERS = {
    "HIGH": Tier.HIGH.label,
    "none": _("No tier"),
    "MEDIUM": Tier.MEDIUM.label,
    "LOW": Tier.LOW.label,
}
SIGNING_BANDS = [
    (0, 15, _("Under 15 minutes")),
    (15, 60, _("15 to 60 minutes")),
    (60, 240, _("1 to 4 hours")),
    (240, 1440, _("4 to 24 hours")),
    (1440, 10**8, _("A day or more")),
]


class Period(models.TextChoices):
    DAYS = "days", _("30 days")
    WEEKS = "weeks", _("12 weeks")
    MONTHS = "months", _("12 months")

    @classmethod
    def or_default(cls, word: str | None) -> "Period":
        return cls(word) if word in cls.values else cls.DAYS


@dataclass(frozen=True)
class Tally:
    label: str
    count: int
    filters: dict[str, Any]

    @property
    def query(self) -> str:
        return urlencode(self.filters)


@dataclass(frozen=True)
class Interval:
    first: date
    last: date
    tiers: list[Tally]

    @property
    def total(self) -> int:
        return sum(tally.count for tally in self.tiers)


@dataclass(frozen=True)
class Dashboard:
    period: Period
    volume: Tally
    tiers: list[Tally]
    intervals: list[Interval]
    time_to_sign: list[Tally]
    median_minutes_to_sign: int | None
    refusals: list[Tally]
    backlog: list[Tally]  # Now, whatever the period. Its filters are the worklist's.
    needs_action: int


def dashboard(clinic: Clinic, period: Period) -> Dashboard:
    edges = _edges(period, clinic.today())
    within = _received(edges[0], edges[-1])
    studies = current_studies().filter(received_on__gte=edges[0], received_on__lt=edges[-1])
    days = _by_day(studies)
    totals = sum(days.values(), Counter[str]())
    time_to_sign = [
        Tally(
            str(label),
            totals[f"from_{low}"],
            within | {"minutes_to_sign_from": low, "minutes_to_sign_under": high},
        )
        for low, high, label in SIGNING_BANDS
    ]
    tiers = _tiers(totals, within)
    return Dashboard(
        period=period,
        volume=Tally(str(_("Studies")), sum(tally.count for tally in tiers), within),
        tiers=tiers,
        intervals=[_interval(days, start, stop) for start, stop in pairwise(edges)],
        time_to_sign=time_to_sign,
        median_minutes_to_sign=_median(studies, sum(tally.count for tally in time_to_sign)),
        refusals=_refusals(studies, within),
        backlog=[
            Tally(str(part.label), count, {"part": part.value})
            for part, count in Worklist([clinic]).counts().items()
        ],
        needs_action=needing_action().count(),
    )


def _edges(period: Period, today: date) -> list[date]:
    """The first day of each interval, and the day after the last."""
    start, step, count = {
        Period.DAYS: (today, relativedelta(days=1), 30),
        Period.WEEKS: (today + relativedelta(weekday=MO(-1)), relativedelta(weeks=1), 12),
        Period.MONTHS: (today.replace(day=1), relativedelta(months=1), 12),
    }[period]
    return [start + step * steps for steps in range(1 - count, 2)]


def _received(start: date, stop: date) -> dict[str, object]:
    return {"received_from": start, "received_until": stop - timedelta(1)}


def _by_day(studies: QuerySet[Study]) -> dict[date, Counter[str]]:
    conditions = {tier: Q(tier="" if tier == "none" else tier) for tier in TIERS} | {
        f"from_{low}": Q(minutes_to_sign__gte=low, minutes_to_sign__lt=high)
        for low, high, _label in SIGNING_BANDS
    }
    counts = {name: Count("received_on", filter=holds) for name, holds in conditions.items()}
    rows = studies.values_list("received_on").annotate(**counts).order_by()
    return {day: Counter(dict(zip(counts, found, strict=True))) for day, *found in rows}


def _tiers(counts: Counter[str], within: dict[str, object]) -> list[Tally]:
    return [Tally(str(TIERS[tier]), counts[tier], within | {"tier": tier}) for tier in TIERS]


def _interval(days: dict[date, Counter[str]], start: date, stop: date) -> Interval:
    counts = sum((days[day] for day in days if start <= day < stop), Counter[str]())
    return Interval(start, stop - timedelta(1), _tiers(counts, _received(start, stop)))


def _median(studies: QuerySet[Study], signed: int) -> int | None:
    """Of an even number, the lower of the middle two."""
    minutes = studies.exclude(minutes_to_sign=None).order_by("minutes_to_sign")
    middle = max(signed - 1, 0) // 2
    return next(iter(minutes.values_list("minutes_to_sign", flat=True)[middle : middle + 1]), None)


def _refusals(studies: QuerySet[Study], within: dict[str, object]) -> list[Tally]:
    refused = studies.filter(status__in=[Status.NOT_ASSESSED, Status.FAILED])
    counts = refused.values_list("reason").annotate(count=Count("*")).order_by("-count", "reason")
    return [
        Tally(str(SHORT_REASONS.get(reason, reason)), count, within | {"reason": reason})
        for reason, count in counts
    ]
