"""The RSNA Pneumonia Detection Challenge as it is downloaded. Only its train part has labels."""

from collections import defaultdict
from pathlib import Path

from tqdm import tqdm

from apps.inference.engine.population import Population, population_for
from apps.inference.engine.preprocessing import Region
from apps.studies import readers
from apps.studies.readers.tables import Row

from . import cells
from .examples import Example, naming_the_file


def read(folder: Path) -> list[Example]:
    table = max(folder.glob("stage_?_train_labels.csv"), default=None)
    if table is None:
        return []
    stage = table.name.removesuffix("_train_labels.csv")
    boxes: dict[str, list[list[float]]] = defaultdict(list)  # Each box has a row of its own.

    def add(row: Row) -> None:
        found = boxes[row["patientid"]]
        if cells.choice(row, "target", cells.YES_NO):
            found.append([cells.number(row, name) or 0 for name in ("x", "y", "width", "height")])

    cells.each_row(table, {"patientid", "target"}, add)
    abnormal: dict[str, bool] = {}
    if (classes := folder / f"{stage}_detailed_class_info.csv").exists():
        abnormal = dict(
            cells.each_row(
                classes,
                {"patientid", "class"},
                lambda row: (row["patientid"], row["class"] != "Normal"),
            )
        )
    return [
        _example(folder / f"{stage}_train_images" / f"{name}.dcm", found, abnormal.get(name))
        for name, found in tqdm(boxes.items(), "Reading headers", unit="film")
    ]


def _example(path: Path, boxes: list[list[float]], abnormal: bool | None) -> Example:
    with naming_the_file(path):
        header = readers.read_header(readers.read_file(path))
    across, down = header.width, header.height
    return Example(
        path=path,
        patient=path.stem,
        source="rsna",
        population=population_for(header.age) or Population.CHILD,
        age=header.age,
        sex=header.identity.sex,
        view=header.view,
        pneumonia=bool(boxes),
        abnormal=abnormal,
        boxes=tuple(
            Region(x / across, y / down, (x + w) / across, (y + h) / down) for x, y, w, h in boxes
        ),
    )
