"""Says whether the newest of a series of films differ from those before them.

docs/quality.md gives the false alarms and the delays that these settings have in simulation.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
WINDOWS = (25, 50, 100, 200)  # A gross fault shows in a few films, and a slight one needs many.
LEAST_PAST, MOST_PAST = 100, 1000
# A window's p-value must be under this, divided by how many such windows a month's films fill.
STRICTNESS = 0.0001
# A busy machine can prove a shift too small to matter.
LEAST_GAP_IN_SCORES, LEAST_RISE_IN_REFUSALS = 0.2, 0.05


@dataclass(frozen=True)
class Shift:
    films: int
    before: float
    after: float


@dataclass(frozen=True)
class Test:
    chance: Callable[[Values, Values], float]  # Of so large a difference, if nothing had changed
    summary: Callable[[Values], np.floating]

    def shift(self, values: Values, fresh: int, films_a_month: float) -> Shift | None:
        """The surest, if there is one. `values` are oldest first; the last `fresh` are suspect."""
        found = []
        for window in WINDOWS:
            past, recent = values[:-window][-MOST_PAST:], values[-window:]
            if window <= fresh and len(past) >= LEAST_PAST:
                chance = self.chance(past, recent)
                if chance < STRICTNESS / max(films_a_month / window, 1):
                    before, after = (float(self.summary(part)) for part in (past, recent))
                    found.append((chance, window, Shift(window, before, after)))
        return min(found)[-1] if found else None


def chance_of_scores(past: Values, recent: Values) -> float:
    """Kolmogorov and Smirnov's test, which also sees scores bunch up about the same median."""
    every = np.concatenate([past, recent])
    below = [np.sort(part).searchsorted(every, "right") / len(part) for part in (past, recent)]
    gap = float(np.abs(below[0] - below[1]).max())
    if gap < LEAST_GAP_IN_SCORES:
        return 1
    return min(2 * math.exp(-2 * gap**2 * len(past) * len(recent) / len(every)), 1)


def chance_of_refusals(past: Values, recent: Values) -> float:
    """Fisher's exact test, for a rise. A refusal is 1."""
    if recent.mean() - past.mean() < LEAST_RISE_IN_REFUSALS:
        return 1
    seen, refused = int(recent.sum()), int(recent.sum() + past.sum())
    ways = sum(
        math.comb(len(recent), count) * math.comb(len(past), refused - count)
        for count in range(seen, min(refused, len(recent)) + 1)
    )
    return ways / math.comb(len(past) + len(recent), refused)


SCORES, REFUSALS = Test(chance_of_scores, np.median), Test(chance_of_refusals, np.mean)
