"""What a worker does with a film."""

import logging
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
from .scoring import assess_file
from .signals import analysis_finished

logger = logging.getLogger(__name__)


def analyse_next() -> None:
    film = queue.claim()
    if film is None:
        return
    with working_in(film.clinic):
        try:
            _analyse(film)
        except Exception:
            logger.exception("Couldn't analyse %s", film)
            with transaction.atomic():
                queue.settle(film=film, outcome=unscored(Status.FAILED, queue.SERVER_ERROR))


@lru_cache(maxsize=3)
def warm(model: InstalledModel) -> Assessor:
    bundle = registry.stored_bundle(model)
    backbone = open_backbone(bundle.backbone, bundle.preprocessing)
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
    finally:
        if not kept:
            for picture in (analysis.image, analysis.preview):
                picture.delete(save=False)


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
