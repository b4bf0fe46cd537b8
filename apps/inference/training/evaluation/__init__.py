"""Measures a bundle on labelled films. The figures are plain data, as `evaluate --json` prints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from apps.inference.engine.assessor import Assessor
from apps.inference.engine.tiers import Preset

from ..datasets import Example
from ..metrics import for_json
from .accuracy import Wanted, head_figures
from .coverage import gate_figures, low_figures
from .findings import findings_figures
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
        "findings": findings_figures(readings),
        "gate": gate_figures(readings, gate_maker.training.get("unseen_kinds", ())),
        "robustness": robustness_figures(assessor, readings, preset),
    }
    return Evaluation(readings, for_json(figures))
