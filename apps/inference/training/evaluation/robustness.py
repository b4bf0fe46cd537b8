"""Scores films again after harmless changes, and after mishaps."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from PIL import Image
from tqdm import tqdm

from apps.inference.engine.assessor import Assessor
from apps.inference.engine.processor import on_all_cores
from apps.inference.engine.tiers import Preset, Tier

from ..datasets.splits import evenly
from ..mishaps import MISHAPS, as_jpeg, with_border
from .readings import Reading, read, share

Change = Callable[[Image.Image, Generator], Image.Image]
FILMS_FOR_CHANGES, PNEUMONIAS_FOR_MISHAPS = 600, 200  # Of each head's films, and in all
FEWER_BEHIND_A_GATE = 5  # Such a bundle takes from two to ten times as long over a film.

HARMLESS: dict[str, Change] = {
    "25% black border": lambda film, _: with_border(film, 0),
    "25% white margin": lambda film, _: with_border(film, 255),
    "resized, JPEG quality 60": lambda film, _: as_jpeg(_resized(film), 60),
}


def robustness_figures(
    assessor: Assessor, readings: Sequence[Reading], preset: Preset
) -> dict[str, Any]:
    scored = [r for r in readings if r.example.scorable and r.tier]
    by_head = {head: [r for r in scored if r.scored_by(head)] for head in assessor.bundle.heads}
    fewer = 1 if assessor.bundle.gate else FEWER_BEHIND_A_GATE
    films = {h: evenly(part, FILMS_FOR_CHANGES // fewer) for h, part in by_head.items() if part}
    flagged = [
        reading
        for part in films.values()
        for reading in evenly(
            [r for r in part if r.example.pneumonia and r.tier is not Tier.LOW],
            PNEUMONIAS_FOR_MISHAPS // fewer // len(films),
        )
    ]
    total = len(HARMLESS) * sum(map(len, films.values())) + len(MISHAPS) * len(flagged)
    progress = tqdm(desc="Simulating mishaps", total=total, unit="film", disable=not total)

    def again(before: Sequence[Reading], change: Change) -> list[Reading]:
        def changed(index: int) -> Reading:
            example = before[index].example
            film = change(example.load(), np.random.default_rng(index))
            progress.update()
            return read(assessor, example, film, preset)

        return list(on_all_cores(changed, range(len(before))))

    def same_tier(before: Sequence[Reading], change: Change) -> dict[str, Any]:
        return share(a.tier is b.tier for a, b in zip(before, again(before, change), strict=True))

    with progress:
        return {
            "same_tier": {
                head: {name: same_tier(part, change) for name, change in HARMLESS.items()}
                for head, part in films.items()
            },
            "mishaps": {m.name: _outcomes(again(flagged, m.apply)) for m in MISHAPS if flagged},
        }


def _outcomes(after: Sequence[Reading]) -> dict[str, Any]:
    return {
        "refused": share(r.refusal is not None for r in after),
        "put_right": share(bool(r.corrections) for r in after),
        "turned_low": share(r.tier is Tier.LOW for r in after),
    }


def _resized(film: Image.Image) -> Image.Image:
    """To three quarters, unless that would leave less than the backbone takes."""
    scale = 0.75 if min(film.size) >= 300 else 1.5
    return film.resize((round(film.width * scale), round(film.height * scale)))
