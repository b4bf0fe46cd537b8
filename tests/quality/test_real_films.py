"""Public films through intake, the real model and sign-off."""

import json

import numpy as np
import pytest

from apps.inference.training import mishaps
from apps.inference.training.datasets import read_examples
from apps.inference.training.datasets.splits import evenly
from apps.quality import counts, drift
from tests import films
from tests.conftest import command, sign, work
from tests.quality.test_accuracy import assert_as_sklearn

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("in_clinic")]


@pytest.fixture(scope="module")
def adults(shared):
    found = read_examples(shared / "films")
    found = [e for e in found if e.split == "calibration" and e.source == "rsna" and e.scorable]
    found = [example for example in found if example.age >= 6]
    return [found[place] for place in np.random.default_rng(0).permutation(len(found))]


def test_the_pages_figures_are_scikit_learns_and_evaluates(adults, send, by, page, tmp_path):
    chosen = [e for sick in (1, 0) for e in evenly([e for e in adults if e.pneumonia == sick], 24)]
    studies = [send(e.path.read_bytes(), number=e.patient, age=e.age) for e in chosen]
    work(*studies)
    for study, example in zip(studies, chosen, strict=True):
        sign(study, by, "pneumonia" if example.pneumonia else "no_pneumonia")
    truth, scores = np.array([e.pneumonia for e in chosen]), np.array([s.score for s in studies])
    response = page()
    accuracy = response.context["shown"]["accuracy"]
    assert_as_sklearn(accuracy, truth, scores, response.text)

    command("exportfilms", tmp_path, "--clinic", "hill")
    evaluated = json.loads(command("evaluate", "--data", tmp_path, "--split", "all", "--json"))
    head = evaluated["heads"]["adult"]
    assert head["auroc"] == pytest.approx(accuracy["auroc"]["value"], abs=1e-5)
    assert head["operating_points"]["not_low"]["confusion"] == accuracy["not_low"]["confusion"]
    assert command("verify", studies[0].pk).endswith("stand.\n")


def noisy(film, rng):
    return mishaps.to_film(np.asarray(film) + rng.normal(0, 25, film.size[::-1]))


@pytest.mark.parametrize(
    ("degrade", "sign_of_it", "usual", "degraded"),
    [(mishaps.too_dark, "refusals", 115, 10), (noisy, "adult", 170, 100)],
)
def test_a_notice_comes_when_one_machines_films_are_degraded(
    clinic, adults, send, client, by, degrade, sign_of_it, usual, degraded
):
    rng = np.random.default_rng(0)

    def expose(station, examples, spoil=lambda film, rng: film):
        for example in examples:
            pixels = np.asarray(spoil(example.load(), rng))
            send(films.dicom(pixels, StationName=station), number=example.patient)
        work()

    expose("Room 1", adults[:usual])
    drift.watch(clinic)
    assert not drift.open_notices()
    expose("Room 1", adults[-degraded:], degrade)
    expose("Room 2", adults[usual : usual + 5])
    counts.recount_due()
    assert [(n.machine_name, n.sign) for n in drift.open_notices()] == [("Room 1", sign_of_it)]
    client.force_login(by.user)
    assert "<bdi>Room 1</bdi>" in client.get("/c/hill/dashboard/").text
