"""How well a model tells COVID, TB and the rest, on the films that are labelled for each."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from apps.inference.engine.findings import Finding, Findings, Verdict

from .. import metrics
from ..datasets import Example
from .readings import Reading, share


def has_finding(example: Example, finding: Finding) -> bool | None:
    """None where the data doesn't say."""
    if not example.frontal_chest or example.backbone_only:
        return None
    if finding is not Finding.NORMAL:
        return getattr(example, finding)
    if example.pneumonia or example.abnormal or example.covid or example.tb:
        return False
    return True if example.pneumonia is False or example.abnormal is False else None


def findings_figures(readings: Sequence[Reading]) -> dict[str, Any]:
    """Unrecognised films are scored here too, so that the rule can't hide the scores' mistakes."""
    films = [r for r in readings if r.example.frontal_chest and r.unchecked]
    figures: dict[str, Any] = {
        "by_pneumonia_score": {
            finding: _separation(films, finding, lambda reading, _: reading.estimate.score)
            for finding in (Finding.COVID, Finding.TB)
        }
    }
    if read := [findings for r in films if (findings := r.estimate.findings)]:
        figures["by_own_score"] = {f: _separation(films, f, _own_score) for f in Finding}
        figures |= verdict_figures(read)
    return figures


def verdict_figures(read: Sequence[Findings]) -> dict[str, Any]:
    return {
        verdict: share(findings.verdict is verdict for findings in read)
        for verdict in (Verdict.UNCERTAIN, Verdict.UNRECOGNISED)
    }


def _own_score(reading: Reading, finding: Finding) -> float:
    assert reading.estimate.findings
    return reading.estimate.findings.scores[finding]


def _separation(
    readings: Sequence[Reading], finding: Finding, score: Callable[[Reading, Finding], float]
) -> dict[str, Any] | None:
    """None without films of both kinds. Where sources are pooled, each is also measured alone."""

    def measured(some: Sequence[Reading]) -> dict[str, Any] | None:
        truth = np.array([has_finding(r.example, finding) for r in some], bool)
        if not metrics.has_both_classes(truth):
            return None
        scores = np.array([score(reading, finding) for reading in some])
        return metrics.summary(truth, scores, patients=[r.example.patient for r in some])

    labelled = [r for r in readings if has_finding(r.example, finding) is not None]
    sources = sorted({reading.example.source for reading in labelled})
    alone = {
        source: figures
        for source in sources
        if len(sources) > 1
        and (figures := measured([r for r in labelled if r.example.source == source]))
    }
    pooled = measured(labelled)
    return pooled and pooled | {"sources": sources, "by_source": alone}
