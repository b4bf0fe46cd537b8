"""Augmented copies, and the cache of their features."""

import numpy as np
import pytest

from apps.inference.training import feature_cache
from apps.inference.training.datasets import Example
from apps.inference.training.feature_cache import FeatureCache
from apps.inference.training.shots import Shot, varied
from apps.inference.training.variations import Variation

WEIGHTS = {"w": np.ones(2, np.float32)}


def places_of_a_spot(variation):
    """Where a spot 30 px above the centre ends up, as x and y from the centre."""
    square = np.zeros((101, 101), np.float32)
    square[19:22, 49:52] = 1
    moved = np.array([variation.apply(square, np.random.default_rng(n)) for n in range(200)])
    return (moved.sum(axis) @ np.arange(-50, 51) / moved.sum((1, 2)) for axis in (1, 2))


def test_a_variation_turns_and_shifts_up_to_its_limits():
    x, y = places_of_a_spot(Variation(rotation=20))
    turns = np.degrees(np.arctan2(x, -y))
    assert (turns.min(), turns.max()) == pytest.approx((-20, 20), abs=1)
    x, y = places_of_a_spot(Variation(shift=(0.1, 0)))
    assert (x.min(), x.max(), y.min(), y.max()) == pytest.approx((-10, 10, -30, -30), abs=0.5)


def test_a_variation_mirrors_half_and_fills_with_the_nearest_pixel():
    slope = np.tile(np.linspace(0.5, 1, 50, dtype=np.float32), (50, 1))
    variation = Variation(rotation=20, shear=20, zoom=0.2, shift=(0.2, 0.2))
    moved = np.array([variation.apply(slope, np.random.default_rng(n)) for n in range(200)])
    assert moved.min() == pytest.approx(0.5)
    assert np.mean(moved[:, 25, 0] > moved[:, 25, -1]) == pytest.approx(0.5, abs=0.1)


@pytest.fixture
def films(tmp_path):
    for n in range(3):
        (tmp_path / f"{n}.png").write_text(str(n))
    return [Example(tmp_path / f"{n}.png", str(n)) for n in range(3)]


def computed(cache, shots):
    """The features, which are each file's content, and how many had to be computed."""
    asked = []

    def compute(missing):
        asked.extend(missing)
        return (np.float32([shot.example.path.read_text()]) for shot in missing)

    return cache.features(shots, compute).ravel().tolist(), len(asked)


def test_features_are_computed_once_for_each_film_copy_and_network(films, tmp_path):
    cache, shots = FeatureCache(tmp_path, WEIGHTS, 224), [Shot(film) for film in films]
    assert computed(cache, shots[:2]) == ([0, 1], 2)
    assert computed(FeatureCache(tmp_path, WEIGHTS, 224), shots[::-1] * 2) == ([2, 1, 0] * 2, 1)
    copies = [varied(films[0], Variation(rotation=r), n) for r in (5, 9) for n in (0, 1, 1)]
    assert computed(cache, copies)[1] == 4

    films[1].path.write_text("7")
    assert computed(cache, shots) == ([0, 7, 2], 1)
    assert computed(FeatureCache(tmp_path, WEIGHTS, 150), shots)[1] == 3
    assert computed(FeatureCache(tmp_path, {"w": 2 * WEIGHTS["w"]}, 224), shots)[1] == 3


def test_an_interrupted_run_keeps_what_it_computed(films, tmp_path, monkeypatch):
    monkeypatch.setattr(feature_cache, "ROWS_BETWEEN_COMMITS", 1)
    cache, shots = FeatureCache(tmp_path, WEIGHTS), [Shot(film) for film in films]

    def interrupted(_):
        yield np.float32([0])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.features(shots, interrupted)
    assert computed(cache, shots) == ([0, 1, 2], 2)
