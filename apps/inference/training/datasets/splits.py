"""Splits examples by patient, in the same way on every run and in any row order."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from .examples import DataError, Example, Split

Item = TypeVar("Item")


def with_splits(examples: list[Example]) -> list[Example]:
    """Checks the data's own splits or, where it has none, splits it 80/20."""
    if all(example.split is None for example in examples):
        tested = one_patient_in(5, examples)
        return [
            replace(example, split=Split.TEST if example.patient in tested else Split.TRAIN)
            for example in examples
        ]
    first: dict[str, Example] = {}
    for example in examples:
        if example.split is None:
            raise DataError(f"{example.path} is in no split, though other images are.")
        other = first.setdefault(example.patient, example)
        if other.split != example.split:
            raise DataError(
                f"Patient {example.patient} is in two splits: {other.path} is in {other.split}, "
                f"and {example.path} in {example.split}. Keep each patient in one."
            )
    return examples


def train_and_calibration(
    examples: Sequence[Example], *, top_up: bool
) -> tuple[list[Example], list[Example]]:
    """Holds a fifth of the train patients back for calibration if the data has few or none there.

    Otherwise `top_up` holds back a tenth, so that every source has some.
    """
    train = [example for example in examples if example.split is Split.TRAIN]
    calibration = [example for example in examples if example.split is Split.CALIBRATION]
    candidates = [example for example in train if not example.backbone_only]
    held: set[str] = set()
    if len(calibration) < len(train) / 20:
        held = one_patient_in(5, candidates)
    elif top_up:
        held = one_patient_in(10, candidates)
    return (
        [example for example in train if example.patient not in held],
        calibration + [example for example in train if example.patient in held],
    )


def one_patient_in(count: int, examples: Iterable[Example]) -> set[str]:
    """Evenly from each source and class, so that small data has both classes on both sides."""
    kinds: dict[str, tuple] = {}
    for e in examples:
        kind = (bool(e.pneumonia), e.pneumonia is not None, e.source, e.population, e.kind)
        kinds[e.patient] = max(kind, kinds.get(e.patient, kind))
    alike = defaultdict(list)
    for patient in sorted(kinds, key=lambda name: hashlib.sha256(name.encode()).digest()):
        alike[kinds[patient]].append(patient)
    return {patient for group in alike.values() for patient in group[count // 2 :: count]}


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    """At most that many, from all through the list."""
    count = min(most, len(items))
    return [items[index * len(items) // count] for index in range(count)]
