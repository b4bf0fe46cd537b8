"""Measures scores against known answers. Pages use it too, so it imports NumPy alone."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Truth = NDArray[np.bool_]
Scores = NDArray[np.float64]
BINS = 10
RESAMPLES = 1000
Z = 1.959964  # For 95% intervals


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
    return float(_placements(truth, scores)[truth].mean()) if has_both_classes(truth) else math.nan


def _placements(truth: Truth, scores: Scores) -> Scores:
    """The share of the other class that each film is rightly ordered against. A tie is a half."""
    rank = np.unique(scores, return_inverse=True)[1]
    sick, others = (np.bincount(rank, kind) / kind.sum() for kind in (truth, ~truth))
    below, above = others.cumsum() - others / 2, 1 - sick.cumsum() + sick / 2
    return np.where(truth, below[rank], above[rank])


def _precisions(truth: Truth, scores: Scores) -> tuple[Scores, Scores, Scores]:
    """Each distinct score from the highest, the precision of a cut there, and its pneumonias."""
    cuts, rank = np.unique(-scores, return_inverse=True)
    sick = np.bincount(rank, truth).astype(np.float64)
    return -cuts, sick.cumsum() / np.bincount(rank).cumsum(), sick


def pr_auc(truth: Truth, scores: Scores) -> float:
    """As average precision, which unlike the trapezoid rule doesn't flatter."""
    if not truth.any():
        return math.nan
    _, precision, sick = _precisions(truth, scores)
    return float(precision @ sick / truth.sum())


def equal_class_weights(truth: Truth) -> NDArray[np.float64]:
    """They sum to the number of films."""
    return len(truth) / 2 / np.where(truth, truth.sum(), (~truth).sum())


def reliability(truth: Truth, scores: Scores) -> tuple[Scores, Scores, Scores]:
    """Each used bin's mean score, rate of pneumonia and weight, with classes weighted equally."""
    weights = equal_class_weights(truth) / len(truth)
    bins = _bins(scores)
    total, said, seen = np.array([np.bincount(bins, weights * x, BINS) for x in (1, scores, truth)])
    used = total > 0
    return said[used] / total[used], seen[used] / total[used], total[used]


def reliability_intervals(truth: Truth, scores: Scores) -> list[tuple[float, float]]:
    """For each of `reliability`'s rates: its bin's Wilson interval, with the same weights."""
    bins, weight = _bins(scores), (~truth).sum() / truth.sum()
    counts = zip(np.bincount(bins, truth), np.bincount(bins), strict=True)
    plain = np.array([wilson(sick / films, films) for sick, films in counts if films])
    return [(low, high) for low, high in (plain * weight / (plain * weight + 1 - plain)).tolist()]


def _bins(scores: Scores) -> NDArray[np.intp]:
    return np.minimum(scores * BINS, BINS - 1).astype(np.intp)


def wilson(share: float, films: float) -> tuple[float, float]:
    """A share's 95% interval. Unlike a bootstrap's, it doesn't claim certainty at 20 of 20."""
    pull = Z**2 / films
    reach = math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4)
    low, high = ((share + pull / 2 + step) / (1 + pull) for step in (-reach, reach))
    return max(low, 0), min(high, 1)


def share_interval(hits: Truth, patients: NDArray[np.intp]) -> tuple[float, float]:
    """Wilson's, on fewer films where one patient's agree. `patients` are small whole numbers."""
    share = float(hits.mean())
    errors = (hits - share) / len(hits)
    return wilson(share, min(len(hits), _effective_films(share, errors, patients, patients)))


def auroc_interval(truth: Truth, scores: Scores, patients: NDArray[np.intp]) -> tuple[float, float]:
    """From DeLong's variance, summed by patient. It is `intervals` without the resampling."""
    placements = _placements(truth, scores)
    area = float(placements[truth].mean())
    errors = (placements - area) / np.where(truth, truth.sum(), (~truth).sum())
    fewer = min(patients[truth], patients[~truth], key=len)
    return wilson(area, _effective_films(area, errors, patients, fewer))


def _effective_films(
    share: float, errors: Scores, patients: NDArray[np.intp], otherwise: NDArray[np.intp]
) -> float:
    """How many independent films would vary as much. If none varies, one for each patient."""
    variance = float(np.square(np.bincount(patients, errors)).sum())
    return share * (1 - share) / variance if variance > 1e-20 else len(np.unique(otherwise))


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
    cuts, precision, _ = _precisions(truth, scores)
    reached = cuts[precision >= wanted]
    return float(reached.min()) if len(reached) else None


def cautious_cut(positives: Scores, sensitivity: float, confidence: float) -> float:
    """The highest cut that gives `sensitivity` on new films with this confidence.

    It is an order statistic, so it assumes nothing of the scores' distribution. With too few
    positives to be that sure, it is half the lowest of them.
    """
    from scipy import stats  # Only training comes here.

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
    cuts = np.unique(scores)[::-1]
    missed, cleared = (
        np.sort(scores[kind]).searchsorted(cuts) / kind.sum() for kind in (truth, ~truth)
    )
    return float(cuts[(cleared - missed).argmax()])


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
