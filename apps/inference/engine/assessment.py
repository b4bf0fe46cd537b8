"""What the engine says about a film."""

from dataclasses import dataclass
from enum import StrEnum

from PIL import Image

from .findings import Findings
from .gate import Sight
from .heatmap import HeatMap, Side
from .population import Population
from .tiers import CutPoints, Tier


class Reason(StrEnum):
    """Why a film that could be read has no score."""

    NOT_FRONTAL_CHEST = "not_frontal_chest"
    LATERAL = "lateral"
    BLANK = "blank"
    BAD_EXPOSURE = "bad_exposure"
    CUT_OFF = "lungs_cut_off"
    BAD_PHOTO = "bad_photo"
    INFANT = "infant"
    NO_HEAD = "no_head_for_age"


@dataclass(frozen=True)
class Estimate:
    head: Population
    score: float
    margin: float
    cut_points: CutPoints
    heat_map: HeatMap
    findings: Findings | None = None  # From a bundle that has them. They never set the tier.

    @property
    def tier(self) -> Tier:
        return self.cut_points.tier(self.score)

    @property
    def side(self) -> Side:
        return Side.UNAVAILABLE if self.tier is Tier.LOW else self.heat_map.side()


@dataclass(frozen=True)
class Assessment:
    """Has a reason or an estimate, never both."""

    film: Image.Image  # After its corrections
    corrections: tuple[Sight, ...] = ()
    reason: Reason | None = None
    estimate: Estimate | None = None
