"""What a recipe hands back: its bundle, and what its paper compares that bundle with."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from apps.inference.engine.bundle import Bundle, in_half_precision
from apps.inference.engine.population import Population
from apps.inference.engine.preprocessing import Preprocessing

from .. import fitting, metrics
from ..datasets import Example
from ..datasets.splits import train_and_calibration
from ..features import FrozenFeatures
from ..pretrained import NoWeights, imagenet_weights
from .job import Job

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Comparator:
    """A model that is measured on the test split beside the bundle, and not kept."""

    name: str
    population: Population
    scores: Callable[[Sequence[Example]], metrics.Scores]
    cut: float = 0.5


@dataclass(frozen=True)
class Trained:
    bundle: Bundle
    comparators: Sequence[Comparator] = ()


def comparator_figures(
    comparators: Sequence[Comparator], examples: Sequence[Example]
) -> dict[str, dict[str, Any]]:
    figures: dict[str, dict[str, Any]] = {}
    for other in comparators:
        if films := [e for e in examples if e.scorable and e.population is other.population]:
            figures.setdefault(other.population, {})[other.name] = metrics.summary(
                fitting.truth_of(films), other.scores(films), other.cut, [e.patient for e in films]
            )
    return figures


def experiment(title: str, rows: Mapping[str, Mapping[str, Any] | None]) -> dict[str, Any]:
    """A table for the model card, of `metrics.summary` by name. None marks a row as not run."""
    return {"title": title, "rows": dict(rows)}


def children_or_adults(examples: Sequence[Example]) -> tuple[Population, fitting.HeadData]:
    """For the papers that have one head, and trained it on children."""
    found = fitting.data_for_heads(*train_and_calibration(examples, top_up=False))
    population = Population.CHILD if Population.CHILD in found else Population.ADULT
    return population, found[population]


def frozen(name: str, preprocessing: Preprocessing, job: Job) -> FrozenFeatures:
    weights = in_half_precision(imagenet_weights(name, job.pretrained))
    return FrozenFeatures(name, weights, preprocessing, job.cache)


def those_to_be_had(
    names: Mapping[str, str], preprocessing: Preprocessing, job: Job
) -> Iterator[tuple[str, FrozenFeatures]]:
    """`names` gives timm's name for each of the paper's."""
    for title, name in names.items():
        try:
            yield title, frozen(name, preprocessing, job)
        except NoWeights as error:
            logger.warning("%s is marked as not run. %s", title, error)
