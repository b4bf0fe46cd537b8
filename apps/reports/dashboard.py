"""A clinic's figures for a period. Each count carries the filters that list its studies."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

from dateutil.relativedelta import MO, relativedelta
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Clinic
from apps.inference.wording import SHORT_REASONS
from apps.studies.models import Tier
from apps.studies.services import current_studies
from apps.studies.worklist import Worklist, needing_action

from .tallies import BY_BAND, REFUSED, SIGNING_BANDS, by_day, summed

TIERS = {
    "HIGH": Tier.HIGH.label,
    "none": _("No tier"),
    "MEDIUM": Tier.MEDIUM.label,
    "LOW": Tier.LOW.label,
}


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
    median_minutes_to_sign: int | None  # In the last 30 days, whatever the period
    refusals: list[Tally]
    backlog: list[Tally]  # Now, whatever the period. Its filters are the worklist's.
    needs_action: int


def dashboard(clinic: Clinic, period: Period) -> Dashboard:
    edges = _edges(period, clinic.today())
    within = _received(edges[0], edges[-1])
    days = by_day(edges[0])
    totals = summed(days.values())
    month = _edges(Period.DAYS, clinic.today())[0]
    signed = summed(days[day] for day in days if day >= month)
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
        median_minutes_to_sign=_median(month, sum(signed[band] for band in BY_BAND)),
        refusals=_refusals(totals, within),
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


def _tiers(counts: Counter[str], within: dict[str, object]) -> list[Tally]:
    return [Tally(str(TIERS[tier]), counts[tier], within | {"tier": tier}) for tier in TIERS]


def _interval(days: dict[date, Counter[str]], start: date, stop: date) -> Interval:
    counts = summed(days[day] for day in days if start <= day < stop)
    return Interval(start, stop - timedelta(1), _tiers(counts, _received(start, stop)))


def _median(since: date, signed: int) -> int | None:
    """Of an even number, the lower of the middle two."""
    studies = current_studies().filter(received_on__gte=since)
    minutes = studies.exclude(minutes_to_sign=None).order_by("minutes_to_sign")
    middle = max(signed - 1, 0) // 2
    return next(iter(minutes.values_list("minutes_to_sign", flat=True)[middle : middle + 1]), None)


def _refusals(totals: Counter[str], within: dict[str, object]) -> list[Tally]:
    counts = [
        (name.removeprefix(REFUSED), n) for name, n in totals.most_common() if REFUSED in name
    ]
    return [
        Tally(str(SHORT_REASONS.get(reason, reason)), count, within | {"reason": reason})
        for reason, count in counts
    ]
