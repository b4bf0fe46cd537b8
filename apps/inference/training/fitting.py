"""What every recipe does once it has features: fold an SVM into a head, and set its cut-points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from apps.inference.engine.heads import CalibratedSvm, Head
from apps.inference.engine.heatmap import HeatMap, HeatScale
from apps.inference.engine.population import Population
from apps.inference.engine.preprocessing import Region
from apps.inference.engine.tiers import PAPER_CUT_POINTS, CutPoints, Preset

from . import metrics
from .datasets import DataError, Example
from .datasets.splits import evenly
from .features import Extractor
from .shots import Shot

FOLDS = 5
SCREENING_SENSITIVITY, SCREENING_CONFIDENCE = 0.95, 0.75
MOST_CALIBRATION_FILMS = 2000  # Of each class. Their feature maps are held in memory.


@dataclass(frozen=True)
class HeadData:
    train: list[Example]
    calibration: list[Example]


def data_for_heads(
    train: Sequence[Example], calibration: Sequence[Example]
) -> dict[Population, HeadData]:
    """For each population that has enough of both classes."""
    found = {}
    for population in Population:
        data = HeadData(
            *(
                [e for e in examples if e.scorable and e.population is population]
                for examples in (train, calibration)
            )
        )
        if _smaller_class(data.train) >= FOLDS and _smaller_class(data.calibration) >= 1:
            found[population] = data
    if not found:
        raise DataError(
            f"There are too few films. Training needs at least {FOLDS} with pneumonia and "
            f"{FOLDS} without, and some of each to calibrate on: about 10 patients of each in all."
        )
    return found


def truth_of(examples: Sequence[Example]) -> metrics.Truth:
    return np.array([bool(example.pneumonia) for example in examples], bool)


def of_each_class(examples: Sequence[Example], most: int) -> list[Example]:
    """At most that many of each, in their order."""
    kept = {
        example.path
        for wanted in (True, False)
        for example in evenly([e for e in examples if e.pneumonia is wanted], most)
    }
    return [example for example in examples if example.path in kept]


def linear_svm(c: float, seed: int) -> LinearSVC:
    return LinearSVC(C=c, class_weight="balanced", random_state=seed, max_iter=5000)


def without_scaler(
    scaler: StandardScaler, weights: NDArray, bias: NDArray
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """w·(f - m)/s + b, rewritten as w'·f + b'."""
    unscaled = weights / scaler.scale_
    return unscaled.astype(np.float32), (bias - unscaled @ scaler.mean_).astype(np.float32)


def folded(scaler: StandardScaler, calibrated: CalibratedClassifierCV) -> CalibratedSvm:
    folds = calibrated.calibrated_classifiers_
    weights, bias = without_scaler(
        scaler,
        np.concatenate([fold.estimator.coef_ for fold in folds]),
        np.concatenate([fold.estimator.intercept_ for fold in folds]),
    )
    return CalibratedSvm(
        weights,
        bias,
        platt_a=np.array([fold.calibrators[0].a_ for fold in folds], np.float32),
        platt_b=np.array([fold.calibrators[0].b_ for fold in folds], np.float32),
    )


def sigmoid_head(weights: NDArray, bias: NDArray) -> CalibratedSvm:
    """A linear layer and a sigmoid, with a row for each fold."""
    ones = np.ones(len(bias), np.float32)
    return CalibratedSvm(weights.astype(np.float32), bias.astype(np.float32), -ones, 0 * ones)


class CalibrationFilms:
    """Films that neither the backbone nor the SVM has seen, with their feature maps."""

    def __init__(self, examples: Sequence[Example], extractor: Extractor, title: str) -> None:
        self.examples = of_each_class(examples, MOST_CALIBRATION_FILMS)
        self.truth = truth_of(self.examples)
        self.maps: list[tuple[NDArray, Region]] = []
        features = []
        for maps, region in extractor.maps([Shot(example) for example in self.examples], title):
            features.append(maps.mean(axis=(1, 2)))
            self.maps.append((maps.astype(np.float16), region))
        self.features = np.array(features)

    def pointing(self, svm: CalibratedSvm) -> float:
        """How often the map's peak is inside a box. Zero if the data has no boxes."""
        hits = [
            example.inside_a_box(HeatMap(svm.activation_map(maps), region, HeatScale(0, 1)).peak())
            for example, (maps, region) in zip(self.examples, self.maps, strict=True)
            if example.boxes
        ]
        return float(np.mean(hits)) if hits else 0

    def head(self, svm: CalibratedSvm) -> Head:
        positives = svm.probability(self.features[self.truth])
        cut = metrics.cautious_cut(positives, SCREENING_SENSITIVITY, SCREENING_CONFIDENCE)
        low = min(math.floor(cut * 1000) / 1000, PAPER_CUT_POINTS.low)
        cut_points = {
            Preset.SCREENING: CutPoints(low, PAPER_CUT_POINTS.high),
            Preset.PAPER: PAPER_CUT_POINTS,
        }
        return Head(svm, cut_points, self._heat_scale(svm))

    def _heat_scale(self, svm: CalibratedSvm) -> HeatScale:
        """Colour starts above the typical other film's peak, and is full on a marked pneumonia."""
        peaks = np.array([svm.activation_map(maps).max() for maps, _ in self.maps])
        cold = float(np.median(peaks[~self.truth]))
        hot = float(np.percentile(peaks[self.truth], 75))
        return HeatScale(cold, max(hot, cold + float(peaks.std()), cold + 1e-6))


def _smaller_class(examples: Sequence[Example]) -> int:
    return int(np.bincount(truth_of(examples), minlength=2).min())
