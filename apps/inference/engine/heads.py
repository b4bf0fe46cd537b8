"""A calibrated linear SVM, with its standardisation folded into its weights."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .heatmap import HeatScale
from .tiers import CutPoints, Preset


def sigmoid(logits: NDArray) -> NDArray[np.float64]:
    """In a form that can't overflow."""
    return np.exp(-np.logaddexp(0, -logits.astype(np.float64)))


@dataclass(frozen=True)
class CalibratedSvm:
    """One row for each fold. Probability, margin and map are each the mean over the folds.

    With A = -1 and B = 0 it is a network's sigmoid output, and the margin is its logit.
    """

    weights: NDArray[np.float32]  # folds × features
    bias: NDArray[np.float32]
    platt_a: NDArray[np.float32]
    platt_b: NDArray[np.float32]

    def margins(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        return features.astype(np.float64) @ self.weights.T + self.bias

    def probability(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        """Platt's 1 / (1 + exp(A·d + B))."""
        return sigmoid(-(self.platt_a * self.margins(features) + self.platt_b)).mean(axis=-1)

    def activation_map(self, feature_maps: NDArray[np.float32]) -> NDArray[np.float32]:
        """The SVM applied to each cell. It keeps the bias, so its mean is the margin."""
        return np.einsum("k,kij->ij", self.weights.mean(axis=0), feature_maps) + self.bias.mean()


@dataclass(frozen=True)
class Head:
    svm: CalibratedSvm
    cut_points: Mapping[Preset, CutPoints]
    heat_scale: HeatScale
