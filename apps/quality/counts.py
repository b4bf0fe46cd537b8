"""Gives pages their figures: counted as they ask for a small clinic, and ahead for a large one."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts.models import Clinic
from apps.accounts.services import working_in
from apps.inference import cut_points, registry
from apps.studies.models import Study

from . import accuracy, cases, comparison, drift, thresholds
from .figures import Figures
from .models import Count, Rehearsal

logger = logging.getLogger(__name__)
MOST_COUNTED_LIVE = 1000  # Studies
# Between counts. It grows with the server, so that counting takes the same small share of a core.
LEAST_PAUSE, PAUSE_A_STUDY = timedelta(minutes=1), timedelta(milliseconds=5)
GRACE = timedelta(minutes=10)


@dataclass(frozen=True)
class Counted:
    figures: Figures | None  # None until they have been counted with today's settings
    at: datetime
    is_live: bool = False
    is_late: bool = False  # No worker has counted them again when it should have.


def accuracy_of(clinic: Clinic, question: accuracy.Question) -> Counted:
    name = str(question)
    return _counted(name, lambda: accuracy.answers(cases.load(), clinic, [question])[name])


def recent_scores(clinic: Clinic) -> Counted:
    name = f"recent {registry.model_for(clinic).hash}"
    return _counted(name, lambda: thresholds.recent(cases.load(), clinic))


def machines(clinic: Clinic) -> Counted:
    return _counted(f"machines {registry.model_for(clinic).hash}", lambda: drift.overview(clinic))


def comparison_of(rehearsal: Rehearsal) -> Counted:
    return _counted(str(rehearsal), lambda: comparison.compare(rehearsal))


def recount_due() -> None:
    with scopes_disabled():
        last = {count.clinic_id: count for count in Count.objects.defer("figures")}
    for clinic in Clinic.objects.filter(status=Clinic.Status.ACTIVE):
        with working_in(clinic):
            try:
                count = last.get(clinic.pk)
                if not count or count.due_at <= timezone.now() or count.basis != _basis(clinic):
                    recount(clinic)
            except Exception:  # The other clinics are still watched.
                logger.exception("Couldn't count the figures of %s", clinic.slug)


def recount(clinic: Clinic) -> None:
    began, basis = timezone.now(), _basis(clinic)
    drift.watch(clinic)
    figures = _every_figure(clinic) if _is_large() else {}
    with scopes_disabled():
        pause = max(LEAST_PAUSE, Study.objects.count() * PAUSE_A_STUDY)
    now = {"counted_at": began, "due_at": began + pause, "basis": basis, "figures": figures}
    Count.objects.update_or_create(clinic=clinic, defaults=now)


def _counted(name: str, count_now: Callable[[], Figures]) -> Counted:
    """`name` holds every setting that the figures depend on, so a change finds no old ones."""
    now = timezone.now()
    if not _is_large():
        return Counted(count_now(), now, is_live=True)
    if not (count := Count.objects.first()):
        return Counted(None, now)
    return Counted(count.figures.get(name), count.counted_at, is_late=now > count.due_at + GRACE)


def _is_large() -> bool:
    return bool(Study.objects.values_list("clinic")[MOST_COUNTED_LIVE : MOST_COUNTED_LIVE + 1])


def _basis(clinic: Clinic) -> str:
    """A change in it leaves a page with no figures, so they are counted again at once."""
    choice, rehearsal = thresholds.in_force(clinic), Rehearsal.objects.first()
    finished = rehearsal and rehearsal.state == Rehearsal.State.FINISHED and str(rehearsal.pk)
    return json.dumps([_is_large(), choice.model, cut_points.as_json(choice.cuts), finished or ""])


def _every_figure(clinic: Clinic) -> Figures:
    model, rows = registry.model_for(clinic).hash, cases.load()
    finished = Rehearsal.objects.filter(state=Rehearsal.State.FINISHED)
    return {
        **accuracy.answers(rows, clinic, accuracy.every_question(clinic)),
        **{str(rehearsal): comparison.compare(rehearsal) for rehearsal in finished},
        f"recent {model}": thresholds.recent(rows, clinic),
        f"machines {model}": drift.overview(clinic),
    }
