"""The fusion paper's search: one setting at a time, each fixed before the next is tried."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from ..loop import Settings

# The paper's tables 4 and 5: each step's title, its setting, and the values tried.
STEPS: tuple[tuple[str, str, tuple], ...] = (
    ("optimiser", "optimiser", ("Adam", "RMSProp", "SGD", "Adadelta", "Adagrad")),
    ("learning rate", "rate", (1e-2, 1e-3, 1e-4, 1e-5)),
    ("batch size", "batch", (16, 25, 30, 32, 35, 40, 64)),
    (
        "momentum",
        "betas",
        (
            *((first, 0.999) for first in (0.9, 0.92, 0.95, 0.99, 0.992, 0.999, 0.88, 0.8, 0.7)),
            *((0.9, second) for second in (0.997, 0.99, 0.992, 0.97, 0.9, 0.92)),
        ),
    ),
    ("weight decay", "weight_decay", (0, 0.1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)),
    ("epsilon", "epsilon", (1e-7, 1e-8, 1e-6, 1e-3, 0.1, 1)),
    ("learning rate again", "rate", (1e-4, 0.008, 0.005, 2e-4, 3e-4)),
)
Summary = Mapping[str, Any]


def search(trial: Callable[[Settings], Summary]) -> tuple[Settings, dict[str, dict[str, Summary]]]:
    """The most accurate settings tried, and each step's table. A tie goes to the earlier.

    The later steps tune Adam, whichever optimiser won: momentum's two values are Adam's own.
    """
    current = Settings()
    tried = {current: trial(current)}
    tables = {}

    def accuracy(settings: Settings) -> float:
        return tried[settings]["accuracy"]

    for title, setting, values in STEPS:
        step = {str(value): replace(current, **{setting: value}) for value in values}
        for settings in tqdm(step.values(), f"Searching: {title}"):
            if settings not in tried:
                tried[settings] = trial(settings)
        tables[title] = {value: tried[settings] for value, settings in step.items()}
        current = max((s for s in (current, *step.values()) if s.optimiser == "Adam"), key=accuracy)
    return max(tried, key=accuracy), tables
