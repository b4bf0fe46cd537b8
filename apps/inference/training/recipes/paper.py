"""The PulmoScan AI paper's method: a frozen DenseNet-121, a linear SVM and five-fold Platt scaling.

The paper gives no C, so it is chosen on the calibration split.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from apps.inference.engine.bundle import Bundle, in_half_precision
from apps.inference.engine.heads import Head
from apps.inference.engine.population import Population
from apps.inference.engine.preprocessing import Preprocessing

from .. import fitting, metrics
from ..datasets import Example
from ..datasets.splits import train_and_calibration
from ..features import Extractor
from ..pretrained import densenet_weights
from ..shots import plain
from .experiments import Comparator, Trained
from .job import Job
from .paper_comparators import comparators

PREPROCESSING = Preprocessing(crop_borders=False, stretch_contrast=False)
C_VALUES = (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 1e-2)


def make_bundle(examples: Sequence[Example], job: Job) -> Trained:
    populations = fitting.data_for_heads(*train_and_calibration(examples, top_up=False))
    weights = in_half_precision(densenet_weights(job.pretrained))
    extractor = Extractor(weights, PREPROCESSING, cache=job.cache)
    heads, chosen, others = {}, {}, []
    for population, data in populations.items():
        heads[population], c, compared = _fit_head(population, data, extractor, job.seed)
        chosen[population] = {"c": c}
        others += compared
    record = job.record(
        [example for data in populations.values() for example in data.train],
        [example for data in populations.values() for example in data.calibration],
        svm=chosen,
    )
    bundle = Bundle("paper", PREPROCESSING, weights, heads, gate=None, training=record)
    return Trained(bundle, others)


def _fit_head(
    population: Population, data: fitting.HeadData, extractor: Extractor, seed: int
) -> tuple[Head, float, list[Comparator]]:
    unseen = fitting.CalibrationFilms(data.calibration, extractor, f"{population}, calibration")
    features = extractor.features(plain(data.train), f"{population}, train")
    truth = fitting.truth_of(data.train)
    scaler, calibrated = fit(features, truth, unseen.features, unseen.truth, seed)
    others = comparators(
        population,
        svm=lambda standard: calibrated.predict_proba(standard)[:, 1],
        train=(features, truth),  # Which `fit` has standardised
        calibration=(scaler.transform(unseen.features), unseen.truth),
        features_of=lambda films: scaler.transform(extractor.features(plain(films), "Comparators")),
        seed=seed,
    )
    return unseen.head(fitting.folded(scaler, calibrated)), calibrated.estimator.C, others


def fit(
    features: NDArray[np.float32],
    truth: metrics.Truth,
    unseen_features: NDArray[np.float32],
    unseen_truth: metrics.Truth,
    seed: int,
) -> tuple[StandardScaler, CalibratedClassifierCV]:
    """Standardises `features` in place, since they can be a good part of memory."""
    scaler = StandardScaler().fit(features)
    standard, unseen = scaler.transform(features, copy=False), scaler.transform(unseen_features)

    def unseen_auroc(c: float) -> float:
        svm = fitting.linear_svm(c, seed).fit(standard, truth)
        return metrics.auroc(unseen_truth, svm.decision_function(unseen))

    svm = fitting.linear_svm(max(tqdm(C_VALUES, "Choosing C"), key=unseen_auroc), seed)
    calibrated = CalibratedClassifierCV(svm, method="sigmoid", cv=fitting.FOLDS)
    return scaler, calibrated.fit(standard, truth)
