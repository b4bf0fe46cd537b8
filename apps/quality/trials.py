"""Runs a rehearsal over its studies, while no film is waiting. It changes no result."""

import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts.services import take_turn, working_in
from apps.inference import cut_points, tasks
from apps.inference.engine.population import population_for
from apps.inference.engine.tiers import Preset
from apps.inference.models import InstalledModel
from apps.inference.outages import is_outage
from apps.inference.results import Result, with_results
from apps.inference.scoring import assess_file
from apps.studies.models import OVERRIDDEN, Film, Status, Study, unscored
from apps.studies.readers import UnusableFile
from apps.studies.services import REJECTED, by_precedence

from . import rehearsals
from .models import Rehearsal, Trial
from .originals import read_if_whole

logger = logging.getLogger(__name__)
State = Rehearsal.State
LEASE = timedelta(minutes=2)
MOST_ATTEMPTS = 3
STUDIES_IN_A_BATCH, BATCHES_IN_A_TURN = 25, 40
SECONDS_BETWEEN_LOOKS = 0.5
NICENESS = 19


class Interrupted(Exception):
    """The rehearsal was ended, or is now another's, or the worker that began it has gone."""


class UnreadableFilm(Exception):
    """Its stored file is lost or damaged."""


class Run:
    """Scoring has a thread of the lowest priority, so that a film that arrives takes its core.

    The database is left to the caller's thread: one that is starved mustn't hold a lock.
    """

    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal, self.parent = rehearsal, os.getppid()
        self.idle = ThreadPoolExecutor(1, initializer=os.nice, initargs=(NICENESS,))

    def take_a_turn(self) -> None:
        """Only so many studies, so that a large clinic's rehearsal can't hold up a small one's."""
        with self.idle:
            for _ in range(BATCHES_IN_A_TURN):
                if not (studies := self._next_studies()):
                    self._hold(state=State.FINISHED)
                    break
                self._keep([self._trial(study) for study in studies])

    def _next_studies(self) -> list[Study]:
        rehearsal = self.rehearsal
        tried = Trial.objects.filter(rehearsal=rehearsal, study=OuterRef("pk"))
        studies = rehearsals.past_studies(rehearsal.taken_from).filter(
            ~Exists(tried), received_at__lte=rehearsal.reached
        )
        return list(with_results(studies).order_by("-received_at")[:STUDIES_IN_A_BATCH])

    def _trial(self, study: Study) -> Trial:
        rehearsal, films = self.rehearsal, study.films.all()
        trial = Trial(
            clinic=study.clinic, rehearsal=rehearsal, study=study, received_at=study.received_at
        )
        try:
            was, now = (
                by_precedence(Film(**self._outcome(film, model)) for film in films)[0]
                for model in (rehearsal.baseline, rehearsal.candidate)
            )
        except UnreadableFilm:
            trial.is_unreadable = True
            return trial
        trial.head = population_for(films[0].age) or ""
        trial.is_overridden = was.is_overridden or now.is_overridden
        trial.baseline_tier, trial.baseline_score = was.tier, was.score
        trial.candidate_tier, trial.candidate_score = now.tier, now.score
        return trial

    def _outcome(self, film: Film, model: InstalledModel) -> dict[str, Any]:
        if film.rejected_because:
            return unscored(Status.NOT_ASSESSED, REJECTED)
        stored = Result(film).analysis
        if stored and stored.model_id == model.hash:
            head, score, reason = stored.head, stored.score, stored.reason
        else:
            self._give_way()
            head, score, reason = self.idle.submit(_score, model, film, film.age).result()
        if score is None:
            return unscored(Status.NOT_ASSESSED, reason)
        cuts = cut_points.from_json(self.rehearsal.cut_points[model.hash])[head]
        reason = OVERRIDDEN if film.ignore_gate else ""
        return {
            "status": Status.ASSESSED,
            "reason": reason,
            "tier": cuts.tier(score),
            "score": score,
        }

    def _give_way(self) -> None:
        while True:
            if os.getppid() != self.parent:
                raise Interrupted
            if self.rehearsal.leased_until - timezone.now() < LEASE / 2:
                self._hold(attempts=0)
            if not rehearsals.films_are_waiting():
                return
            time.sleep(SECONDS_BETWEEN_LOOKS)

    def _keep(self, trials: list[Trial]) -> None:
        self._give_way()
        with transaction.atomic():
            take_turn(self.rehearsal.clinic)
            reached = trials[-1].received_at
            self._hold(done=F("done") + len(trials), reached=reached, attempts=0)
            studies = Study.objects.filter(pk__in=[trial.study_id for trial in trials])
            not_erased = set(studies.values_list("pk", flat=True))
            Trial.objects.bulk_create(trial for trial in trials if trial.study_id in not_erased)
        self.rehearsal.reached = reached

    def _hold(self, **changes: Any) -> None:
        if not _lease(self.rehearsal, **changes):
            raise Interrupted


def run_next() -> bool:
    """Gives a turn to the rehearsal that has waited longest. False if there is no more to do."""
    with scopes_disabled():
        waiting = rehearsals.unheld().select_related(
            "baseline__gatekeeper", "candidate__gatekeeper"
        )
        rehearsal = waiting.first()
    if rehearsal is None:
        return False
    with working_in(rehearsal.clinic):
        if rehearsal.attempts >= MOST_ATTEMPTS:  # It keeps failing, or killing its process.
            _lease(rehearsal, state=State.FAILED)
        elif _lease(rehearsal, attempts=F("attempts") + 1):
            try:
                Run(rehearsal).take_a_turn()
            except Interrupted:
                return False
            except Exception as error:
                if is_outage(error):  # No fault of the model's. It waits out a lease.
                    logger.warning("%s waits for the database or the storage: %r", rehearsal, error)
                    _lease(rehearsal, attempts=0)
                    return False
                logger.exception("Couldn't carry on with %s", rehearsal)
            _lease(rehearsal, timedelta())
    return True


def _lease(rehearsal: Rehearsal, length: timedelta = LEASE, **changes: Any) -> bool:
    """Takes, renews or ends it, unless someone else has changed the rehearsal."""
    unchanged = Rehearsal.objects.filter(
        pk=rehearsal.pk, state=State.RUNNING, leased_until=rehearsal.leased_until
    )
    rehearsal.leased_until = timezone.now() + length
    return bool(unchanged.update(leased_until=rehearsal.leased_until, **changes))


def _score(model: InstalledModel, film: Film, age: float | None) -> tuple[str, float | None, str]:
    """The head, the score, and the reason if there is none."""
    if (data := read_if_whole(film)) is None:
        raise UnreadableFilm
    assessor = tasks.warm(model)
    try:
        found = assess_file(assessor, data, age, Preset.SCREENING, ignore_gate=film.ignore_gate)
    except UnusableFile as refusal:
        return "", None, refusal.fault
    if found.estimate is None:
        return "", None, found.reason or ""
    return found.estimate.head, found.estimate.score, ""
