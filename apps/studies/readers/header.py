"""What a file says about its film."""

from dataclasses import dataclass, field
from datetime import date, time

# View Position (PS3.3 C.8.1.2), and what vendors write there instead.
LATERAL_VIEWS = {"LL", "RL", "LAT", "LATERAL"}


@dataclass(frozen=True)
class Identity:
    """Whose film it is, according to one source. Any part may be missing."""

    number: str = ""
    name: str = ""
    birth_date: date | None = None
    sex: str = ""


@dataclass(frozen=True)
class Header:
    media_type: str
    extension: str
    width: int
    height: int
    # The rest comes from DICOM only.
    identity: Identity = field(default_factory=Identity)
    age: float | None = None
    taken_on: date | None = None
    taken_time: time | None = None
    view: str = ""
    study_uid: str = ""
    series_uid: str = ""
    instance_uid: str = ""
    accession_number: str = ""
    manufacturer: str = ""
    machine_model: str = ""
    station: str = ""

    @property
    def is_lateral(self) -> bool:
        return self.view in LATERAL_VIEWS

    @property
    def age_at_exposure(self) -> float | None:
        born = self.identity.birth_date
        if born and self.taken_on and born <= self.taken_on:
            return years_between(born, self.taken_on)
        return self.age


def years_between(born: date, day: date) -> float:
    """Whole on each birthday, so that a child of one is never taken for an infant."""
    years = day.year - born.year - ((day.month, day.day) < (born.month, born.day))
    return years or min((day - born).days / 365.25, 0.99)
