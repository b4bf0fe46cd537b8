"""LungCV's four independent scores, and its two ways of giving no answer. For research only."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from .heads import sigmoid

PRESENT_FROM = 0.5


class Finding(StrEnum):
    COVID = "covid"
    NORMAL = "normal"
    PNEUMONIA = "pneumonia"
    TB = "tb"


class Verdict(StrEnum):
    CLASSIFIED = "classified"
    UNCERTAIN = "uncertain"  # No score reaches a half.
    UNRECOGNISED = "unrecognised"  # The film is unlike those that the model was trained on.


@dataclass(frozen=True)
class Findings:
    scores: Mapping[Finding, float]
    verdict: Verdict

    @property
    def shown(self) -> dict[Finding, float]:
        """An unrecognised film is not classified. Only measuring looks at its scores."""
        return {} if self.verdict is Verdict.UNRECOGNISED else dict(self.scores)


@dataclass(frozen=True)
class FindingsHead:
    """A row for each finding, in their order."""

    weights: NDArray[np.float32]
    bias: NDArray[np.float32]
    centroids: NDArray[np.float32]
    farthest: float  # How far from the nearest centroid a film is still recognised

    def distance(self, features: NDArray[np.float32]) -> float:
        return float(np.linalg.norm(self.centroids - features, axis=1).min())

    def read(self, features: NDArray[np.float32]) -> Findings:
        scores = sigmoid(self.weights @ features + self.bias)
        if self.distance(features) > self.farthest:
            verdict = Verdict.UNRECOGNISED
        else:
            verdict = Verdict.CLASSIFIED if scores.max() >= PRESENT_FROM else Verdict.UNCERTAIN
        return Findings(dict(zip(Finding, scores.tolist(), strict=True)), verdict)
