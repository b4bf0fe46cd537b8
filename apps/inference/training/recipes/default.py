"""The shipped model: the paper's stages on a fine-tuned backbone, with a gate."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
from numpy.typing import NDArray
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
from ..features import Extractor
from ..finetuning import finetune
from ..gate_fitting import fit_gate
from ..lessons import Lessons
from ..pretrained import densenet_weights
from ..shots import Shot
from .experiments import Trained
from .job import Job

PREPROCESSING = Preprocessing(crop_borders=True, stretch_contrast=True)
EPOCHS = 4
# Kept from training, so that the test split measures the gate on things it has never seen.
UNSEEN_KINDS = ("ultrasound", "xray_dental")
SVM_SHOTS = 5000  # Smaller data is made up to about this many with augmented copies.
MOST_SVM_FILMS = 10_000  # Of each class. The solver holds each feature in 16 bytes.
POINTING_WEIGHT = 0.2  # Five points of the heat map's aim are worth one of AUROC.
# The SVM can read the 1,024 features, or only the three mixtures of them that answered these tasks
# in fine-tuning. With a few hundred pneumonias, three inputs overfit less and keep the map's aim.
SUMMARY_TASKS = ("adult", "child", "abnormal")


@dataclass(frozen=True)
class Setting:
    summarised: bool
    c: float


# Simplest first. The first that is nearly the best wins, since small differences are noise.
SETTINGS = [
    *(Setting(True, c) for c in (1e-4, 3e-4, 1e-3, 3e-3, 1e-2)),
    *(Setting(False, c) for c in (1e-6, 1e-5, 1e-4, 1e-3)),
]
AS_GOOD_AS_BEST = 0.002


def make_bundle(examples: Sequence[Example], job: Job) -> Trained:
    examples = [example for example in examples if example.kind not in UNSEEN_KINDS]
    train, calibration = train_and_calibration(examples, top_up=True)
    populations = fitting.data_for_heads(train, calibration)
    epochs = job.epochs or EPOCHS
    lessons = Lessons(train, epochs * len(train), job.seed)
    start = densenet_weights(job.pretrained)
    checkpoint = job.checkpoint("default", train, epochs)
    tuned = finetune(start, PREPROCESSING, lessons, checkpoint)
    weights = in_half_precision(tuned.backbone)
    summary = np.array([tuned.task_weights[task] for task in SUMMARY_TASKS])

    extractor = Extractor(weights, PREPROCESSING)
    heads, chosen = {}, {}
    for population, data in populations.items():
        heads[population], setting = _fit_head(data, extractor, summary, population, job.seed)
        chosen[population] = asdict(setting)
    gate = fit_gate(train, calibration, extractor, job.seed)
    record = job.record(
        train, calibration, epochs=epochs, svm=chosen, unseen_kinds=UNSEEN_KINDS if gate else ()
    )
    return Trained(Bundle("default", PREPROCESSING, weights, heads, gate, record))


def _fit_head(
    data: fitting.HeadData, extractor: Extractor, summary: NDArray, title: str, seed: int
) -> tuple[Head, Setting]:
    films = fitting.of_each_class(data.train, MOST_SVM_FILMS)
    copies = int(np.clip(SVM_SHOTS // len(films), 1, 3))
    shots = [
        Shot(example, seed + index, augmented=index >= len(films))
        for index, example in enumerate(films * copies)
    ]
    features = extractor.features(shots, f"{title}, train")
    truth = fitting.truth_of([shot.example for shot in shots])
    unseen = fitting.CalibrationFilms(data.calibration, extractor, f"{title}, calibration")

    def fit(setting: Setting) -> CalibratedSvm:
        if not setting.summarised:
            return _fit_svm(features, truth, unseen.features, unseen.truth, setting.c, seed)
        inputs, unseen_inputs = features @ summary.T, unseen.features @ summary.T
        svm = _fit_svm(inputs, truth, unseen_inputs, unseen.truth, setting.c, seed)
        return replace(svm, weights=svm.weights @ summary)

    def merit(svm: CalibratedSvm) -> float:
        auroc = metrics.auroc(unseen.truth, svm.probability(unseen.features))
        return auroc + POINTING_WEIGHT * unseen.pointing(svm)

    svms = {setting: fit(setting) for setting in tqdm(SETTINGS, "Choosing the SVM")}
    merits = {setting: merit(svm) for setting, svm in svms.items()}
    chosen = next(s for s in SETTINGS if merits[s] >= max(merits.values()) - AS_GOOD_AS_BEST)
    return unseen.head(svms[chosen]), chosen


def _fit_svm(
    inputs: NDArray,
    truth: metrics.Truth,
    unseen_inputs: NDArray,
    unseen_truth: metrics.Truth,
    c: float,
    seed: int,
) -> CalibratedSvm:
    """The backbone knows the train films, so the sigmoid is fitted on the others."""
    scaler = StandardScaler().fit(inputs)
    svm = FrozenEstimator(fitting.linear_svm(c, seed).fit(scaler.transform(inputs), truth))
    everything = np.arange(len(unseen_truth))
    calibrated = CalibratedClassifierCV(svm, method="sigmoid", cv=[(everything, everything)])
    weights = metrics.equal_class_weights(unseen_truth)
    with warnings.catch_warnings():  # That the weights reach only the sigmoid, as is meant
        warnings.filterwarnings("ignore", "Since FrozenEstimator")
        calibrated.fit(scaler.transform(unseen_inputs), unseen_truth, sample_weight=weights)
    return fitting.folded(scaler, calibrated)
