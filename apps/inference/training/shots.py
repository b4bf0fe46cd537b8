"""The one way from an example to the square that a network takes."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from apps.inference.engine.preprocessing import Preprocessing, Region
from apps.studies import readers

from .augmentation import augment
from .datasets.examples import Example, naming_the_file
from .mishaps import Mishap
from .variations import Variation


@dataclass(frozen=True)
class Shot:
    """An example as it is, or changed. The same shot is always the same picture."""

    example: Example
    seed: int = 0
    augmented: bool = False
    mishap: Mishap | None = None
    variation: Variation | None = None

    def square(self, preprocessing: Preprocessing) -> tuple[NDArray[np.float32], Region]:
        """With the part of the film that it shows."""
        rng = np.random.default_rng(self.seed)
        film = self.example.load()
        if self.mishap:
            film = self.mishap.apply(film, rng)
        if self.augmented:
            return augment(film, (), rng)[0], Region()
        prepared = preprocessing.apply(film)
        if self.variation:
            return self.variation.apply(prepared.pixels, rng), Region()
        return prepared.pixels, prepared.region

    def fingerprint(self) -> bytes:
        """Of the file's content, so that a film which was replaced is not mistaken for the old."""
        with naming_the_file(self.example.path):
            content = readers.read_file(self.example.path)
        changes = (self.seed, self.augmented, self.mishap and self.mishap.name, self.variation)
        return hashlib.sha256(repr(changes).encode() + content).digest()


def plain(examples: Sequence[Example]) -> list[Shot]:
    return [Shot(example) for example in examples]


def varied(example: Example, variation: Variation, copy: int) -> Shot:
    """A film's nth copy is the same in every run and split, so its features are made once."""
    return Shot(example, zlib.crc32(f"{example.path.name}/{copy}".encode()), variation=variation)


def squares(shots: Sequence[Shot], preprocessing: Preprocessing) -> NDArray[np.float32]:
    return np.stack([shot.square(preprocessing)[0] for shot in shots])
