import numpy as np
import pytest

from apps.inference.training import metrics

TRUTH = np.array([0, 0, 0, 1, 0, 1, 1, 1], bool)
SCORES = np.array([0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9])


def test_the_papers_confusion_matrix_gives_its_table_iii():
    found = metrics.Confusion(tp=254, fn=44, fp=2595, tn=19891).measures()
    table = {
        "accuracy": 0.8842,
        "sensitivity": 0.8523,
        "specificity": 0.8846,
        "ppv": 0.0892,
        "f1": 0.1614,
        "balanced_accuracy": 0.8685,
        "npv": 0.9978,
    }
    assert {name: round(found[name], 4) for name in table} == table
    assert round(found["mcc"], 3) == 0.253
    assert (round(found["lr_positive"], 2), round(found["lr_negative"], 3)) == (7.39, 0.167)
    assert [round(found[f"ppv_at_{n}_percent"], 2) for n in (5, 10)] == [0.28, 0.45]


def test_a_score_on_the_cut_is_positive():
    assert metrics.Confusion.at(0.6, TRUTH, SCORES) == metrics.Confusion(tp=3, fn=1, fp=1, tn=3)


def test_what_has_no_denominator_is_not_a_number():
    assert np.isnan(metrics.Confusion(0, 0, 1, 1).measures()["sensitivity"])
    assert np.isnan(metrics.auroc(TRUTH[:3], SCORES[:3]))


def test_calibration_error_weights_the_classes_equally():
    # One pneumonia weighs as much as the three others, so the rate at 0.25 is a half.
    truth = np.array([1, 0, 0, 0], bool)
    assert metrics.calibration_error(truth, np.full(4, 0.25)) == pytest.approx(0.25)


def test_cut_points_for_a_wanted_sensitivity_or_precision():
    assert metrics.cut_for_sensitivity(0.75, TRUTH, SCORES) == 0.7
    assert metrics.cut_for_sensitivity(0.76, TRUTH, SCORES) == 0.4
    assert metrics.cut_for_precision(0.8, TRUTH, SCORES) == 0.4
    assert metrics.cut_for_precision(0.9, TRUTH, SCORES) == 0.7
    assert metrics.cut_for_precision(0.9, ~TRUTH, SCORES) is None


def test_the_cautious_cut_keeps_its_promise():
    # Uniform scores: a cut misses the share of new films that equals the cut.
    rng = np.random.default_rng(0)
    cuts = np.array([metrics.cautious_cut(rng.random(200), 0.95, 0.75) for _ in range(1000)])
    assert 0.75 <= (cuts <= 0.05).mean() < 0.87


def test_copies_of_a_patients_film_dont_narrow_the_interval():
    values = np.random.default_rng(0).random(100)

    def width(copies):
        repeated, patients = np.repeat(values, copies), np.repeat(np.arange(100), copies)
        return np.ptp(metrics.intervals(lambda r: {"mean": repeated[r].mean()}, patients)["mean"])

    assert width(1) == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)
    assert width(10) == pytest.approx(width(1))


def test_the_balanced_cut_weighs_a_rare_class_as_much_as_a_common_one():
    truth, scores = np.array([0, 0, 0, 0, 1, 0, 0, 1], bool), np.arange(8) / 10
    assert metrics.balanced_cut(truth, scores) == 0.4  # Plain accuracy is best at 0.7.
