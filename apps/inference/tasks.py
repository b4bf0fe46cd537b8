"""What a worker does with a film."""

import logging
import time
from dataclasses import astuple
from functools import lru_cache

from django.db import transaction

from apps.accounts.services import working_in
from apps.studies.models import OVERRIDDEN, Film, Status, unscored
from apps.studies.readers import UnusableFile

from . import drawings, queue, registry
from .cut_points import with_own_cut_points
from .engine.assessment import Assessment
from .engine.assessor import Assessor
from .engine.backbone import open_backbone
from .engine.tiers import Preset
from .models import Analysis, InstalledModel
from .outages import DATABASE_OUTAGES, is_from_storage, is_outage
from .scoring import assess_file
from .signals import analysis_finished

logger = logging.getLogger(__name__)
SECONDS_IN_A_TASK = 1
in_hand: list[Film] = []  # Another thread renews its lease.


def analyse_waiting() -> None:
    """The django-q task. It soon hands over to another, so that the workers can be stopped."""
    until = time.monotonic() + SECONDS_IN_A_TASK
    try:
        while analyse_next():
            if time.monotonic() > until:
                queue.ring()
                return
    except Exception as error:  # The sweep will ring again.
        logger.warning("Couldn't reach the queue: %r", error)


def analyse_next() -> bool:
    """False if there is nothing more to be done now."""
    film = queue.claim()
    if film is None:
        return False
    in_hand.append(film)
    try:
        with working_in(film.clinic):
            return _analyse_or_let_go(film)
    finally:
        in_hand.remove(film)


def _analyse_or_let_go(film: Film) -> bool:
    try:
        _analyse(film)
    except Exception as error:
        if is_outage(error):
            logger.warning("%s waits for the database or the storage: %r", film, error)
            queue.postpone(film, attempts=film.attempts - 1)  # It wasn't the film's fault.
            return False
        logger.exception("Couldn't analyse %s", film)
        if is_from_storage(error) and film.attempts < queue.MOST_ATTEMPTS:
            queue.postpone(film, attempts=film.attempts)  # An outage may just have ended.
            return True
        with transaction.atomic():
            queue.settle(film=film, outcome=unscored(Status.FAILED, queue.SERVER_ERROR))
    return True


@lru_cache(maxsize=3)
def warm(model: InstalledModel) -> Assessor:
    bundle = registry.stored_bundle(model)
    backbone = open_backbone(bundle.backbone, bundle.preprocessing, bundle.architecture)
    return Assessor(bundle, backbone, warm(model.gatekeeper) if model.gatekeeper else None)


def _analyse(film: Film) -> None:
    model = registry.model_for(film.clinic)
    assessor = warm(model)
    data = film.read()
    analysis = Analysis(
        clinic=film.clinic,
        film=film,
        film_sha256=film.sha256,
        model=model,
        runtime=assessor.backbone.runtime,
        age=film.age,
        status=Status.NOT_ASSESSED,
    )
    kept = False
    try:
        try:
            preset = Preset(film.clinic.tier_preset)
            found = assess_file(assessor, data, film.age, preset, ignore_gate=film.ignore_gate)
            _record(analysis, with_own_cut_points(found, film.clinic, model))
        except UnusableFile as refusal:
            analysis.reason = refusal.fault
        kept = _keep(analysis)
    except DATABASE_OUTAGES:
        kept = True  # The commit may have gone through.
        raise
    finally:
        if not kept:
            for picture in (analysis.image, analysis.preview):
                picture.delete(save=False)
    logger.info("%s is %s", film, analysis.status if kept else "no longer this worker's")


@transaction.atomic
def _keep(analysis: Analysis) -> bool:
    if settled := queue.settle(film=analysis.film, outcome=analysis.outcome):
        analysis.save()
        analysis_finished.send(Analysis, analysis=analysis)
    return settled


def _record(analysis: Analysis, assessment: Assessment) -> None:
    """Fills in the analysis, and stores its pictures."""
    film, estimate = assessment.film, assessment.estimate
    analysis.corrections = list(assessment.corrections)
    analysis.reason = assessment.reason or ""
    drawings.store_plain(analysis, film)
    if estimate is None:
        return
    heat = estimate.heat_map
    analysis.status, analysis.head = Status.ASSESSED, estimate.head
    analysis.reason = OVERRIDDEN if analysis.film.ignore_gate else ""
    analysis.tier, analysis.side = estimate.tier, estimate.side
    analysis.score, analysis.margin = estimate.score, estimate.margin
    analysis.low_cut, analysis.high_cut = astuple(estimate.cut_points)
    analysis.peak = heat.peak()
    analysis.activation = drawings.activation(film, heat)
