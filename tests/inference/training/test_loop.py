"""The loader, the training loop and the search that the papers' recipes share."""

from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

from apps.inference.training import loop
from apps.inference.training.datasets import Example
from apps.inference.training.loader import Loader
from apps.inference.training.recipes import fusion
from apps.inference.training.recipes.fusion_search import search

RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(200, 3)).astype(np.float32)
TRUTH = FEATURES @ [2, -1, 0] + RNG.logistic(size=200) > 0
DATA = Loader.of_features([FEATURES], TRUTH)


def test_a_linear_head_ends_where_logistic_regression_does_and_skips_unknown_answers():
    half_known = np.where(np.arange(200) < 100, TRUTH, np.nan)
    data = Loader.of_features([FEATURES], np.column_stack([TRUTH, half_known]))
    settings = loop.Settings("SGD", rate=4, batch=200)
    weights = loop.fit(nn.Linear(3, 2), data, data, settings, epochs=150, seed=0).weights()[
        "weight"
    ]
    for ours, known in zip(weights, (200, 100), strict=True):
        expected = LogisticRegression(C=1e9).fit(FEATURES[:known], TRUTH[:known]).coef_[0]
        assert ours == pytest.approx(expected, abs=0.05)


def test_training_stops_five_epochs_after_its_best_and_keeps_that_one():
    contrary = Loader.of_features([FEATURES], ~TRUTH)  # So every epoch is worse than the last
    fitted, first = (
        loop.fit(nn.Linear(3, 1), DATA, contrary, loop.Settings(rate=0.01), epochs=epochs, seed=0)
        for epochs in (50, 1)
    )
    assert len(fitted.curves) == 6
    assert fitted.curves[-1]["loss"] < fitted.curves[0]["loss"]
    assert np.array_equal(fitted.scores(DATA), first.scores(DATA))


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    epochs_shown = set()

    def inputs(rows, epoch):
        epochs_shown.add(epoch)
        return FEATURES[rows]

    def run(epochs, name):
        network = nn.Sequential(nn.Dropout(0.3), nn.Linear(3, 1))
        train = Loader(inputs, DATA.answers, DATA.rows)
        options = {"epochs": epochs, "seed": 1, "checkpoint": tmp_path / name}
        return loop.fit(network, train, DATA, loop.Settings(), **options)

    whole = run(4, "whole.pt")
    run(2, "broken.pt")
    epochs_shown.clear()
    resumed = run(4, "broken.pt")
    assert epochs_shown == {2, 3}
    assert resumed.curves == whole.curves
    assert torch.equal(resumed.network[1].weight, whole.network[1].weight)


def test_epochs_take_the_copies_in_turn_and_keep_each_row_with_its_answer():
    numbers = np.arange(5, dtype=np.float32)
    loader = Loader.of_features([numbers[:, None], numbers[:, None] + 10], numbers)
    for epoch, added in enumerate([0, 10, 0]):
        batches = list(loader.only(np.array([0, 2, 2, 4])).batches(3, epoch, RNG))
        inputs, answers = map(np.concatenate, zip(*batches, strict=True))
        assert sorted(answers.ravel()) == [0, 2, 2, 4]
        assert np.array_equal(inputs, answers + added)


def test_the_search_fixes_each_setting_before_it_tries_the_next():
    wanted = loop.Settings(rate=2e-4, batch=25, betas=(0.9, 0.99))
    tried = []

    def trial(settings):
        tried.append(settings)
        matches = sum(getattr(settings, key) == value for key, value in vars(wanted).items())
        return {"accuracy": matches + 0.5 * (settings.rate == 1e-4)}

    found, tables = search(trial)
    assert found == wanted
    assert {settings.rate for settings in tried if settings.batch == 64} == {1e-4}
    assert len(tried) == len(set(tried)) == 43  # Each later step holds the settings so far.
    assert len(tables["momentum"]) == 15


def test_fusion_never_trains_on_a_copy_of_a_film_that_it_validates_or_tests_on():
    films = [Example(Path(f"{n}.png"), str(n), pneumonia=n >= 50) for n in range(200)]
    protocol = fusion.Protocol(films, epochs=1, seed=0)

    def names(rows):
        return [protocol.shots[row].example.path for row in rows]

    assert np.bincount(protocol.truth[protocol.test]).tolist() == [5, 5]
    assert [shot.example.pneumonia for shot in protocol.shots] == protocol.truth.tolist()
    validated = [name for _, validation in protocol.folds for name in names(validation)]
    assert (len(protocol.folds), len(validated), len(set(validated))) == (10, 190, 190)
    for train, validation in protocol.folds:
        assert not {*names(train)} & {*names(validation), *names(protocol.test)}
        assert not any(protocol.shots[row].variation for row in (*validation, *protocol.test))
        assert any(protocol.shots[row].variation for row in train)
