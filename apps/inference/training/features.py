"""Runs a backbone over examples, for the heads and the gate to be fitted on."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from apps.inference.engine.backbone import open_backbone
from apps.inference.engine.bundle import Architecture
from apps.inference.engine.networks import FrozenNetwork
from apps.inference.engine.preprocessing import Preprocessing, Region
from apps.inference.engine.processor import cores, on_all_cores

from .feature_cache import FeatureCache
from .shots import Shot, squares

FILMS_AT_ONCE = 4  # Faster than one, and more would only leave the processor's cache.


class Extractor:
    """A bundle's backbone. DenseNet-121 runs in float32, whatever this processor has.

    `cache` is for weights that another run will use again.
    """

    def __init__(
        self,
        weights: Mapping[str, NDArray],
        preprocessing: Preprocessing,
        architecture: Architecture = Architecture.DENSENET,
        cache: Path | None = None,
    ) -> None:
        self.preprocessing = preprocessing
        float32 = architecture is Architecture.DENSENET
        self.backbone = open_backbone(
            weights, preprocessing, architecture, streams=cores(), float32=float32
        )
        self.cache = cache and FeatureCache(cache, weights, preprocessing, self.backbone.runtime)

    def maps(self, shots: Sequence[Shot], title: str) -> Iterator[tuple[NDArray, Region]]:
        """Each shot's feature maps, and the part of the film that they cover."""
        yield from tqdm(on_all_cores(self._maps, shots), title, len(shots), unit="film")

    def features(self, shots: Sequence[Shot], title: str) -> NDArray[np.float32]:
        def pooled(some: Sequence[Shot]) -> Iterator[NDArray]:
            return (maps.mean(axis=(1, 2)) for maps, _ in self.maps(some, title))

        return self.cache.features(shots, pooled) if self.cache else np.array(list(pooled(shots)))

    def _maps(self, shot: Shot) -> tuple[NDArray, Region]:
        pixels, region = shot.square(self.preprocessing)
        return self.backbone.feature_maps(pixels), region


class FrozenFeatures:
    """One ImageNet network's pooled features, in the precision in which this machine serves it."""

    def __init__(
        self, name: str, weights: Mapping[str, NDArray], preprocessing: Preprocessing, cache: Path
    ) -> None:
        self.name, self.weights, self.preprocessing = name, weights, preprocessing
        self.network = FrozenNetwork(name, weights)
        self.cache = FeatureCache(cache, weights, name, preprocessing, self.network.runtime)

    def __call__(self, shots: Sequence[Shot]) -> NDArray[np.float32]:
        return self.cache.features(shots, self._computed)

    def _computed(self, shots: Sequence[Shot]) -> Iterator[NDArray]:
        groups = (shots[at : at + FILMS_AT_ONCE] for at in range(0, len(shots), FILMS_AT_ONCE))
        vectors = (vector for group in on_all_cores(self._pooled, groups) for vector in group)
        yield from tqdm(vectors, self.name, len(shots), unit="film")

    def _pooled(self, shots: Sequence[Shot]) -> NDArray:
        return self.network.maps(squares(shots, self.preprocessing)).mean(axis=(2, 3))
