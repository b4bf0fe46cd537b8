"""Fits the gate on real films, other images and simulated mishaps."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from apps.inference.engine.gate import Gate

from .datasets import Example
from .datasets.splits import evenly
from .features import Extractor
from .fitting import without_scaler
from .lessons import SIGHTS, true_sight
from .mishaps import random_mishap
from .shots import Shot

FILMS_FROM_EACH_SOURCE = 350
FEWEST_OTHER_IMAGES = 50
REAL_FILMS_REFUSED = 0.0025


def fit_gate(
    train: Sequence[Example], calibration: Sequence[Example], extractor: Extractor, seed: int
) -> Gate | None:
    """None if the data has too few images of other things to learn from."""
    others = evenly([example for example in train if not example.frontal_chest], 1500)
    if len(others) < FEWEST_OTHER_IMAGES:
        return None
    films = _chest_films(train)
    rng = np.random.default_rng(seed)
    shots = [
        Shot(example, int(rng.integers(2**32)), augmented, random_mishap(rng) if spoilt else None)
        for examples, spoilt in ((films, False), (films, True), (others, False))
        for example in examples
        for augmented in (False, True)
        if not (spoilt and augmented)
    ]
    sights = [shot.mishap.sight if shot.mishap else true_sight(shot.example) for shot in shots]
    scaler = StandardScaler()
    features = scaler.fit_transform(extractor.features(shots, "Gate"))
    model = LogisticRegression(C=0.01, max_iter=1000).fit(features, list(map(SIGHTS.index, sights)))
    known = tuple(SIGHTS[index] for index in model.classes_)
    weights, bias = without_scaler(scaler, model.coef_, model.intercept_)

    unseen = extractor.features([Shot(e) for e in _chest_films(calibration)], "Gate, calibration")
    chances = Gate(known, weights, bias, threshold=0).chances(unseen)[:, 0]
    threshold = np.clip(np.quantile(chances, REAL_FILMS_REFUSED), 0.1, 0.5)
    return Gate(known, weights, bias, round(float(threshold), 3))


def _chest_films(examples: Sequence[Example]) -> list[Example]:
    """As many from a small source as from a large one: variety is what the gate needs."""
    films = [example for example in examples if example.frontal_chest]
    sources = sorted({film.source for film in films})
    most = max(FILMS_FROM_EACH_SOURCE, 2000 // len(sources))
    return [film for s in sources for film in evenly([f for f in films if f.source == s], most)]
