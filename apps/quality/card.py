"""A model's own test figures, in the shape of a clinic's, so that they can stand side by side."""

from functools import lru_cache

import numpy as np

from apps.inference import registry
from apps.inference.engine.tiers import CutPoints
from apps.inference.training import metrics

from .figures import Figures, estimate, measured

MEASURES = ("sensitivity", "specificity", "ppv", "npv")


def tested(model_hash: str, head: str) -> Figures | None:
    return registry.facts(model_hash).figures.get("test", {}).get("heads", {}).get(head)


def test_scores(test: Figures) -> tuple[metrics.Truth, metrics.Scores]:
    sick, others = test["scores"]["pneumonia"], test["scores"]["other"]
    return np.arange(len(sick + others)) < len(sick), np.array(sick + others) / 1000


@lru_cache(maxsize=32)
def overall(model_hash: str, head: str, cuts: CutPoints) -> Figures | None:
    """As the card prints them or, at a cut-point that it lacks, from its test films' scores."""
    if not (test := tested(model_hash, head)):
        return None
    truth, scores = test_scores(test)
    figures = measured(truth, scores, np.arange(len(truth)), cuts)
    if accuracy := figures["accuracy"]:
        accuracy["auroc"] = _printed(test, "auroc")
        for point in ("not_low", "high"):
            printed = test["operating_points"][point]
            if printed["cut"] == accuracy[point]["cut"]:
                accuracy[point] |= {name: _printed(printed, name) for name in MEASURES}
    return figures


def of_group(model_hash: str, head: str, cuts: CutPoints, by: str, name: str) -> Figures | None:
    """The card has no intervals for a group, and its shares hold only at its own LOW cut."""
    test = tested(model_hash, head)
    group = test and test["by"].get(by, {}).get(name)
    if not (test and group and group["auroc"] is not None):
        return None
    same_cut = test["cut_points"]["low"] == cuts.low
    return {
        "films": group["films"],
        "auroc": group["auroc"],
        "sensitivity": 1 - group["pneumonias_low"]["share"] if same_cut else None,
        "specificity": group["others_low"]["share"] if same_cut else None,
    }


def _printed(figures: Figures, name: str) -> Figures | None:
    value = figures[name]
    return None if value is None else estimate(value, figures["intervals"].get(name))
