"""The metrics that pages share with `evaluate`, against libraries that pages can't import."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sklearn

from apps.inference.training import metrics
from tests.quality.rows import drawn


@pytest.mark.parametrize("decimals", [1, 9])
def test_the_areas_are_scikit_learns_with_or_without_ties(decimals):
    truth, scores = drawn(300)
    scores = scores.round(decimals)
    assert metrics.auroc(truth, scores) == pytest.approx(sklearn.roc_auc_score(truth, scores))
    expected = sklearn.average_precision_score(truth, scores)
    assert metrics.pr_auc(truth, scores) == pytest.approx(expected)


@pytest.mark.parametrize("hits", [0, 17, 20])
def test_a_share_of_separate_patients_has_wilsons_interval(hits):
    expected = stats.binomtest(hits, 20).proportion_ci(method="wilson")
    found = metrics.share_interval(np.arange(20) < hits, np.arange(20))
    assert found == pytest.approx(tuple(expected), abs=1e-6)


def test_intervals_are_near_the_bootstraps_and_copies_of_a_film_dont_narrow_them():
    truth, scores = (np.repeat(column, 3) for column in drawn(300))
    patients, hits = np.repeat(np.arange(300), 3), (scores >= 0.5) == truth
    resampled = metrics.intervals(
        lambda r: {"auroc": metrics.auroc(truth[r], scores[r]), "share": hits[r].mean()}, patients
    )
    found = metrics.auroc_interval(truth, scores, patients)
    assert found == pytest.approx(resampled["auroc"], abs=0.01)
    assert metrics.share_interval(hits, patients) == pytest.approx(resampled["share"], abs=0.01)


def test_the_aurocs_interval_holds_the_truth_at_the_fewest_cases_shown():
    rng, truth = np.random.default_rng(0), np.arange(120) < 20
    true_area = stats.norm.cdf(1.6 / np.sqrt(2))
    bounds = [
        metrics.auroc_interval(truth, rng.normal(1.6 * truth), np.arange(120)) for _ in range(1000)
    ]
    held = np.mean([low <= true_area <= high for low, high in bounds])
    print(f"It held the truth in {held:.1%}")
    assert 0.92 < held < 0.98


def test_a_perfect_auroc_is_not_taken_as_certain():
    truth = np.arange(40) < 20
    assert metrics.auroc_interval(truth, truth * 1.0, np.arange(40))[0] < 0.9
