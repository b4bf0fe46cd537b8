"""Checks that a study's stored films, results and signed PDFs are what they were."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from django.utils import timezone

from apps.inference import drawings, registry
from apps.inference.engine.assessment import Assessment, Estimate, Reason
from apps.inference.engine.assessor import Assessor
from apps.inference.engine.backbone import open_backbone
from apps.inference.engine.bundle import BundleError
from apps.inference.engine.tiers import CutPoints, Preset
from apps.inference.films import GATE_REFUSALS
from apps.inference.models import Analysis, InstalledModel
from apps.inference.results import Result
from apps.inference.scoring import assess_file
from apps.reports.models import Signed
from apps.studies.models import Film, Status, Study
from apps.studies.readers import UnusableFile
from apps.studies.services import by_precedence

from .originals import read_if_whole

EXACT_RUNTIMES = ("openvino-float32", "pytorch-cpu-float32")


@dataclass(frozen=True)
class Rounding:
    """How far a result may be from the same one in float32."""

    score: float
    heat: float  # In any cell of the activation map, or in their mean, the margin
    gate: float  # In the gate's chance of a frontal chest


# docs/quality.md has the largest gaps that were measured.
FINE, COARSE = Rounding(0.001, 0.01, 0.001), Rounding(0.03, 0.15, 0.02)


@dataclass(frozen=True)
class Check:
    subject: str
    stands: bool
    detail: str


def verify(study: Study) -> Iterator[Check]:
    films = list(study.films.prefetch_related("analyses"))
    for film in films:
        yield from _film(film)
    agrees = bool(films) and study.outcome == by_precedence(films)[0].outcome
    yield Check(str(study), agrees, f"its result {'is' if agrees else 'is not'} that of its films")
    for report in study.reports.all():
        for signed in (report, *report.addenda.all()):
            yield _pdf(signed)


def _film(film: Film) -> Iterator[Check]:
    if (data := read_if_whole(film)) is None:
        yield Check(str(film), False, "its file is lost, or is not the one that arrived")
        return
    yield Check(str(film), True, f"the file is the one that arrived, SHA-256 {film.sha256}")
    latest = Result(film).analysis
    if film.status in (Status.QUEUED, Status.FAILED):
        yield Check(str(film), True, f"it is {film.status}, so it has no result to check")
    elif not film.rejected_because and not (latest and latest.outcome == film.outcome):
        yield Check(str(film), False, "its result is not that of its latest analysis")
    for analysis in film.analyses.all():
        when = timezone.localtime(analysis.created_at)
        subject = f"analysis of {when:%Y-%m-%d %H:%M} by model {analysis.model}"
        try:
            yield Check(subject, *_again(analysis, data))
        except BundleError as error:
            yield Check(subject, False, str(error))


def _again(analysis: Analysis, data: bytes) -> tuple[bool, str]:
    if analysis.film_sha256 != analysis.film.sha256:
        return False, "it was made from another file"
    runtimes = {analysis.runtime, _assessor(analysis.model).backbone.runtime}
    rounding = FINE if runtimes.issubset(EXACT_RUNTIMES) else COARSE
    # A refusal for age can come after an override, and comes whatever the gate says.
    ignore_gate = analysis.is_overridden or analysis.reason in (Reason.INFANT, Reason.NO_HEAD)
    answers = []
    for nudge in (0, -rounding.gate, rounding.gate):  # Rounding can tip a film at the gate.
        assessor = _nudged(_assessor(analysis.model), nudge)
        try:
            found = assess_file(
                assessor, data, analysis.age, Preset.SCREENING, ignore_gate=ignore_gate
            )
        except UnusableFile as refusal:
            return analysis.reason == refusal.fault, f"{_said(analysis)}, and now {refusal.fault}"
        answers.append(_compared(analysis, found, rounding))
        if answers[-1][0]:
            return answers[-1]
    return answers[0]


def _compared(analysis: Analysis, found: Assessment, rounding: Rounding) -> tuple[bool, str]:
    if found.estimate is None:
        reasons = {analysis.reason, found.reason}
        # Of two near equal reasons for a refusal, rounding can choose either.
        same = analysis.score is None and (len(reasons) == 1 or reasons.issubset(GATE_REFUSALS))
        return same, f"{_said(analysis)}, and now {found.reason}"
    said = f"{_said(analysis)}, and now {found.estimate.score:.4f}"
    if fault := _fault(analysis, found.estimate, rounding):
        return False, f"{said}: {fault}"
    return True, f"{said}, within rounding of {rounding.score}"


def _fault(analysis: Analysis, estimate: Estimate, rounding: Rounding) -> str:
    if analysis.score is None or abs(analysis.score - estimate.score) > rounding.score:
        return "the score differs"
    if analysis.margin is None or abs(analysis.margin - estimate.margin) > rounding.heat:
        return "the margin differs"
    heat_map = drawings.heat_map_of(analysis)
    if np.abs(heat_map.cells - estimate.heat_map.cells).max() > rounding.heat:
        return "the heat map differs"
    # The rest follows exactly from what was stored, whichever way a new score was rounded.
    cuts = CutPoints(analysis.low_cut or 0, analysis.high_cut or 0)
    stored = replace(estimate, score=analysis.score, cut_points=cuts, heat_map=heat_map)
    if (analysis.head, analysis.tier, analysis.side) != (stored.head, stored.tier, stored.side):
        return "the head, tier or side doesn't follow from the rest"
    return ""


def _said(analysis: Analysis) -> str:
    score = analysis.score
    return f"was {analysis.reason}" if score is None else f"was {analysis.tier} {score:.4f}"


@lru_cache(maxsize=3)
def _assessor(model: InstalledModel) -> Assessor:
    """In float32, which every processor has, so that only the stored result was rounded."""
    bundle = registry.stored_bundle(model)
    backbone = open_backbone(
        bundle.backbone, bundle.preprocessing, bundle.architecture, float32=True
    )
    return Assessor(bundle, backbone, _assessor(model.gatekeeper) if model.gatekeeper else None)


def _nudged(assessor: Assessor, by: float) -> Assessor:
    bundle, keeper = assessor.bundle, assessor.gatekeeper
    gate = bundle.gate and replace(bundle.gate, threshold=bundle.gate.threshold + by)
    return Assessor(replace(bundle, gate=gate), assessor.backbone, keeper and _nudged(keeper, by))


def _pdf(signed: Signed) -> Check:
    try:
        with signed.pdf.open() as file:
            same = hashlib.sha256(file.read()).hexdigest() == signed.pdf_sha256
    except FileNotFoundError:
        same = False
    return Check(str(signed), same, f"its PDF is {'as signed' if same else 'lost or changed'}")
