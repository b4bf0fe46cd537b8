"""Reads a class activation map: its peak and its side."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .preprocessing import Region

# The weaker half's peak heat as a share of the stronger's. Between the two, no side is given.
ONE_SIDED_BELOW = 0.5
BILATERAL_FROM = 0.6


class Side(StrEnum):
    """The patient's side: their right is the image's left."""

    RIGHT = "right"
    LEFT = "left"
    BILATERAL = "bilateral"
    UNAVAILABLE = "unavailable"


@dataclass(frozen=True)
class HeatScale:
    """The activations at which colour starts and is full. The same for every film."""

    cold: float
    hot: float


@dataclass(frozen=True)
class HeatMap:
    cells: NDArray[np.float32]  # The activation map
    region: Region  # The part of the film that it covers
    scale: HeatScale

    def heat(self, size: tuple[int, int]) -> NDArray[np.float32]:
        """The region, smoothly enlarged. 0 is the cold end of the scale, and 1 the hot end."""
        smooth = np.asarray(Image.fromarray(self.cells).resize(size, Image.Resampling.BICUBIC))
        return (smooth - self.scale.cold) / (self.scale.hot - self.scale.cold)

    def peak(self) -> tuple[float, float]:
        """As x and y, in fractions of the whole film."""
        side = 112
        row, column = divmod(int(self.heat((side, side)).argmax()), side)
        return self.region.point((column + 0.5) / side, (row + 0.5) / side)

    def side(self) -> Side:
        """Compares the halves' peaks, leaving out the middle column: that is the mediastinum."""
        half = self.cells.shape[1] // 2
        floor = float(np.median(self.cells))
        right, left = self.cells[:, :half].max(), self.cells[:, -half:].max()
        weaker, stronger = sorted([float(right), float(left)])
        if stronger <= max(self.scale.cold, floor):
            return Side.UNAVAILABLE
        balance = (weaker - floor) / (stronger - floor)
        if balance < ONE_SIDED_BELOW:
            return Side.RIGHT if right > left else Side.LEFT
        return Side.BILATERAL if balance >= BILATERAL_FROM else Side.UNAVAILABLE
