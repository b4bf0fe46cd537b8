"""One labelled image, however its data set is laid out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from PIL import Image

from apps.inference.engine.population import Population
from apps.inference.engine.preprocessing import Region
from apps.studies import readers


class DataError(Exception):
    """The data can't be used as it is. The message says where, and what to change."""


class Split(StrEnum):
    TRAIN = "train"
    CALIBRATION = "calibration"
    TEST = "test"
    EXTERNAL = "external"


class Label(StrEnum):
    """What counts as pneumonia."""

    PNEUMONIA = "pneumonia"  # The data's own label
    NIH = "nih"  # Pneumonia among NIH's findings, which were mined from reports


@dataclass(frozen=True, slots=True)
class Example:
    """None, or an empty string, means unknown. It never means negative."""

    path: Path
    patient: str
    split: Split | None = None
    source: str = ""
    population: Population = Population.ADULT
    age: float | None = None
    sex: str = ""
    view: str = ""
    frontal_chest: bool = True
    kind: str = ""  # What the image shows, if not a frontal chest
    pneumonia: bool | None = None
    abnormal: bool | None = None
    findings: frozenset[str] | None = None
    covid: bool | None = None
    tb: bool | None = None
    boxes: tuple[Region, ...] = ()
    # Its resampling gives its label away, so it may teach the backbone but nothing after it.
    backbone_only: bool = False

    @property
    def scorable(self) -> bool:
        """Whether heads are fitted and measured on it."""
        return self.frontal_chest and self.pneumonia is not None and not self.backbone_only

    def inside_a_box(self, point: tuple[float, float]) -> bool:
        return any(box.contains(*point) for box in self.boxes)

    def load(self) -> Image.Image:
        with naming_the_file(self.path):
            return readers.read_pixels(readers.read_file(self.path))


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    try:
        yield
    except readers.UnusableFile as error:
        raise DataError(f"{path}: {error}") from error
