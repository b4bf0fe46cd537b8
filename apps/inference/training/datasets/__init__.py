"""Reads a folder of labelled images, in any layout that `train` and `evaluate` know."""

from dataclasses import replace
from pathlib import Path

from . import class_folders, labels_csv, nih, rsna
from .examples import DataError, Example, Label, Split
from .splits import with_splits

__all__ = ["DataError", "Example", "Label", "Split", "read_examples"]


def read_examples(folder: Path, label: Label = Label.PNEUMONIA) -> list[Example]:
    """Every example, each with a split. No image is decoded until it is used."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder.")
    for layout in (labels_csv, nih, rsna, class_folders):
        if examples := layout.read(folder):
            examples = with_splits(examples)
            return _by_nih_label(examples) if label is Label.NIH else examples
    raise DataError(
        f"{folder} holds no labelled images. It needs a labels.csv with the columns file and "
        "label, or a folder for each class, or NIH ChestX-ray14 or RSNA as downloaded."
    )


def _by_nih_label(examples: list[Example]) -> list[Example]:
    """Only the films that have it. Their boxes belong to the other label."""
    labelled = [
        replace(example, pneumonia="Pneumonia" in example.findings, boxes=())
        for example in examples
        if example.findings is not None
    ]
    if not labelled:
        raise DataError("No film has NIH's findings. A labels.csv gives them as nih_findings.")
    return labelled
