"""Measures a bundle on labelled films. The figures are plain data, as `evaluate --json` prints."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from apps.inference.engine.assessor import Assessor
from apps.inference.engine.tiers import Preset

from ..datasets import Example
from .accuracy import Wanted, head_figures
from .coverage import gate_figures, low_figures
from .readings import Reading, read_all
from .robustness import robustness_figures

__all__ = ["Evaluation", "Wanted", "evaluate"]


@dataclass(frozen=True)
class Evaluation:
    readings: list[Reading]
    figures: dict[str, Any]


def evaluate(
    assessor: Assessor,
    examples: Sequence[Example],
    preset: Preset = Preset.SCREENING,
    wanted: Wanted | None = None,
) -> Evaluation:
    readings = read_all(assessor, examples, preset)
    heads = {
        population: head_figures(scored, wanted or Wanted())
        for population in assessor.bundle.heads
        if (scored := [r for r in readings if r.scored_by(population)])
    }
    gate_maker = (assessor.gatekeeper or assessor).bundle
    figures = {
        "images": len(examples),
        "preset": preset,
        "runtime": assessor.backbone.runtime,
        "heads": heads,
        "called_low": low_figures(readings),
        "gate": gate_figures(readings, gate_maker.training.get("unseen_kinds", ())),
        "robustness": robustness_figures(assessor, readings, preset),
    }
    return Evaluation(readings, _for_json(figures))


def _for_json(value: Any) -> Any:
    """Rounded, with null for what can't be measured."""
    if isinstance(value, dict):
        return {str(key): _for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(item) for item in value]
    if isinstance(value, float | np.floating):
        return round(float(value), 5) if math.isfinite(value) else None
    return value
