"""Reads a folder of labelled images, in any layout that `train` and `evaluate` know."""

from pathlib import Path

from . import class_folders, labels_csv, nih, rsna
from .examples import DataError, Example, Split
from .splits import with_splits

__all__ = ["DataError", "Example", "Split", "read_examples"]


def read_examples(folder: Path) -> list[Example]:
    """Every example, each with a split. No image is decoded until it is used."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder.")
    for layout in (labels_csv, nih, rsna, class_folders):
        if examples := layout.read(folder):
            return with_splits(examples)
    raise DataError(
        f"{folder} holds no labelled images. It needs a labels.csv with the columns file and "
        "label, or a folder for each class, or NIH ChestX-ray14 or RSNA as downloaded."
    )
