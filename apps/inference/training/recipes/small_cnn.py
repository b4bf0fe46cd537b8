"""Devarapalli et al.'s three-layer network at 150 px, and the four that they compare it with."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.model_selection import train_test_split

from apps.inference.engine.bundle import Architecture, Bundle
from apps.inference.engine.networks import SmallCnn, dense_head
from apps.inference.engine.preprocessing import Preprocessing

from .. import fitting, loop, metrics
from ..datasets import Example
from ..features import Extractor, FrozenFeatures
from ..loader import Loader
from ..shots import plain, varied
from ..variations import Variation
from .experiments import Comparator, Trained, children_or_adults, experiment, those_to_be_had
from .job import Job

PREPROCESSING = Preprocessing(
    crop_borders=False, stretch_contrast=False, size=150, mean=(0, 0, 0), std=(1, 1, 1)
)
# The paper's shear of 20% is 11.3 degrees.
VARIATION = Variation(rotation=20, shear=11.3, zoom=0.2, shift=(0.2, 0.2))
EPOCHS = 20
COPIES = 2  # Of each film, for the frozen networks
SMALL_CNN = "Small CNN"
COMPARED = {
    "VGG16": "vgg16.tv_in1k",
    "MobileNetV2": "mobilenetv2_100.ra_in1k",
    "InceptionV3": "inception_v3.tv_in1k",
    "ResNet50": "resnet50.a1_in1k",
}


def make_bundle(examples: Sequence[Example], job: Job) -> Trained:
    population, data = children_or_adults(examples)
    # By film and not by patient, as in the paper.
    train, validation = train_test_split(
        data.train, test_size=0.2, stratify=fitting.truth_of(data.train), random_state=job.seed
    )
    truth, validation_truth = fitting.truth_of(train), fitting.truth_of(validation)
    epochs = job.epochs or EPOCHS
    fit = partial(loop.fit, settings=loop.Settings(), epochs=epochs, seed=job.seed)

    unvaried = Loader.of_films(validation, validation_truth, PREPROCESSING)
    small = fit(
        SmallCnn(PREPROCESSING.size),
        Loader.of_films(train, truth, PREPROCESSING, VARIATION),
        unvaried,
        checkpoint=job.checkpoint("small-cnn", train, epochs),
    )
    curves = {SMALL_CNN: small.curves}
    rows: dict = dict.fromkeys([SMALL_CNN, *COMPARED])
    rows[SMALL_CNN] = metrics.summary(validation_truth, small.scores(unvaried))
    comparators = []
    for title, features in those_to_be_had(COMPARED, PREPROCESSING, job):
        copies = [features([varied(e, VARIATION, n) for e in train]) for n in range(COPIES)]
        held_back = _unvaried(features, validation)
        head = fit(dense_head(copies[0].shape[1]), Loader.of_features(copies, truth), held_back)
        curves[title] = head.curves
        rows[title] = metrics.summary(validation_truth, head.scores(held_back))
        comparators.append(Comparator(title, population, partial(_scores, head, features)))

    weights = small.weights()
    extractor = Extractor(weights, PREPROCESSING, Architecture.SMALL_CNN)
    unseen = fitting.CalibrationFilms(data.calibration, extractor, "Calibration")
    # The network's one map has the logit as its mean, so the head only applies the sigmoid.
    heads = {population: unseen.head(fitting.sigmoid_head(np.ones((1, 1)), np.zeros(1)))}
    title = "The paper's protocol: a random fifth of the training films, which also stops training"
    record = job.record(
        train,
        unseen.examples,
        epochs=epochs,
        curves=curves,
        experiments=[experiment(title, rows)],
    )
    bundle = Bundle(
        "small-cnn",
        PREPROCESSING,
        weights,
        heads,
        None,
        record,
        architecture=Architecture.SMALL_CNN,
    )
    return Trained(bundle, comparators)


def _unvaried(features: FrozenFeatures, films: Sequence[Example]) -> Loader:
    return Loader.of_features([features(plain(films))], fitting.truth_of(films))


def _scores(
    head: loop.Fitted, features: FrozenFeatures, films: Sequence[Example]
) -> metrics.Scores:
    return head.scores(_unvaried(features, films))
