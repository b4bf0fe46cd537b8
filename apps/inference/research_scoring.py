"""The chore that gives assessed films their research findings, whenever no film is waiting."""

import logging
from datetime import timedelta
from functools import lru_cache

from django.db.models import Exists, OuterRef
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts.models import Clinic
from apps.accounts.services import working_in
from apps.studies import readers
from apps.studies.models import OVERRIDDEN, QUEUED, Film, Status

from . import registry, research
from .engine.backbone import Backbone, open_backbone
from .engine.bundle import Bundle
from .models import Analysis, InstalledModel, ResearchResult
from .outages import is_outage

logger = logging.getLogger(__name__)
LOOKS_BACK = timedelta(days=1)
MOST_IN_A_TURN = 100  # Of each clinic


def score_recent() -> None:
    for clinic in Clinic.objects.filter(shows_research=True, status=Clinic.Status.ACTIVE):
        if (model := research.research_model()) is None:
            return
        with working_in(clinic):
            for analysis in _unscored(model):
                with scopes_disabled():
                    if Film.objects.filter(QUEUED).exists():
                        return
                _score(analysis, model)


def _unscored(model: InstalledModel) -> list[Analysis]:
    """Only those that passed the gate, since this model has none."""
    scored = ResearchResult.objects.filter(analysis=OuterRef("pk"), model=model)
    recent = Analysis.objects.filter(created_at__gt=timezone.now() - LOOKS_BACK)
    passed = recent.filter(status=Status.ASSESSED).exclude(reason=OVERRIDDEN)
    return list(passed.exclude(Exists(scored))[:MOST_IN_A_TURN])


@lru_cache(maxsize=1)
def _warm(model: InstalledModel) -> tuple[Bundle, Backbone]:
    bundle = registry.stored_bundle(model)
    return bundle, open_backbone(bundle.backbone, bundle.preprocessing, bundle.architecture)


def _score(analysis: Analysis, model: InstalledModel) -> None:
    """From the analysis's picture: it is already put right, and no decoder crashes on it."""
    bundle, backbone = _warm(model)
    assert bundle.findings
    outcome = {}
    try:
        with analysis.image.open("rb") as file:
            pixels = bundle.preprocessing.apply(readers.read_pixels(file.read())).pixels
        findings = bundle.findings.read(backbone.feature_maps(pixels).mean(axis=(1, 2)))
        outcome = {"verdict": findings.verdict, "scores": findings.shown}
    except Exception as error:
        if is_outage(error):
            raise
        logger.exception("%s gets no research findings", analysis)
    ResearchResult.objects.get_or_create(
        clinic_id=analysis.clinic_id, analysis=analysis, model=model, defaults=outcome
    )
