"""Hillary and Ekambaram's three frozen networks under one sigmoid, with their experiments.

They tuned on their test films. That is repeated here on films drawn from the training split.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold
from torch import nn
from tqdm import tqdm

from apps.inference.engine.bundle import Architecture, Bundle
from apps.inference.engine.networks import FUSED
from apps.inference.engine.preprocessing import Preprocessing

from .. import fitting, loop, metrics
from ..datasets import Example
from ..features import Extractor
from ..loader import Loader, Rows
from ..shots import plain, varied
from ..variations import Variation
from .experiments import (
    Comparator,
    Trained,
    children_or_adults,
    experiment,
    frozen,
    those_to_be_had,
)
from .fusion_search import search
from .job import Job

PREPROCESSING = Preprocessing(crop_borders=False, stretch_contrast=False)
# By whether the film shows pneumonia. Normal films are the fewer, and get more copies.
VARIATIONS = {
    True: Variation(rotation=15),
    False: Variation(rotation=15, shear=20, zoom=0.2, shift=(0.1, 0), brightness=(0.2, 0.9)),
}
COPIES = {True: 1, False: 4}
PAPER_SETTINGS = loop.Settings(rate=2e-4, betas=(0.9, 0.99))
EPOCHS = 50
FOLDS = 10
MOST_CALIBRATION_FILMS = 300  # Of each class. A film's maps take almost half a megabyte.
BACKBONES = {
    "VGG16": "vgg16.tv_in1k",
    "VGG19": "vgg19.tv_in1k",
    "InceptionV3": "inception_v3.tv_in1k",
    "Xception": "legacy_xception.tf_in1k",
    "MobileNetV2": "mobilenetv2_100.ra_in1k",
    "DenseNet-201": "densenet201.tv_in1k",
    "ResNet50": "resnet50.a1_in1k",
}


class Protocol:
    """The paper's splits, by film: a balanced test, and ten folds of the rest.

    The first rows are the films as they are. A copy is trained on only where its film is.
    """

    def __init__(self, films: Sequence[Example], epochs: int, seed: int) -> None:
        self.epochs, self.seed = epochs, seed
        truth = fitting.truth_of(films)
        copies = [(row, n) for row, sick in enumerate(truth) for n in range(COPIES[sick])]
        self.shots = plain(films) + [varied(films[r], VARIATIONS[truth[r]], n) for r, n in copies]
        self.film_of = np.array([*range(len(films)), *(row for row, _ in copies)])
        self.truth = truth[self.film_of]

        rng = np.random.default_rng(seed)
        classes = [np.flatnonzero(truth), np.flatnonzero(~truth)]
        fewer = min(map(len, classes))
        tested = max(1, fewer // 10)
        self.test = np.concatenate([rng.choice(rows, tested, replace=False) for rows in classes])
        rest = np.setdiff1d(np.arange(len(films)), self.test)
        folds = StratifiedKFold(min(FOLDS, fewer - tested), shuffle=True, random_state=seed)
        self.folds: list[tuple[Rows, Rows]] = [
            (np.flatnonzero(np.isin(self.film_of, rest[train])), rest[validation])
            for train, validation in folds.split(rest, truth[rest])
        ]

    def fit(self, features: NDArray, settings: loop.Settings, fold: int = 0) -> loop.Fitted:
        train, validation = (self._loader(features, rows) for rows in self.folds[fold])
        head = nn.Linear(features.shape[1], 1)
        return loop.fit(
            head, train, validation, settings, epochs=self.epochs, seed=self.seed, watch="accuracy"
        )

    def measure(self, head: loop.Fitted, features: NDArray, rows: Rows) -> dict[str, Any]:
        return metrics.summary(self.truth[rows], head.scores(self._loader(features, rows)))

    def trial(self, features: NDArray, settings: loop.Settings) -> dict[str, Any]:
        return self.measure(self.fit(features, settings), features, self.test)

    def _loader(self, features: NDArray, rows: Rows) -> Loader:
        return Loader.of_features([features], self.truth).only(rows)


def make_bundle(examples: Sequence[Example], job: Job) -> Trained:
    population, data = children_or_adults(examples)
    networks = [frozen(name, PREPROCESSING, job) for name in FUSED]
    protocol = Protocol(data.train, job.epochs or EPOCHS, job.seed)
    ranking = _ranking(protocol, job)
    fused = np.hstack([features(protocol.shots) for features in networks])

    found, steps = search(lambda settings: protocol.trial(fused, settings))
    tuned = protocol.fit(fused, found)
    numbers = tqdm(range(len(protocol.folds)), "Cross-validating")
    folds = [protocol.fit(fused, PAPER_SETTINGS, number) for number in numbers]
    layers = [fold.weights() for fold in folds]
    head = fitting.sigmoid_head(
        *(np.concatenate([w[k] for w in layers]) for k in ("weight", "bias"))
    )
    outcome = {
        "Keras's default settings": steps["optimiser"]["Adam"],
        "The search's best settings, tuned on this test": protocol.measure(
            tuned, fused, protocol.test
        ),
        "The paper's settings, mean of the folds (this bundle)": metrics.summary(
            protocol.truth[protocol.test], head.probability(fused[protocol.test])
        ),
    }

    def tuned_scores(films: Sequence[Example]) -> metrics.Scores:
        features = np.hstack([network(plain(films)) for network in networks])
        return tuned.scores(Loader.of_features([features], fitting.truth_of(films)))

    weights = {f"{net.name}/{key}": w for net in networks for key, w in net.weights.items()}
    unseen = fitting.CalibrationFilms(
        fitting.of_each_class(data.calibration, MOST_CALIBRATION_FILMS),
        Extractor(weights, PREPROCESSING, Architecture.FUSION),
        "Calibration",
    )
    record = job.record(
        [film for row, film in enumerate(data.train) if row not in protocol.test],
        unseen.examples,
        epochs=protocol.epochs,
        settings=asdict(PAPER_SETTINGS),
        search_found=asdict(found),
        curves={"Fold 1": folds[0].curves, "The search's best": tuned.curves},
        experiments=[
            experiment("Each backbone alone, best first, on the tuning test", ranking),
            *(experiment(f"Search on the tuning test: {s}", rows) for s, rows in steps.items()),
            experiment("The fused features on the tuning test", outcome),
            _cross_validation(protocol, folds, fused),
        ],
    )
    heads = {population: unseen.head(head)}
    bundle = Bundle(
        "fusion", PREPROCESSING, weights, heads, None, record, architecture=Architecture.FUSION
    )
    return Trained(bundle, [Comparator("The search's best settings", population, tuned_scores)])


def _ranking(protocol: Protocol, job: Job) -> Mapping[str, Any]:
    rows = {
        title: protocol.trial(features(protocol.shots), loop.Settings())
        for title, features in those_to_be_had(BACKBONES, PREPROCESSING, job)
    }
    ranked = sorted(rows, key=lambda title: (rows[title]["accuracy"], rows[title]["auroc"]))
    return {title: rows.get(title) for title in (*reversed(ranked), *BACKBONES)}


def _cross_validation(
    protocol: Protocol, folds: Sequence[loop.Fitted], fused: NDArray
) -> dict[str, Any]:
    rows = {
        f"Fold {number}": protocol.measure(fold, fused, held)
        for number, (fold, (_, held)) in enumerate(zip(folds, protocol.folds, strict=True), 1)
    }
    mean = np.mean([row["accuracy"] for row in rows.values()])
    return experiment(f"Cross-validation with the paper's settings: mean accuracy {mean:.2%}", rows)
