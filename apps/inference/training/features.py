"""Runs a backbone over examples, for the heads and the gate to be fitted on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from apps.inference.engine.backbone import FEATURES, open_backbone
from apps.inference.engine.preprocessing import Preprocessing, Region
from apps.inference.engine.processor import cores, on_all_cores

from .augmentation import augment
from .datasets import Example
from .mishaps import Mishap


@dataclass(frozen=True)
class Shot:
    """An example as it is, or changed. The same shot is always the same picture."""

    example: Example
    seed: int = 0
    augmented: bool = False
    mishap: Mishap | None = None


class Extractor:
    """In float32, so that what is fitted doesn't depend on this processor."""

    def __init__(self, weights: Mapping[str, NDArray], preprocessing: Preprocessing) -> None:
        self.preprocessing = preprocessing
        self.backbone = open_backbone(weights, preprocessing, streams=cores(), float32=True)

    def maps(self, shots: Sequence[Shot], title: str) -> Iterator[tuple[NDArray, Region]]:
        """Each shot's feature maps, and the part of the film that they cover."""
        yield from tqdm(on_all_cores(self._maps, shots), title, len(shots), unit="film")

    def features(self, shots: Sequence[Shot], title: str) -> NDArray[np.float32]:
        pooled = (maps.mean(axis=(1, 2)) for maps, _ in self.maps(shots, title))
        return np.fromiter(pooled, np.dtype((np.float32, FEATURES)))

    def _maps(self, shot: Shot) -> tuple[NDArray, Region]:
        rng = np.random.default_rng(shot.seed)
        film = shot.example.load()
        if shot.mishap:
            film = shot.mishap.apply(film, rng)
        if shot.augmented:
            return self.backbone.feature_maps(augment(film, (), rng)[0]), Region()
        prepared = self.preprocessing.apply(film)
        return self.backbone.feature_maps(prepared.pixels), prepared.region
