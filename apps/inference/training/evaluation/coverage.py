"""What the gate lets through, and which other diseases the model calls LOW."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from apps.inference.engine.tiers import Tier

from ..datasets import Example
from .readings import Reading, share

OTHER_DISEASES: dict[str, Callable[[Example], bool]] = {
    "tuberculosis": lambda example: bool(example.tb),
    "pneumothorax": lambda example: "Pneumothorax" in (example.findings or ()),
    "mass": lambda example: "Mass" in (example.findings or ()),
}


def low_figures(readings: Sequence[Reading]) -> dict[str, Any]:
    """Of the patients for whom the bundle has a head."""
    return {
        disease: share(r.tier is Tier.LOW for r in readings if r.unchecked and has(r.example))
        for disease, has in OTHER_DISEASES.items()
    }


def gate_figures(readings: Sequence[Reading], unseen_kinds: Collection[str]) -> dict[str, Any]:
    films = [r for r in readings if r.example.frontal_chest]
    others = [r for r in readings if not r.example.frontal_chest]

    def refused(group: Sequence[Reading]) -> dict[str, Any]:
        return share(r.refusal is not None for r in group)

    return {
        "other_images_refused": refused(others),
        "unseen_kinds_refused": refused([r for r in others if r.example.kind in unseen_kinds]),
        "by_kind": {
            kind: refused([r for r in others if r.example.kind == kind])
            for kind in sorted({r.example.kind for r in others})
        },
        "chest_films_refused": refused(films),
        "chest_films_corrected": share(bool(r.corrections) for r in films),
        "by_source": {
            source: refused([r for r in films if r.example.source == source])
            for source in sorted({r.example.source for r in films})
        },
    }
