"""Watches each X-ray machine's scores and refusals against its own past."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import Clinic, Membership
from apps.accounts.services import audit, require_clinician, take_turn
from apps.inference import registry
from apps.inference.engine.assessment import Reason
from apps.studies.models import Film, Machine

from . import shifts
from .figures import Figures
from .machines import machine_name
from .models import DriftNotice

Sign, Verdict = DriftNotice.Sign, DriftNotice.Verdict
NOT_THE_MACHINES_FAULT = (Reason.LATERAL, Reason.INFANT, Reason.NO_HEAD)
MOST_FILMS = 3000  # Enough to leave a past when laterals, retakes and children are set apart
LEAST_FILMS = shifts.LEAST_PAST + shifts.WINDOWS[0]
MONTH = timedelta(days=30)
BATCHES_DRAWN = 12
EVER = datetime.min.replace(tzinfo=UTC)


class Exposure(NamedTuple):
    at: datetime
    head: str  # Empty if it was refused
    score: float | None


def open_notices() -> QuerySet[DriftNotice]:
    return DriftNotice.objects.filter(closed_at=None).select_related("machine")


def closed_notices() -> QuerySet[DriftNotice]:
    """The last few."""
    return DriftNotice.objects.exclude(closed_at=None).select_related("machine").reverse()[:10]


def watch(clinic: Clinic) -> None:
    """Raises a notice for each machine that has shifted, and has none open."""
    for machine, exposures in _by_machine(clinic):
        notices = DriftNotice.objects.filter(machine=machine)
        closed = list(notices.exclude(closed_at=None))
        if notice := _shifted(exposures, closed):
            with transaction.atomic():
                take_turn(clinic)
                if notices.count() == len(closed):
                    notice.clinic, notice.machine = clinic, machine
                    notice.save()


@transaction.atomic
def close(*, notice: DriftNotice, verdict: str, by: Membership) -> None:
    require_clinician(by)
    take_turn(by.clinic)
    still_open = DriftNotice.objects.filter(pk=notice.pk, closed_at=None)
    if not still_open.update(closed_at=timezone.now(), verdict=verdict):
        raise ValidationError(_("Someone has already closed this notice."), "already_closed")
    name = notice.machine_name
    audit(by=by.user, action="drift_closed", subject=notice, machine=name, verdict=verdict)


def overview(clinic: Clinic) -> Figures:
    """Each machine's films in equal batches, oldest first."""
    machines = []
    for machine, exposures in _by_machine(clinic):
        closed = DriftNotice.objects.filter(machine=machine).exclude(closed_at=None)
        lacking = LEAST_FILMS - len(_believed(exposures, list(closed)))
        count = min(BATCHES_DRAWN, len(exposures) // shifts.WINDOWS[0])
        edges = np.linspace(0, len(exposures), count + 1, dtype=int)
        machines.append(
            {
                "id": machine and str(machine.pk),
                "name": machine_name(machine),
                "more_needed": max(lacking, 0),
                "all": _summary(exposures),
                "batches": [_summary(exposures[edges[n] : edges[n + 1]]) for n in range(count)],
            }
        )
    return {"machines": machines}


def _by_machine(clinic: Clinic) -> Iterator[tuple[Machine | None, list[Exposure]]]:
    """Each study's first try, as the clinic's model first judged it. Oldest first.

    So a patient's retakes count once, and rejecting or overriding a film doesn't hide it.
    """
    ours = registry.model_for(clinic).hash
    films = Film.objects.filter(is_prior=False, study__withdrawn_because="")
    rows = films.order_by("-received_at", "-analyses__created_at").values_list(
        *("study", "analyses__model", "analyses__reason"),
        *("received_at", "analyses__head", "analyses__score"),
    )
    for machine in [*sorted(Machine.objects.all(), key=machine_name), None]:
        # Asked to filter by model, SQLite reads every analysis and not just the newest films'.
        firsts = {
            study: Exposure(*exposure)
            for study, model, reason, *exposure in rows.filter(machine=machine)[:MOST_FILMS]
            if model == ours and reason not in NOT_THE_MACHINES_FAULT
        }
        if firsts:
            yield machine, sorted(firsts.values(), key=lambda exposure: exposure.at)


def _believed(exposures: list[Exposure], closed: Sequence[DriftNotice]) -> list[Exposure]:
    """Without the time of a fault, or anything before a change that was expected."""
    for notice in closed:
        assert notice.closed_at
        exposures = [
            e
            for e in exposures
            if e.at > notice.closed_at or (e.at < notice.since) == (notice.verdict == Verdict.FIXED)
        ]
    return exposures


def _shifted(exposures: list[Exposure], closed: Sequence[DriftNotice]) -> DriftNotice | None:
    exposures = _believed(exposures, closed)
    answered = max((notice.closed_at or EVER for notice in closed), default=EVER)
    series = {Sign.REFUSALS: [(e.at, float(e.score is None)) for e in exposures]} | {
        sign: [(e.at, e.score or 0) for e in exposures if e.head == sign]
        for sign in (Sign.ADULT, Sign.CHILD)
    }
    for sign, films in series.items():
        if len(films) < LEAST_FILMS:
            continue
        times, values = zip(*films, strict=True)
        test = shifts.REFUSALS if sign == Sign.REFUSALS else shifts.SCORES
        pace = len(films) * MONTH / max(times[-1] - times[0], timedelta(days=1))
        if shift := test.shift(np.array(values), sum(at > answered for at in times), pace):
            return DriftNotice(sign=sign, since=times[-shift.films], **vars(shift))
    return None


def _summary(exposures: Sequence[Exposure]) -> Figures:
    scores = [exposure.score for exposure in exposures if exposure.score is not None]
    quartiles = np.percentile(scores, [25, 50, 75]).tolist() if scores else [None] * 3
    return {
        "first": timezone.localdate(exposures[0].at).isoformat(),
        "last": timezone.localdate(exposures[-1].at).isoformat(),
        "studies": len(exposures),
        "refused": 1 - len(scores) / len(exposures),
        **dict(zip(("lower_quartile", "median", "upper_quartile"), quartiles, strict=True)),
    }
