from pathlib import Path

import pytest

from apps.inference.engine.assessment import Estimate
from apps.inference.engine.findings import Finding, Findings, Verdict
from apps.inference.training import metrics
from apps.inference.training.datasets import Example
from apps.inference.training.evaluation.findings import findings_figures
from apps.inference.training.evaluation.readings import Reading
from apps.inference.training.recipes import lungcv


def film(**labels):
    return Example(Path("film.png"), "patient", **labels)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({"covid": True, "pneumonia": True}, "covid"),
        ({"tb": True, "pneumonia": False}, "tb"),
        ({"pneumonia": True}, "pneumonia"),
        ({"pneumonia": False}, "normal"),
        ({"abnormal": False}, "normal"),
        ({"pneumonia": False, "abnormal": True}, None),
        ({"tb": False}, None),
        ({"pneumonia": True, "backbone_only": True}, None),
    ],
)
def test_a_film_is_in_one_class_or_none(labels, expected):
    assert lungcv.class_of(film(**labels)) == expected


def test_covid_is_measured_only_on_films_that_are_labelled_for_it(monkeypatch):
    monkeypatch.setattr(metrics, "RESAMPLES", 10)

    def reading(source, covid, score):
        findings = Findings(dict.fromkeys(Finding, score), Verdict.UNRECOGNISED)
        estimate = Estimate("adult", 1 - score, 0, None, None, findings)
        return Reading(film(source=source, covid=covid), None, (), estimate)

    rows = [("a", True, 0.9), ("a", False, 0.5), ("b", True, 0.1), ("c", None, 1.0)]
    figures = findings_figures([reading(*row) for row in rows])
    covid = figures["by_own_score"]["covid"]
    assert (covid["auroc"], covid["sources"]) == (0.5, ["a", "b"])
    assert {source: row["auroc"] for source, row in covid["by_source"].items()} == {"a": 1}
    assert figures["by_pneumonia_score"]["covid"]["by_source"]["a"]["auroc"] == 0
    assert figures["by_own_score"]["tb"] is None
    assert figures["unrecognised"]["count"] == 4
