"""NIH ChestX-ray14 as it is downloaded, whole or only some of its twelve archives."""

import logging
from pathlib import Path

from apps.inference.engine.population import Population, population_for
from apps.studies.readers.folders import visible_files
from apps.studies.readers.tables import Row

from . import cells
from .examples import Example, Split

logger = logging.getLogger(__name__)


def read(folder: Path) -> list[Example]:
    table = max(folder.glob("Data_Entry_2017*.csv"), default=None)
    if table is None:
        return []
    images = {path.name: path for path in visible_files(folder)}
    test_list = folder / "test_list.txt"
    tested = set(test_list.read_text().split()) if test_list.exists() else None

    def example(row: Row) -> Example | None:
        name = row["image_index"]
        if name not in images:
            return None
        findings = cells.findings(row["finding_labels"]) or frozenset()
        age = _age(row["patient_age"])
        return Example(
            path=images[name],
            patient=row["patient_id"],
            split=None if tested is None else Split.TEST if name in tested else Split.TRAIN,
            source="nih",
            population=population_for(age) or Population.CHILD,
            age=age,
            sex=row["patient_gender"] or row["patient_sex"],
            view=row["view_position"],
            pneumonia="Pneumonia" in findings,
            abnormal=bool(findings),
            findings=findings,
        )

    rows = cells.each_row(table, {"image_index", "finding_labels", "patient_id"}, example)
    examples = [example for example in rows if example]
    if len(examples) < len(rows):
        logger.warning("Found %d of the %d images that %s lists.", len(examples), len(rows), table)
    return examples


def _age(text: str) -> float | None:
    """The first release wrote ages as "058Y", and has a few of over 400."""
    years = text.removesuffix("Y")
    return float(years) if years.isdigit() and int(years) <= 130 else None
