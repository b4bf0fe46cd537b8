"""Runs a model over examples, and keeps a little of each result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image
from tqdm import tqdm

from apps.inference.engine.assessment import Estimate, Reason
from apps.inference.engine.assessor import Assessor
from apps.inference.engine.gate import Sight
from apps.inference.engine.population import Population
from apps.inference.engine.processor import on_all_cores
from apps.inference.engine.tiers import Preset, Tier

from ..datasets import Example
from ..metrics import ratio


@dataclass(frozen=True)
class Reading:
    """A refused film is scored all the same, so that the gate can't hide the head's mistakes."""

    example: Example
    refusal: Reason | None
    corrections: tuple[Sight, ...]
    unchecked: Estimate | None  # None only if the bundle has no head for the patient

    @property
    def estimate(self) -> Estimate:
        assert self.unchecked
        return self.unchecked

    @property
    def tier(self) -> Tier | None:
        """The tier that a clinic would see."""
        return self.unchecked.tier if self.unchecked and not self.refusal else None

    def scored_by(self, population: Population) -> bool:
        return self.example.scorable and self.example.population is population


def read_all(assessor: Assessor, examples: Sequence[Example], preset: Preset) -> list[Reading]:
    readings = on_all_cores(lambda e: read(assessor, e, e.load(), preset), examples)
    return list(tqdm(readings, "Scoring", len(examples), unit="film"))


def read(assessor: Assessor, example: Example, film: Image.Image, preset: Preset) -> Reading:
    look = assessor.look(film)
    has_head = example.population in assessor.bundle.heads
    estimate = assessor.estimate(look, example.population, preset) if has_head else None
    return Reading(example, look.refusal, look.corrections, estimate)


def share(outcomes: Iterable[bool]) -> dict[str, Any]:
    results = list(outcomes)
    return {"count": sum(results), "of": len(results), "share": ratio(sum(results), len(results))}
