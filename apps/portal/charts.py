"""Where the marks of a chart go, in fractions of its width and height. Templates draw them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from apps.reports.dashboard import Interval, Tally
from apps.studies.models import Study

MOST_LABELS = 4
FILLED = 0.72  # Of the room that each column has


@dataclass(frozen=True)
class Block:
    tally: Tally
    top: float
    height: float


@dataclass(frozen=True)
class Column:
    interval: Interval
    left: float
    width: float
    blocks: list[Block]
    is_labelled: bool

    @property
    def middle(self) -> float:
        return self.left + self.width / 2


@dataclass(frozen=True)
class Columns:
    columns: list[Column]
    grid: list[tuple[int, float]]  # A count, and how far down it is


@dataclass(frozen=True)
class Point:
    study: Study
    x: float
    y: float


def bars(tallies: Sequence[Tally]) -> list[tuple[Tally, float]]:
    longest = max((tally.count for tally in tallies), default=0) or 1
    return [(tally, tally.count / longest) for tally in tallies]


def columns(intervals: Sequence[Interval]) -> Columns:
    step = _round_step(max(interval.total for interval in intervals) / 4)
    room, every = 1 / len(intervals), math.ceil(len(intervals) / MOST_LABELS)
    drawn = [
        Column(
            interval,
            left=(place + (1 - FILLED) / 2) * room,
            width=FILLED * room,
            blocks=_stacked(interval.tiers, 4 * step),
            is_labelled=place % every == every // 2,
        )
        for place, interval in enumerate(intervals)
    ]
    return Columns(drawn, [(line * step, 1 - line / 4) for line in range(5)])


def trend(studies: Sequence[Study]) -> list[Point]:
    """Scores by the day of exposure, oldest first. Empty if there is only one."""
    scored = sorted(
        (study for study in studies if study.tier and not study.withdrawn_because),
        key=lambda study: (study.taken_on, study.received_at),
    )
    if len(scored) < 2:
        return []
    first = scored[0].taken_on
    days = (scored[-1].taken_on - first).days
    return [
        Point(
            study,
            x=(study.taken_on - first).days / days if days else place / (len(scored) - 1),
            y=1 - (study.score or 0),
        )
        for place, study in enumerate(scored)
    ]


def _stacked(tallies: Sequence[Tally], full: int) -> list[Block]:
    blocks, top = [], 1.0
    for tally in tallies:
        if tally.count:
            top -= tally.count / full
            blocks.append(Block(tally, top, tally.count / full))
    return blocks


def _round_step(least: float) -> int:
    scale = 10 ** math.floor(math.log10(max(least, 1)))
    return next(scale * factor for factor in (1, 2, 3, 5, 10) if scale * factor >= least)
