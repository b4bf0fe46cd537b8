"""Arranges quality's figures as the rows and marks that templates draw."""

from dataclasses import dataclass
from datetime import date
from itertools import islice, pairwise
from typing import Any

from django.utils.translation import gettext_lazy as _

from apps.quality.accuracy import AGE_BANDS, Grouping
from apps.quality.figures import Figures
from apps.quality.forms import TIERS

HEADS = {"adult": _("Age 6 and over, or unknown"), "child": _("Age 1 to 5")}
POINTS = {"not_low": _("MEDIUM or HIGH counts as a flag"), "high": _("Only HIGH counts as a flag")}
MEASURES = {
    "sensitivity": (_("Sensitivity"), _("Of the pneumonias, how many were flagged")),
    "specificity": (_("Specificity"), _("Of the others, how many were not flagged")),
    "ppv": (_("PPV"), _("Of those flagged, how many had pneumonia")),
    "npv": (_("NPV"), _("Of those not flagged, how many had none")),
}
AUROC = (_("AUROC"), _("How often a pneumonia outscores another film. 0.5 is chance, 1 perfect."))


@dataclass(frozen=True)
class Row:
    """One measure, of two things side by side."""

    key: str
    name: Any
    meaning: Any
    first: Figures | None
    second: Figures | None


@dataclass(frozen=True)
class Mark:
    """In fractions of a chart, from its top left."""

    of: Figures
    x: float
    y: float
    top: float
    bottom: float


def side_by_side(first: Figures, second: Figures | None) -> list[tuple[Any, list[Row]]]:
    """Titled groups of rows. Each argument is an `accuracy`."""
    second = second or {}
    return [
        *(
            (
                title,
                [
                    Row(key, *words, first[point][key], second.get(point, {}).get(key))
                    for key, words in MEASURES.items()
                ],
            )
            for point, title in POINTS.items()
        ),
        (_("Whatever the cut-points"), [Row("auroc", *AUROC, first["auroc"], second.get("auroc"))]),
    ]


def accuracy(figures: Figures, chosen: str) -> dict[str, Any]:
    """`chosen` names the group to show in full. Without one, that is every study."""
    groups = [g | {"id": f"{g['by']}-{g['key']}", "label": _label(g)} for g in figures["groups"]]
    group = next((group for group in groups if group["id"] == chosen), None)
    shown = group or figures["overall"]
    card = _group_card(group["card"]) if group else (figures["card"] or {}).get("accuracy")
    ours = shown["accuracy"]
    return {
        "group": group,
        "shown": shown,
        "groupings": [(by.label, [g for g in groups if g["by"] == by]) for by in Grouping],
        "measures": ours and side_by_side(ours, card),
        "reliability": ours and _reliability(ours),
        "card_reliability": list(pairwise(_reliability(card or {}))),
    }


def comparison(figures: Figures) -> dict[str, Any]:
    moves = iter(figures["moves"])
    return {
        "figures": figures,
        "matrix": [(label, list(islice(moves, len(TIERS)))) for _tier, label in TIERS],
        "heads": [
            (HEADS[head["head"]], was, was["accuracy"] and side_by_side(was["accuracy"], now))
            for head in figures["heads"]
            for was, now in [(head["baseline"], head["candidate"]["accuracy"])]
            if was["studies"]
        ],
    }


def batches(machine: Figures) -> dict[str, Any]:
    """A machine's scores and refusals, over time."""
    found = [
        batch | {end: date.fromisoformat(batch[end]) for end in ("first", "last")}
        for batch in machine["batches"]
    ]
    places = [((place + 0.5) / len(found), batch) for place, batch in enumerate(found)]
    most = next(top for top in (0.1, 0.2, 0.5, 1) if all(b["refused"] <= top for b in found))
    return {
        "rows": found,
        "scores": [
            Mark(b, x, *(1 - b[name] for name in ("median", "upper_quartile", "lower_quartile")))
            for x, b in places
            if b["median"] is not None
        ],
        "refusals": [Mark(b, x, y := 1 - b["refused"] / most, y, 1) for x, b in places],
        "most_refused": round(100 * most),
    }


def _label(group: Figures) -> Any:
    if not group["key"]:
        return _("Not recorded")
    return AGE_BANDS[group["key"]][1] if group["by"] == Grouping.AGE else group["name"]


def _group_card(card: Figures | None) -> Figures | None:
    if card is None:
        return None
    values = {name: {"value": value} for name, value in card.items() if value is not None}
    return {"auroc": values["auroc"], "not_low": values}


def _reliability(accuracy: Figures) -> list[Mark]:
    return [
        Mark(point, point["score"], *(1 - point[name] for name in ("value", "high", "low")))
        for point in accuracy.get("reliability", ())
    ]
