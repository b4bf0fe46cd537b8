"""The other papers' augmentation: one random change of pose and brightness, as Keras makes it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray


@dataclass(frozen=True)
class Variation:
    """The most of each change, either way. Half of all squares are also mirrored."""

    rotation: float = 0  # Degrees
    shear: float = 0  # Degrees
    zoom: float = 0
    shift: tuple[float, float] = (0, 0)  # Fractions of the width and the height
    brightness: tuple[float, float] = (1, 1)  # The least and the greatest factor

    def apply(self, square: NDArray[np.float32], rng: Generator) -> NDArray[np.float32]:
        """What comes into view is filled with the nearest pixel."""
        turn, shear = np.radians(rng.uniform(-1, 1, 2) * (self.rotation, self.shear))
        zoom = (1 + rng.uniform(-1, 1, 2) * self.zoom) * (rng.choice([-1, 1]), 1)
        matrix = (
            np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
            @ np.array([[1, -np.sin(shear)], [0, np.cos(shear)]])
            * zoom
        )
        centre = np.full(2, (len(square) - 1) / 2)
        shift = rng.uniform(-1, 1, 2) * self.shift * len(square)
        moved = cv2.warpAffine(
            square,
            np.column_stack([matrix, centre + shift - matrix @ centre]),
            square.shape,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.asarray(moved * rng.uniform(*self.brightness), np.float32)
