"""Maps a score to a tier."""

from dataclasses import dataclass
from enum import StrEnum


class Tier(StrEnum):
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"


class Preset(StrEnum):
    SCREENING = "screening"  # The bundle's own LOW cut, chosen to miss few pneumonias
    PAPER = "paper"


@dataclass(frozen=True)
class CutPoints:
    low: float
    high: float

    def __post_init__(self) -> None:
        if not 0 <= self.low <= self.high <= 1:
            raise ValueError("Cut-points must be in order, from 0 to 1")

    def tier(self, score: float) -> Tier:
        if score < self.low:
            return Tier.LOW
        return Tier.MEDIUM if score < self.high else Tier.HIGH


PAPER_CUT_POINTS = CutPoints(0.35, 0.65)
