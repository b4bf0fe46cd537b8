"""Figures as the cells of Markdown tables."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

Figures = Mapping[str, Any]


def plain(text: str) -> str:
    """A name from someone's data, kept from being read as Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split())) or "unnamed"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = list(rows)
    return tabulate(body, header, "github", disable_numparse=True) if body else ""


def share(part: Figures) -> str:
    return f"{part['share']:.1%} ({part['count']}/{part['of']})" if part["of"] else "n/a"


def number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def with_interval(figures: Figures, key: str) -> str:
    if figures[key] is None or key not in figures["intervals"]:
        return number(figures[key])
    low, high = figures["intervals"][key]
    return f"{number(figures[key])} ({number(low)} to {number(high)})"
