"""A folder with a labels.csv, and perhaps a boxes.csv. docs/models.md lists the columns."""

import os
import unicodedata
from collections import defaultdict
from pathlib import Path

from apps.inference.engine.population import Population, population_for
from apps.inference.engine.preprocessing import Region
from apps.studies.readers.tables import SEXES, UNKNOWN, Row

from . import cells
from .examples import Example

SYNONYMS = {
    "pneumonia": "label",
    **dict.fromkeys(["filename", "file_name", "path", "image"], "file"),
    **dict.fromkeys(["patient_id", "patientid", "patient_number"], "patient"),
    **dict.fromkeys(["age_years", "patient_age"], "age"),
    "gender": "sex",
    "source": "set",
}
RSNA_CLASSES = {"opacity": True, "other abnormal": True, "normal": False}
RSNA_FULL_SIZE = 1024


def read(folder: Path) -> list[Example]:
    tables = {path.name.lower(): path for path in folder.iterdir()}
    if "labels.csv" not in tables:
        return []
    boxes: dict[Path, list[Region]] = defaultdict(list)
    if "boxes.csv" in tables:
        columns = {"file", "x", "y", "width", "height"}
        cells.each_row(
            tables["boxes.csv"], columns, lambda row: boxes[_path(folder, row)].append(_box(row))
        )
    lines: dict[Path, int] = {}

    def example(row: Row) -> Example:
        path = _path(folder, row)
        if lines.setdefault(path, row.line) != row.line:
            raise ValueError(f"{row['file']} is already on line {lines[path]}")
        return _example(row, path, tuple(boxes.get(path, ())))

    return cells.each_row(tables["labels.csv"], {"file", "label"}, example, SYNONYMS)


def _path(folder: Path, row: Row) -> Path:
    for form in ("NFC", "NFD"):  # macOS stores an accent apart from its letter.
        path = folder / unicodedata.normalize(form, row["file"]).replace("\\", "/")
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return path
    raise ValueError(f"there is no file {row['file']!r} in {folder}")


def _box(row: Row) -> Region:
    x, y, width, height = (cells.number(row, name) for name in ("x", "y", "width", "height"))
    if x is None or y is None or not width or not height or max(x + width, y + height) > 1.01:
        raise ValueError("a box needs x, y, width and height, as fractions of the image")
    return Region(x, y, x + width, y + height)


def _example(row: Row, path: Path, boxes: tuple[Region, ...]) -> Example:
    age = cells.number(row, "age")
    if age is not None and age > 130:
        raise ValueError(f"age is {row['age']!r}; give it in years")
    split = cells.choice(row, "split", cells.SPLITS)
    if "split" in row.cells and split is None:
        raise ValueError("split is empty; fill in every row's, or remove the column")
    findings = cells.findings(row["nih_findings"])
    abnormal = cells.choice(row, "rsna_class", RSNA_CLASSES)
    population = cells.choice(row, "population", {p.value: p for p in Population})
    source_px = cells.number(row, "source_px") or RSNA_FULL_SIZE
    patient = row["patient"].lower()
    return Example(
        path=path,
        patient=row["file"] if patient in UNKNOWN else patient,
        split=split,
        source=row["set"],
        population=population or population_for(age) or Population.CHILD,
        age=age,
        sex=cells.choice(row, "sex", SEXES) or "",
        view=row["view"].upper(),
        frontal_chest=cells.choice(row, "frontal_chest", cells.YES_NO) is not False,
        kind=row["kind"],
        pneumonia=cells.choice(row, "label", cells.LABELS),
        abnormal=bool(findings) if abnormal is None and findings is not None else abnormal,
        findings=findings,
        covid=cells.choice(row, "covid", cells.YES_NO),
        tb=cells.choice(row, "tb", cells.YES_NO),
        boxes=boxes,
        backbone_only=row["set"] == "rsna" and source_px < RSNA_FULL_SIZE,
    )
