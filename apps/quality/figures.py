"""Scores measured against findings, as plain data that can be stored, drawn or sent."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.inference.engine.tiers import CutPoints
from apps.inference.training import metrics

Figures = dict[str, Any]
LEAST_OF_EACH = 20  # With fewer, a sensitivity's interval can be over 40 points wide.


def measured(
    truth: metrics.Truth, scores: metrics.Scores, patients: NDArray, cuts: CutPoints
) -> Figures:
    """`accuracy` is None until there are enough studies with and without pneumonia."""
    sick, others = int(truth.sum()), int((~truth).sum())
    lacking = [max(LEAST_OF_EACH - count, 0) for count in (sick, others)]
    return {
        "studies": len(truth),
        "pneumonias": sick,
        "more_pneumonias_needed": lacking[0],
        "more_others_needed": lacking[1],
        "accuracy": None if any(lacking) else _accuracy(truth, scores, patients, cuts),
    }


def estimate(value: float, interval: tuple[float, float] | None = None) -> Figures:
    low, high = map(float, interval) if interval else (None, None)
    return {"value": float(value), "low": low, "high": high}


def _accuracy(
    truth: metrics.Truth, scores: metrics.Scores, patients: NDArray, cuts: CutPoints
) -> Figures:
    patients = np.unique(patients, return_inverse=True)[1]
    said, seen, _ = metrics.reliability(truth, scores)
    bins = zip(said, seen, metrics.reliability_intervals(truth, scores), strict=True)
    area = metrics.auroc(truth, scores)
    return {
        "auroc": estimate(area, metrics.auroc_interval(truth, scores, patients)),
        "not_low": _at(cuts.low, truth, scores, patients),
        "high": _at(cuts.high, truth, scores, patients),
        "reliability": [{"score": float(x), **estimate(y, bounds)} for x, y, bounds in bins],
    }


def _at(cut: float, truth: metrics.Truth, scores: metrics.Scores, patients: NDArray) -> Figures:
    confusion, flagged = metrics.Confusion.at(cut, truth, scores), scores >= cut
    values, agrees = confusion.measures(), flagged == truth
    among = {"sensitivity": truth, "specificity": ~truth, "ppv": flagged, "npv": ~flagged}
    return {"cut": cut, "confusion": asdict(confusion)} | {
        name: estimate(values[name], metrics.share_interval(agrees[rows], patients[rows]))
        if rows.any()
        else None
        for name, rows in among.items()
    }
