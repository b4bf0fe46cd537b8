"""Decides, from the backbone's features, whether an image is a film that can be scored."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps


class Sight(StrEnum):
    """What the gate can see in an image."""

    FRONTAL_CHEST = "frontal_chest"
    NOT_CHEST = "not_chest"
    LATERAL = "lateral"
    TURNED_LEFT = "turned_left"
    TURNED_RIGHT = "turned_right"
    UPSIDE_DOWN = "upside_down"
    NEGATIVE = "negative"
    CUT_OFF = "cut_off"
    BAD_EXPOSURE = "bad_exposure"
    BAD_PHOTO = "bad_photo"


TURN_BACK = {
    Sight.TURNED_LEFT: Image.Transpose.ROTATE_270,
    Sight.TURNED_RIGHT: Image.Transpose.ROTATE_90,
    Sight.UPSIDE_DOWN: Image.Transpose.ROTATE_180,
}
CORRECTABLE = {*TURN_BACK, Sight.NEGATIVE}


def put_right(film: Image.Image, sight: Sight) -> Image.Image:
    return ImageOps.invert(film) if sight is Sight.NEGATIVE else film.transpose(TURN_BACK[sight])


@dataclass(frozen=True)
class Gate:
    """A softmax over the sights. A film passes when the first is at least `threshold` likely."""

    sights: tuple[Sight, ...]
    weights: NDArray[np.float32]  # sights × features
    bias: NDArray[np.float32]
    threshold: float

    def chances(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        logits = (features @ self.weights.T + self.bias).astype(np.float64)
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def look(self, features: NDArray[np.float32]) -> Sight:
        chances = self.chances(features)
        if chances[0] >= self.threshold:
            return Sight.FRONTAL_CHEST
        return self.sights[1 + int(chances[1:].argmax())]
