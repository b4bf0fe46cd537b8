"""How well one head tells pneumonia from the rest, and where it points."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.inference.engine.heatmap import Side
from apps.inference.engine.tiers import Tier

from .. import metrics
from ..datasets import Example
from ..fitting import truth_of
from .readings import Reading, share

AGE_BANDS = {"under 6": 6, "6 to 17": 18, "18 to 39": 40, "40 to 64": 65, "65 and over": np.inf}
GROUPINGS: dict[str, Callable[[Example], str]] = {
    "view": lambda example: example.view,
    "sex": lambda example: example.sex,
    "age": lambda example: _age_band(example.age),
    "source": lambda example: example.source,
}


@dataclass(frozen=True)
class Wanted:
    sensitivity: float = 0.95
    precision: float = 0.5


def truth_and_scores(readings: Sequence[Reading]) -> tuple[metrics.Truth, metrics.Scores]:
    scores = np.array([reading.estimate.score for reading in readings])
    return truth_of([reading.example for reading in readings]), scores


def head_figures(readings: Sequence[Reading], wanted: Wanted) -> dict[str, Any]:
    truth, scores = truth_and_scores(readings)
    cuts = readings[0].estimate.cut_points
    patients = [reading.example.patient for reading in readings]

    def with_intervals(measure: Callable[[NDArray, NDArray], dict[str, float]]) -> dict[str, Any]:
        bounds = metrics.intervals(lambda rows: measure(truth[rows], scores[rows]), patients)
        return {**measure(truth, scores), "intervals": bounds}

    def operating_point(cut: float) -> dict[str, Any]:
        return {
            "cut": cut,
            "confusion": asdict(metrics.Confusion.at(cut, truth, scores)),
            **with_intervals(lambda *data: metrics.Confusion.at(cut, *data).measures()),
        }

    return {
        **_group_figures(readings),
        **with_intervals(_without_a_cut),
        "patients": len(set(patients)),
        "cut_points": asdict(cuts),
        "operating_points": {
            "not_low": operating_point(cuts.low),
            "half": operating_point(0.5),
            "high": operating_point(cuts.high),
        },
        "cut_for_sensitivity": {
            "wanted": wanted.sensitivity,
            "cut": metrics.cut_for_sensitivity(wanted.sensitivity, truth, scores),
        },
        "cut_for_precision": {
            "wanted": wanted.precision,
            "cut": metrics.cut_for_precision(wanted.precision, truth, scores),
        },
        "heat_map": _heat_map_figures([r for r in readings if r.example.boxes]),
        "by": {name: _grouped(readings, key) for name, key in GROUPINGS.items()},
        # In thousandths, so that what a tier meant can be counted for any cut-points.
        "scores": {
            "pneumonia": sorted((scores[truth] * 1000).astype(int).tolist()),
            "other": sorted((scores[~truth] * 1000).astype(int).tolist()),
        },
    }


def _without_a_cut(truth: metrics.Truth, scores: metrics.Scores) -> dict[str, float]:
    return {
        "auroc": metrics.auroc(truth, scores),
        "pr_auc": metrics.pr_auc(truth, scores),
        "calibration_error": metrics.calibration_error(truth, scores),
    }


def _group_figures(readings: Sequence[Reading]) -> dict[str, Any]:
    """Each share errs against the model: a refusal neither saves a pneumonia nor clears a film."""
    sick = [r for r in readings if r.example.pneumonia]
    others = [r for r in readings if not r.example.pneumonia]
    return {
        "films": len(readings),
        "pneumonias": len(sick),
        "auroc": metrics.auroc(*truth_and_scores(readings)),
        "pneumonias_low": share(r.estimate.tier is Tier.LOW for r in sick),
        "others_low": share(r.tier is Tier.LOW for r in others),
        "normals_low": share(r.tier is Tier.LOW for r in others if r.example.abnormal is False),
    }


def _grouped(readings: Sequence[Reading], key: Callable[[Example], str]) -> dict[str, Any]:
    groups = defaultdict(list)
    for reading in sorted(readings, key=lambda r: r.example.age or 0):
        if name := key(reading.example):
            groups[name].append(reading)
    return {name: _group_figures(group) for name, group in groups.items()}


def _age_band(age: float | None) -> str:
    return "" if age is None else next(band for band, limit in AGE_BANDS.items() if age < limit)


def _heat_map_figures(readings: Sequence[Reading]) -> dict[str, Any]:
    sides = [(r.estimate.side, side_of_boxes(r.example)) for r in readings]
    given = [(said, true) for said, true in sides if said is not Side.UNAVAILABLE]
    return {
        "peak_in_box": share(r.example.inside_a_box(r.estimate.heat_map.peak()) for r in readings),
        "side_given": share(said is not Side.UNAVAILABLE for said, _ in sides),
        "side_agrees": share(said is true for said, true in given),
        "side_opposite": share({said, true} == {Side.LEFT, Side.RIGHT} for said, true in given),
    }


def side_of_boxes(example: Example) -> Side:
    sides = {Side.RIGHT if box.point(0.5, 0.5)[0] < 0.5 else Side.LEFT for box in example.boxes}
    return sides.pop() if len(sides) == 1 else Side.BILATERAL
