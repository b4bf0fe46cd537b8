"""Batches for the training loop, from films or from their cached features."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from apps.inference.engine.preprocessing import Preprocessing
from apps.inference.engine.processor import on_all_cores

from .datasets import Example
from .shots import Shot, squares, varied
from .variations import Variation

Rows = NDArray[np.intp]
Batch = tuple[NDArray[np.float32], NDArray[np.float32]]


@dataclass(frozen=True)
class Loader:
    inputs: Callable[[Rows, int], NDArray[np.float32]]  # Of some rows, in some epoch
    answers: NDArray[np.float32]  # Rows × outputs; NaN where unknown
    rows: Rows
    spread: Callable = map

    @classmethod
    def of_features(cls, copies: Sequence[NDArray[np.float32]], answers: NDArray) -> "Loader":
        """Each of `copies` has a row for each answer, and the epochs take them in turn."""
        return cls._of(lambda rows, epoch: copies[epoch % len(copies)][rows], answers, map)

    @classmethod
    def of_films(
        cls,
        examples: Sequence[Example],
        answers: NDArray,
        preprocessing: Preprocessing,
        variation: Variation | None = None,
    ) -> "Loader":
        """Reads each film when it is needed, and varies it afresh in each epoch."""

        def shot(example: Example, epoch: int) -> Shot:
            return varied(example, variation, epoch) if variation else Shot(example)

        def inputs(rows: Rows, epoch: int) -> NDArray[np.float32]:
            return squares([shot(examples[row], epoch) for row in rows], preprocessing)

        return cls._of(inputs, answers, on_all_cores)

    @classmethod
    def _of(cls, inputs: Callable, answers: NDArray, spread: Callable) -> "Loader":
        columns = np.asarray(answers, np.float32).reshape(len(answers), -1)
        return cls(inputs, columns, np.arange(len(answers)), spread)

    def only(self, rows: Rows) -> "Loader":
        """A row may come more than once."""
        return replace(self, rows=rows)

    def batches(self, size: int, epoch: int = 0, rng: Generator | None = None) -> Iterator[Batch]:
        """Shuffled, if there is an `rng` to do it with."""
        order = rng.permutation(self.rows) if rng else self.rows
        groups = (order[at : at + size] for at in range(0, len(order), size))
        return self.spread(lambda rows: (self.inputs(rows, epoch), self.answers[rows]), groups)
