"""Which head scores a patient of a given age."""

from enum import StrEnum


class Population(StrEnum):
    ADULT = "adult"
    CHILD = "child"


def population_for(age: float | None) -> Population | None:
    """None for an infant, on whom no head was trained."""
    if age is None or age >= 6:
        return Population.ADULT
    return Population.CHILD if age >= 1 else None
