"""Writes an evaluation as a page, with plots and the worst misses."""

import json
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay, PrecisionRecallDisplay, RocCurveDisplay

from apps.inference.engine.gate import put_right
from apps.inference.engine.pictures import overlay_jpeg
from apps.inference.engine.population import Population

from .. import card, metrics, tables
from . import Evaluation
from .accuracy import truth_and_scores
from .readings import Reading

MISSES = 6
PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>PulmoScan evaluation</title>
<style>
  body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 1rem }
  table { border-collapse: collapse; margin: 1rem 0 }
  th, td { border-bottom: 1px solid #d5dbe1; padding: .3rem .8rem; text-align: left }
  img { max-width: 100%% }
</style>
%s</html>
"""


def write_page(evaluation: Evaluation, text: str, folder: Path) -> Path:
    """`text` is the Markdown that the page starts with."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "figures.json").write_text(json.dumps(evaluation.figures))
    parts = [text]
    for head in evaluation.figures["heads"]:
        readings = [r for r in evaluation.readings if r.scored_by(Population(head))]
        if metrics.has_both_classes(truth_and_scores(readings)[0]):
            _plots(readings).savefig(folder / f"{head}-plots.png", dpi=100)
            parts += [
                f"## Plots: {head} head",
                f"![ROC, precision-recall, reliability and confusion plots]({head}-plots.png)",
            ]
        ranked = sorted(readings, key=lambda reading: reading.estimate.score)
        parts += [
            f"## Worst misses: {head} head",
            "The pneumonias with the lowest scores:",
            _gallery([r for r in ranked if r.example.pneumonia], folder, f"{head}-missed"),
            "The other films with the highest scores:",
            _gallery([r for r in ranked[::-1] if not r.example.pneumonia], folder, f"{head}-false"),
        ]
    page = folder / "index.html"
    page.write_text(PAGE % card.as_html("\n\n".join(parts)), encoding="utf-8")
    return page


def _plots(readings: Sequence[Reading]) -> Figure:
    truth, scores = truth_and_scores(readings)
    figure = Figure(figsize=(10, 9), layout="constrained")
    roc, precision, reliability, confusion = figure.subplots(2, 2).ravel()
    RocCurveDisplay.from_predictions(truth, scores, name="Model", ax=roc, plot_chance_level=True)
    roc.set(title="ROC", xlabel="1 - specificity", ylabel="Sensitivity")
    PrecisionRecallDisplay.from_predictions(truth, scores, name="Model", ax=precision)
    precision.set(title="Precision and recall", xlabel="Sensitivity", ylabel="PPV")
    said, seen, _ = metrics.reliability(truth, scores)
    reliability.plot([0, 1], [0, 1], "k--", said, seen, "o-")
    reliability.set(title="Reliability, classes weighted equally", xlabel="Score", ylabel="Rate")
    flagged = scores >= readings[0].estimate.cut_points.low
    ConfusionMatrixDisplay.from_predictions(
        truth, flagged, ax=confusion, cmap="Blues", colorbar=False
    )
    confusion.set(title="Confusion at the LOW cut", xlabel="Tier", ylabel="Label")
    confusion.set(xticklabels=["LOW", "MEDIUM or HIGH"], yticklabels=["Other", "Pneumonia"])
    return figure


def _gallery(readings: Sequence[Reading], folder: Path, prefix: str) -> str:
    rows = []
    for place, reading in enumerate(readings[:MISSES], 1):
        film = reduce(put_right, reading.corrections, reading.example.load())
        name = f"{prefix}-{place}.jpg"
        (folder / name).write_bytes(overlay_jpeg(film, reading.estimate.heat_map, side=280))
        file = tables.plain(reading.example.path.name)
        rows.append([f"![Heat map]({name})", file, f"{reading.estimate.score:.3f}"])
    return tables.table(["Heat map", "File", "Score"], rows)
