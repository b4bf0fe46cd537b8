"""Plots how loss and accuracy went in training."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def plot_curves(runs: Mapping[str, Sequence[Mapping[str, float]]], path: Path) -> None:
    figure = Figure(figsize=(10, 2.8 * len(runs)), layout="constrained")
    rows = figure.subplots(len(runs), 2, squeeze=False)
    for row, (name, curves) in zip(rows, runs.items(), strict=True):
        epochs = range(1, len(curves) + 1)
        for axes, measure in zip(row, ("accuracy", "loss"), strict=True):
            for prefix, label in (("", "Training"), ("validation_", "Validation")):
                axes.plot(epochs, [epoch[prefix + measure] for epoch in curves], ".-", label=label)
            axes.set(title=f"{name}: {measure}", xlabel="Epoch")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.legend()
    figure.savefig(path, dpi=100)
