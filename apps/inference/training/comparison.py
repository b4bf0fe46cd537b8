"""Sets several bundles side by side on one split."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from apps.inference.engine.assessor import Assessor
from apps.inference.engine.bundle import SHORT_HASH, Bundle
from apps.inference.engine.tiers import Preset

from . import metrics, tables
from .datasets import DataError, Example, Label
from .evaluation.accuracy import truth_and_scores
from .evaluation.readings import read, read_all

TABLE, PLOT = "comparison.md", "comparison.png"


@dataclass(frozen=True)
class Entry:
    """One head of one bundle."""

    name: str
    head: str
    megabytes: float
    figures: Mapping[str, Any]  # As metrics.summary gives them
    milliseconds: float | None = None

    @classmethod
    def of(
        cls, bundle: Bundle, head: str, figures: Mapping[str, Any], time: float | None = None
    ) -> "Entry":
        size = sum(map(len, bundle.files.values())) / 1e6
        return cls(_name(bundle), head, size, figures, time)


def run(bundles: Sequence[Bundle], examples: Sequence[Example]) -> list[Entry]:
    labelled = {example.population for example in examples if example.scorable}
    for bundle in bundles:
        if labelled.isdisjoint(bundle.heads):
            raise DataError(
                f"No film here is labelled for model {_name(bundle)}, which has heads for: "
                f"{', '.join(bundle.heads)}."
            )
    return [entry for bundle in bundles for entry in _run(bundle, examples)]


def stored(bundles: Sequence[Bundle], split: str) -> list[Entry]:
    """What `train` measured. Refuses figures that plainly come from different films or labels."""
    entries = []
    films_of: dict[str, tuple] = {}
    for bundle in bundles:
        name, heads = _name(bundle), bundle.figures.get(split, {}).get("heads")
        if not heads:
            raise DataError(f"Model {name} holds no figures for the {split} split. Add --data.")
        for head, figures in heads.items():
            counts = [figures[key] for key in ("films", "pneumonias", "patients")]
            films = (bundle.training.get("label", Label.PNEUMONIA), *counts)
            if films_of.setdefault(head, films) != films:
                raise DataError(
                    f"Model {name} was measured on other films or labels than those before it. "
                    "Add --data, to run them all on the same."
                )
            half = figures["operating_points"]["half"]
            both = {
                "auroc": figures["auroc"],
                "intervals": half["intervals"] | figures["intervals"],
            }
            entries.append(Entry.of(bundle, head, half | both))
    return entries


def as_table(entries: Sequence[Entry]) -> str:
    return tables.table(
        ["Head", "Model", "Films", "Accuracy at 0.5", "AUROC", "Size, MB", "CPU ms a film"],
        (
            [
                entry.head,
                tables.plain(entry.name),
                sum(entry.figures["confusion"].values()),
                tables.with_interval(entry.figures, "accuracy"),
                tables.with_interval(entry.figures, "auroc"),
                f"{entry.megabytes:.1f}",
                "not run" if entry.milliseconds is None else f"{entry.milliseconds:.0f}",
            ]
            for entry in _by_head(entries)
        ),
    )


def write(entries: Sequence[Entry], folder: Path) -> None:
    (folder / TABLE).write_text(as_table(entries) + "\n", encoding="utf-8")
    entries = _by_head(entries)
    figure = Figure(figsize=(12, 1.2 + 0.4 * len(entries)), layout="constrained")
    accuracy, auroc, size, speed = figure.subplots(1, 4, sharey=True)
    for row, entry in enumerate(entries):
        colour = "C0" if entry.head == entries[0].head else "C1"
        for axes, key in ((accuracy, "accuracy"), (auroc, "auroc")):
            if key in entry.figures["intervals"]:
                axes.plot(entry.figures["intervals"][key], [row, row], colour)
                axes.plot(entry.figures[key], row, "o", color=colour)
        size.barh(row, entry.megabytes, 0.5, color=colour)
        speed.barh(row, entry.milliseconds or 0, 0.5, color=colour)
    accuracy.set_yticks(range(len(entries)), [f"{e.name}, {e.head}" for e in entries])
    accuracy.invert_yaxis()
    accuracy.set_title("Accuracy at 0.5, 95% interval")
    auroc.set_title("AUROC, 95% interval")
    size.set_title("Size, MB")
    speed.set_title("CPU ms a film")
    speed.set_visible(any(entry.milliseconds for entry in entries))
    figure.savefig(folder / PLOT, dpi=100)


def _run(bundle: Bundle, examples: Sequence[Example]) -> Iterator[Entry]:
    """The time is the processor's, over all cores, and includes reading the file and the gate."""
    assessor = Assessor.on_all_cores(bundle)
    for head in bundle.heads:
        if films := [e for e in examples if e.scorable and e.population is head]:
            read(assessor, films[0], films[0].load(), Preset.SCREENING)  # The first is slow.
            start = time.process_time()
            readings = read_all(assessor, films, Preset.SCREENING)
            milliseconds = 1000 * (time.process_time() - start) / len(films)
            patients = [film.patient for film in films]
            figures = metrics.summary(*truth_and_scores(readings), patients=patients)
            yield Entry.of(bundle, head, figures, milliseconds)


def _by_head(entries: Sequence[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.head)


def _name(bundle: Bundle) -> str:
    label = " on NIH's label" * (bundle.training.get("label") == Label.NIH)
    return f"{bundle.hash[:SHORT_HASH]} ({bundle.recipe}{label})"
