"""What a file says about its film."""

from dataclasses import dataclass, field, replace
from datetime import date, time, timedelta

# View Position (PS3.3 C.8.1.2), and what vendors write there instead.
LATERAL_VIEWS = {"LL", "RL", "LAT", "LATERAL"}


@dataclass(frozen=True)
class Identity:
    """Whose film it is, according to one source. Any part may be missing."""

    number: str = ""
    name: str = ""
    birth_date: date | None = None
    sex: str = ""

    def age_on(self, day: date, otherwise: float | None = None) -> float | None:
        """In years, by the birth date if there is one."""
        born = self.birth_date
        return years_between(born, day) if born and born <= day else otherwise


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
    sop_class_uid: str = ""
    modality: str = ""
    accession_number: str = ""
    manufacturer: str = ""
    machine_model: str = ""
    station: str = ""

    @property
    def is_lateral(self) -> bool:
        return self.view in LATERAL_VIEWS

    @property
    def is_frontal(self) -> bool:
        return self.view in ("PA", "AP")

    def believable(self, today: date) -> "Header":
        """Without dates that can't be true. A console's clock is less trusted than a birth date."""
        latest = today + timedelta(days=1)  # The sender may be in another time zone.
        born, taken_on = self.identity.birth_date, self.taken_on
        born = born if born and born <= today else None
        taken_on = taken_on if taken_on and (born or date.min) <= taken_on <= latest else None
        return replace(self, identity=replace(self.identity, birth_date=born), taken_on=taken_on)

    def age_at_exposure(self, today: date) -> float | None:
        header = self.believable(today)
        return header.identity.age_on(header.taken_on or today, self.age)


def years_between(born: date, day: date) -> float:
    """Whole on each birthday, so that a child of one is never taken for an infant."""
    years = day.year - born.year - ((day.month, day.day) < (born.month, born.day))
    return years or min((day - born).days / 365.25, 0.99)
