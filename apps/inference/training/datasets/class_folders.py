"""A folder for each class, perhaps inside a folder for each split, as in Kermany's download."""

import re
from collections.abc import Mapping
from pathlib import Path

from apps.inference.engine.population import Population
from apps.studies.readers.folders import visible_files

from . import cells
from .examples import DataError, Example

NOTES = {".txt", ".md", ".csv", ".json", ".pdf", ".zip"}
# The patient's part of a file name, in the two editions of Kermany's data.
KERMANY_NAME = re.compile(
    r"person\d+(?=_(bacteria|virus)_)|(NORMAL2-)?IM-\d{4}(?=-\d{4})"
    r"|(BACTERIA|VIRUS|NORMAL)-\d+(?=-\d{4})"
)


def read(folder: Path) -> list[Example]:
    files = [
        path
        for path in visible_files(folder)
        if path.parent != folder and path.suffix.lower() not in NOTES
    ]
    if not any(_named(path.relative_to(folder), cells.LABELS) is not None for path in files):
        return []
    examples = {}
    for path in files:
        example = _example(path, path.relative_to(folder))
        # One edition of Kermany's data holds a second copy of itself.
        examples[path.parts[-3:] if example.source else path] = example
    return list(examples.values())


def _example(path: Path, inside: Path) -> Example:
    pneumonia, split = _named(inside, cells.LABELS), _named(inside, cells.SPLITS)
    if pneumonia is None:
        raise DataError(
            f"{path.parent} is not named for a class. Move its images under pneumonia or "
            "not_pneumonia, or out of the data."
        )
    if kermany := KERMANY_NAME.match(path.name):
        # Its patients are numbered afresh in each split.
        patient = f"{split}/{kermany[0]}"
        return Example(
            path, patient, split, "kermany", Population.CHILD, view="AP", pneumonia=pneumonia
        )
    return Example(path, str(inside), split, pneumonia=pneumonia)


def _named(path: Path, meanings: Mapping[str, cells.Value]) -> cells.Value | None:
    """The meaning of the outermost folder that has one, so that pneumonia/0/ is a pneumonia."""
    names = map(cells.word, path.parent.parts)
    found = sorted((name for name in names if name in meanings), key=str.isdigit)
    return meanings[found[0]] if found else None
