"""LungCV: CLAHE, a frozen DenseNet-121, four independent sigmoids and a distance to centroids."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from apps.inference.engine.bundle import Bundle, in_half_precision
from apps.inference.engine.findings import PRESENT_FROM, Finding, FindingsHead
from apps.inference.engine.preprocessing import Preprocessing

from .. import fitting, loop, metrics
from ..datasets import DataError, Example
from ..datasets.splits import evenly, one_patient_in, train_and_calibration
from ..evaluation.findings import has_finding, verdict_figures
from ..features import Extractor
from ..loader import Loader
from ..pretrained import densenet_weights
from ..shots import plain
from .experiments import Trained
from .job import Job

PREPROCESSING = Preprocessing(crop_borders=False, stretch_contrast=False, clahe=True)
MOST_OF_A_CLASS = 3000
EPOCHS = 50
RECOGNISED_PERCENT = 95
# A film with several is filed under the first. The rest count as absent, as the source has it.
PRECEDENCE = (Finding.COVID, Finding.TB, Finding.PNEUMONIA, Finding.NORMAL)


def make_bundle(examples: Sequence[Example], job: Job) -> Trained:
    pool, calibration = train_and_calibration(examples, top_up=False)
    populations = fitting.data_for_heads(pool, calibration)
    train, validation, held_back = _parts(pool)
    weights = in_half_precision(densenet_weights(job.pretrained))
    extractor = Extractor(weights, PREPROCESSING, cache=job.cache)
    features = extractor.features(plain(train), "Train")
    answers = _answers(train)
    members = [np.flatnonzero(answers[:, column]) for column in range(len(Finding))]
    balanced = np.concatenate([np.resize(rows, max(map(len, members))) for rows in members])
    epochs = job.epochs or EPOCHS
    fitted = loop.fit(
        nn.Sequential(nn.Dropout(0.3), nn.Linear(features.shape[1], answers.shape[1])),
        Loader.of_features([features], answers).only(balanced),
        Loader.of_features(
            [extractor.features(plain(validation), "Validation")], _answers(validation)
        ),
        loop.Settings(),
        epochs=epochs,
        seed=job.seed,
    )
    rows, bias = fitted.weights().values()
    centroids = np.array([features[films].mean(axis=0) for films in members])
    findings = FindingsHead(rows[:-1], bias[:-1], centroids, farthest=np.inf)
    farthest = np.percentile(list(map(findings.distance, features)), RECOGNISED_PERCENT)
    findings = replace(findings, farthest=float(farthest))

    pneumonia = fitting.sigmoid_head(rows[-1:], bias[-1:])
    heads = {
        population: fitting.CalibrationFilms(data.calibration, extractor, population).head(
            pneumonia
        )
        for population, data in populations.items()
    }
    record = job.record(
        train,
        [example for data in populations.values() for example in data.calibration],
        epochs=epochs,
        curves={"LungCV": fitted.curves},
        held_back=_figures(findings, extractor.features(plain(held_back), "Held back"), held_back),
    )
    return Trained(Bundle("lungcv", PREPROCESSING, weights, heads, None, record, findings=findings))


def class_of(example: Example) -> Finding | None:
    return next((finding for finding in PRECEDENCE if has_finding(example, finding)), None)


def _parts(pool: Sequence[Example]) -> tuple[list[Example], list[Example], list[Example]]:
    """Train, validation and held back: about 70%, 15% and 15% of each class's patients."""
    classes = [evenly([e for e in pool if class_of(e) is f], MOST_OF_A_CLASS) for f in Finding]
    held: set[str] = set()
    stopping: set[str] = set()
    for films in classes:
        held |= one_patient_in(7, films)
    for films in classes:
        stopping |= one_patient_in(6, [e for e in films if e.patient not in held])
    apart = held | stopping
    every = [example for films in classes for example in films]
    parts = (
        [e for e in every if e.patient not in apart],
        [e for e in every if e.patient in stopping],
        [e for e in every if e.patient in held],
    )
    if short := [f for f in Finding if any(f not in map(class_of, part) for part in parts)]:
        raise DataError(
            f"There are too few films of: {', '.join(short)}. This recipe needs about 10 patients "
            "each with COVID, with TB, with pneumonia and with a normal film. A labels.csv gives "
            "the first two in the columns covid and tb."
        )
    return parts


def _answers(examples: Sequence[Example]) -> NDArray[np.float32]:
    """The four classes, and a fifth output that sets the tier.

    The pneumonia class is taught that COVID and TB are not pneumonia, so it would call those films
    LOW. The fifth learns from the pneumonia label alone, which they don't have.
    """
    classes = [[class_of(e) is finding for finding in Finding] for e in examples]
    tiering = [False if class_of(e) is Finding.NORMAL else e.pneumonia for e in examples]
    return np.column_stack([classes, np.array(tiering, np.float32)]).astype(np.float32)


def _figures(head: FindingsHead, features: NDArray, examples: Sequence[Example]) -> dict[str, Any]:
    read = [head.read(row) for row in features]
    scores = np.array([list(findings.scores.values()) for findings in read])
    truth = _answers(examples)[:, :-1].astype(bool)
    highest = np.eye(len(Finding))[scores.argmax(axis=1)]

    def by_finding(said: NDArray) -> dict[str, Any]:
        each = {
            finding: metrics.summary(truth[:, column], said[:, column], PRESENT_FROM)
            for column, finding in enumerate(Finding)
        }
        return {"macro_f1": np.mean([row["f1"] for row in each.values()]), "findings": each}

    by_argmax = by_finding(highest)
    for row in by_argmax["findings"].values():
        del row["auroc"]  # It would be that of a yes or no.
    return metrics.for_json(
        {
            "films": len(examples),
            "argmax": by_argmax | {"accuracy": highest[truth].mean()},
            "half": by_finding(scores),
            **verdict_figures(read),
        }
    )
