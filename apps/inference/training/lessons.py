"""What the backbone is shown during fine-tuning: a seeded stream of squares and their labels."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from apps.inference.engine.gate import Sight
from apps.inference.engine.population import Population

from .augmentation import CELLS, augment
from .datasets.examples import Example
from .mishaps import random_mishap

FINDINGS = (
    *("Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Effusion", "Emphysema"),
    *("Fibrosis", "Infiltration", "Mass", "Nodule", "Pleural_Thickening", "Pneumonia"),
    "Pneumothorax",
)
# Each yes-or-no task, and its weight in the loss. Only the first two are fitted again afterwards;
# the rest teach the backbone what else a chest can show.
TASKS = {"adult": 1.0, "child": 0.5, "abnormal": 0.5, "ap": 0.1, **dict.fromkeys(FINDINGS, 0.1)}
SIGHTS = tuple(Sight)

# How often each kind of example is drawn, whatever its share of the data.
SHARES = {
    "adult pneumonia": 23,
    "adult abnormal": 19,
    "adult other": 14,
    "findings only": 11,
    "child pneumonia": 6,
    "child other": 6,
    "unlabelled chest": 5,
    "not a chest": 6,
}
MISHAP_CHANCE = 0.1
SPLICE_CHANCE = 0.2


class Lesson(NamedTuple):
    square: NDArray[np.float32]
    answers: NDArray[np.float32]  # One for each task; NaN where unknown
    cover: NDArray[np.float32]  # How much of each cell is opacity; NaN where unknown
    sight: int


def true_sight(example: Example) -> Sight:
    if example.frontal_chest:
        return Sight.FRONTAL_CHEST
    return Sight.LATERAL if example.kind == "lateral_chest" else Sight.NOT_CHEST


class Lessons:
    """Lesson n depends on the seed and n alone, so a resumed run sees what it would have seen."""

    def __init__(self, examples: Sequence[Example], count: int, seed: int) -> None:
        self.count, self.seed = count, seed
        self.groups: dict[str, list[Example]] = defaultdict(list)
        for example in examples:
            self.groups[_group(example)].append(example)
        shares = np.array([SHARES[name] for name in self.groups])
        self.chances = shares / shares.sum()
        self.has_boxes = any(example.boxes for example in examples)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Lesson:
        rng = np.random.default_rng([self.seed, index])
        example = self._draw(rng)
        if example.frontal_chest and rng.random() < MISHAP_CHANCE:
            mishap = random_mishap(rng)
            square, _ = augment(mishap.apply(example.load(), rng), (), rng)
            return Lesson(square, _unknown(len(TASKS)), _unknown(CELLS, CELLS), _at(mishap.sight))
        lesson = self._plain(example, rng)
        if self._is_mapped(example) and rng.random() < SPLICE_CHANCE:
            while not self._is_mapped(other := self._draw(rng)):
                pass
            return _spliced(lesson, self._plain(other, rng))
        return lesson

    def _draw(self, rng: Generator) -> Example:
        group = list(self.groups.values())[rng.choice(len(self.groups), p=self.chances)]
        return group[rng.integers(len(group))]

    def _is_mapped(self, example: Example) -> bool:
        """Whether we know where its opacities are: inside its boxes, or nowhere."""
        clear = example.pneumonia is False and self.has_boxes
        return example.population is Population.ADULT and (clear or bool(example.boxes))

    def _plain(self, example: Example, rng: Generator) -> Lesson:
        film = example.load()
        if not example.frontal_chest and example.kind != "lateral_chest" and rng.random() < 0.4:
            film = film.rotate(90 * int(rng.integers(1, 4)), expand=True)
        square, cover = augment(film, example.boxes, rng)
        cover = cover if self._is_mapped(example) else _unknown(CELLS, CELLS)
        return Lesson(square, _answers(example), cover, _at(true_sight(example)))


def _spliced(left: Lesson, right: Lesson) -> Lesson:
    """One half from each of two films, so that an opacity is learnt apart from its patient."""

    def join(a: NDArray[np.float32], b: NDArray[np.float32]) -> NDArray[np.float32]:
        across = (np.arange(len(a), dtype=np.float32) + 0.5) / len(a)
        blend = ((across - 0.44) / 0.12).clip(0, 1)
        return a * (1 - blend) + b * blend

    cover = join(left.cover, right.cover)
    answers = _unknown(len(TASKS))
    if not 0 < cover.sum() < 0.5:  # A sliver of a box at the seam decides nothing.
        answers[0] = cover.any()
    return Lesson(join(left.square, right.square), answers, cover, left.sight)


def _group(example: Example) -> str:
    if not example.frontal_chest:
        return "not a chest"
    if example.pneumonia is None:
        return "unlabelled chest" if example.findings is None else "findings only"
    if example.pneumonia:
        return f"{example.population} pneumonia"
    adult = example.population is Population.ADULT
    return "adult abnormal" if adult and example.abnormal else f"{example.population} other"


def _answers(example: Example) -> NDArray[np.float32]:
    known: dict[str, bool | None] = {example.population: example.pneumonia}
    if example.population is Population.ADULT:
        known["abnormal"] = example.abnormal
        known["ap"] = {"AP": True, "PA": False}.get(example.view)
    if example.findings is not None:
        known |= {finding: finding in example.findings for finding in FINDINGS}
    return np.array([known.get(task) for task in TASKS], np.float32)


def _unknown(*shape: int) -> NDArray[np.float32]:
    return np.full(shape, np.nan, np.float32)


def _at(sight: Sight) -> int:
    return SIGHTS.index(sight)
