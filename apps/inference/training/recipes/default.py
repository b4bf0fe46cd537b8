"""The shipped model: the paper's stages on a fine-tuned backbone, with a gate."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from apps.inference.engine.bundle import Bundle, in_half_precision
from apps.inference.engine.heads import CalibratedSvm, Head
from apps.inference.engine.preprocessing import Preprocessing

from .. import fitting, metrics
from ..datasets import Example
from ..datasets.splits import train_and_calibration
from ..features import Extractor, Shot
from ..finetuning import finetune
from ..gate_fitting import fit_gate
from ..lessons import Lessons
from ..pretrained import densenet_weights
from .job import Job

PREPROCESSING = Preprocessing(crop_borders=True, stretch_contrast=True)
EPOCHS = 4
# Kept from training, so that the test split measures the gate on things it has never seen.
UNSEEN_KINDS = ("ultrasound", "xray_dental")
SVM_SHOTS = 5000  # Smaller data is made up to about this many with augmented copies.
POINTING_WEIGHT = 0.2  # Five points of the heat map's aim are worth one of AUROC.


def make_bundle(examples: Sequence[Example], job: Job) -> Bundle:
    examples = [example for example in examples if example.kind not in UNSEEN_KINDS]
    train, calibration = train_and_calibration(examples, top_up=True)
    populations = fitting.data_for_heads(train, calibration)
    epochs = job.epochs or EPOCHS
    lessons = Lessons(train, epochs * len(train), job.seed)
    start = densenet_weights(job.pretrained)
    checkpoint = _checkpoint(train, epochs, job)
    weights = in_half_precision(finetune(start, PREPROCESSING, lessons, checkpoint))

    extractor = Extractor(weights, PREPROCESSING)
    heads, chosen = {}, {}
    for population, data in populations.items():
        heads[population], chosen[population] = _fit_head(data, extractor, population, job.seed)
    gate = fit_gate(train, calibration, extractor, job.seed)
    record = job.record(
        train, calibration, epochs=epochs, svm_c=chosen, unseen_kinds=UNSEEN_KINDS if gate else ()
    )
    return Bundle("default", PREPROCESSING, weights, heads, gate, record)


def _checkpoint(train: Sequence[Example], epochs: int, job: Job) -> Path:
    """Named for the run, so that one with other data or settings starts afresh."""
    labels = [(e.path.name, e.patient, e.pneumonia, e.frontal_chest, e.boxes) for e in train]
    return job.checkpoint(
        hashlib.sha256(repr((labels, epochs, job.seed)).encode()).hexdigest()[:12]
    )


def _fit_head(
    data: fitting.HeadData, extractor: Extractor, title: str, seed: int
) -> tuple[Head, float]:
    """The head, and the C that it was fitted with."""
    copies = int(np.clip(SVM_SHOTS // len(data.train), 1, 3))
    shots = [
        Shot(example, seed + index, augmented=index >= len(data.train))
        for index, example in enumerate(data.train * copies)
    ]
    features = extractor.features(shots, f"{title}, train")
    scaler = StandardScaler().fit(features)
    standard = scaler.transform(features, copy=False)
    truth = fitting.truth_of([shot.example for shot in shots])
    unseen = fitting.CalibrationFilms(data.calibration, extractor, f"{title}, calibration")

    def fit(c: float) -> CalibratedSvm:
        """The backbone knows the train films, so the sigmoid is fitted on the others."""
        svm = FrozenEstimator(fitting.linear_svm(c, seed).fit(standard, truth))
        everything = np.arange(len(unseen.truth))
        calibrated = CalibratedClassifierCV(svm, method="sigmoid", cv=[(everything, everything)])
        weights = metrics.equal_class_weights(unseen.truth)
        calibrated.fit(scaler.transform(unseen.features), unseen.truth, sample_weight=weights)
        return fitting.folded(scaler, calibrated)

    def merit(svm: CalibratedSvm) -> float:
        auroc = metrics.auroc(unseen.truth, svm.probability(unseen.features))
        return auroc + POINTING_WEIGHT * unseen.pointing(svm)

    svms = {c: fit(c) for c in tqdm(fitting.C_VALUES, "Choosing C")}
    best = max(svms, key=lambda c: merit(svms[c]))
    return unseen.head(svms[best]), best
