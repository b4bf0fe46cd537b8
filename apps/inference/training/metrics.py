"""Measures scores against known answers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn import metrics

Truth = NDArray[np.bool_]
Scores = NDArray[np.float64]
BINS = 10
RESAMPLES = 1000


@dataclass(frozen=True)
class Confusion:
    tp: int
    fn: int
    fp: int
    tn: int

    @classmethod
    def at(cls, cut: float, truth: Truth, scores: Scores) -> "Confusion":
        tn, fp, fn, tp = np.bincount(2 * truth + (scores >= cut), minlength=4).tolist()
        return cls(tp, fn, fp, tn)

    def measures(self) -> dict[str, float]:
        """NaN where a measure has no denominator."""
        tp, fn, fp, tn = self.tp, self.fn, self.fp, self.tn
        sensitivity, specificity = ratio(tp, tp + fn), ratio(tn, tn + fp)

        def ppv_at(prevalence: float) -> float:
            found = sensitivity * prevalence
            return ratio(found, found + (1 - specificity) * (1 - prevalence))

        return {
            "accuracy": ratio(tp + tn, tp + fn + fp + tn),
            "sensitivity": sensitivity,
            "specificity": specificity,
            "ppv": ratio(tp, tp + fp),
            "npv": ratio(tn, tn + fn),
            "f1": ratio(2 * tp, 2 * tp + fp + fn),
            "balanced_accuracy": (sensitivity + specificity) / 2,
            "mcc": ratio(
                tp * tn - fp * fn, math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
            ),
            "lr_positive": ratio(sensitivity, 1 - specificity),
            "lr_negative": ratio(1 - sensitivity, specificity),
            **{f"ppv_at_{percent}_percent": ppv_at(percent / 100) for percent in (1, 5, 10)},
        }


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def has_both_classes(truth: Truth) -> bool:
    return bool(truth.any() and not truth.all())


def auroc(truth: Truth, scores: Scores) -> float:
    return float(metrics.roc_auc_score(truth, scores)) if has_both_classes(truth) else math.nan


def pr_auc(truth: Truth, scores: Scores) -> float:
    """As average precision, which unlike the trapezoid rule doesn't flatter."""
    return float(metrics.average_precision_score(truth, scores)) if truth.any() else math.nan


def equal_class_weights(truth: Truth) -> NDArray[np.float64]:
    """They sum to the number of films."""
    return len(truth) / 2 / np.where(truth, truth.sum(), (~truth).sum())


def reliability(truth: Truth, scores: Scores) -> tuple[Scores, Scores, Scores]:
    """Each used bin's mean score, rate of pneumonia and weight, with classes weighted equally."""
    weights = equal_class_weights(truth) / len(truth)
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    total, said, seen = np.array([np.bincount(bins, weights * x, BINS) for x in (1, scores, truth)])
    used = total > 0
    return said[used] / total[used], seen[used] / total[used], total[used]


def calibration_error(truth: Truth, scores: Scores) -> float:
    if not has_both_classes(truth):
        return math.nan
    said, seen, weight = reliability(truth, scores)
    return float(weight @ np.abs(said - seen))


def cut_for_sensitivity(wanted: float, truth: Truth, scores: Scores) -> float | None:
    """The highest cut that reaches it."""
    positives = np.sort(scores[truth])[::-1]
    needed = max(1, math.ceil(round(wanted * len(positives), 9)))
    return float(positives[needed - 1]) if len(positives) else None


def cut_for_precision(wanted: float, truth: Truth, scores: Scores) -> float | None:
    """The lowest cut that reaches it, if any does."""
    if not truth.any():
        return None
    precision, _, cuts = metrics.precision_recall_curve(truth, scores)
    reached = cuts[precision[:-1] >= wanted]
    return float(reached.min()) if len(reached) else None


def cautious_cut(positives: Scores, sensitivity: float, confidence: float) -> float:
    """The highest cut that gives `sensitivity` on new films with this confidence.

    It is an order statistic, so it assumes nothing of the scores' distribution. With too few
    positives to be that sure, it is half the lowest of them.
    """
    allowed = stats.binom.cdf(np.arange(len(positives)), len(positives), 1 - sensitivity)
    missed = np.flatnonzero(allowed <= 1 - confidence)
    return float(np.sort(positives)[missed[-1]] if len(missed) else positives.min() / 2)


def intervals(
    measure: Callable[[NDArray[np.intp]], Mapping[str, float]], patients: Sequence[str]
) -> dict[str, tuple[float, float]]:
    """The 95% interval of everything that `measure` gives for a choice of rows.

    Whole patients are resampled, since one patient's films are not independent.
    """
    names, owners = np.unique(patients, return_inverse=True)
    rng = np.random.default_rng(0)
    draws: dict[str, list[float]] = {}
    for _ in range(RESAMPLES):
        times = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
        for name, value in measure(np.repeat(np.arange(len(owners)), times[owners])).items():
            if not math.isnan(value):
                draws.setdefault(name, []).append(value)
    return {name: tuple(np.percentile(values, [2.5, 97.5])) for name, values in draws.items()}


def balanced_cut(truth: Truth, scores: Scores) -> float:
    """The cut with the best balanced accuracy."""
    false, true, cuts = metrics.roc_curve(truth, scores)
    return float(cuts[1 + (true - false)[1:].argmax()])


def summary(
    truth: Truth, scores: Scores, cut: float = 0.5, patients: Sequence[str] = ()
) -> dict[str, Any]:
    """One row of a table, as plain data. Given `patients`, accuracy and AUROC get intervals."""

    def headline(rows: NDArray[np.intp]) -> dict[str, float]:
        accuracy = Confusion.at(cut, truth[rows], scores[rows]).measures()["accuracy"]
        return {"accuracy": accuracy, "auroc": auroc(truth[rows], scores[rows])}

    confusion = Confusion.at(cut, truth, scores)
    return for_json(
        {
            "cut": cut,
            "confusion": asdict(confusion),
            **confusion.measures(),
            "auroc": auroc(truth, scores),
            "intervals": intervals(headline, patients) if patients else {},
        }
    )


def for_json(value: Any) -> Any:
    """Rounded, with null for what can't be measured."""
    if isinstance(value, dict):
        return {str(key): for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [for_json(item) for item in value]
    if isinstance(value, float | np.floating):
        return round(float(value), 5) if math.isfinite(value) else None
    return value
