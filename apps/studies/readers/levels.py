"""Brings more than 8 bits of grey down to 8."""

import numpy as np
from numpy.typing import NDArray


def sample(pixels: NDArray) -> NDArray:
    """An even grid of the pixels, enough for statistics on a film of any size."""
    step = max(1, min(pixels.shape[:2]) // 256)
    return pixels[::step, ::step]


def used_range(values: NDArray) -> tuple[float, float]:
    """The darkest and brightest values, leaving out dead pixels and burnt-in markers."""
    low, high = np.percentile(values, [0.1, 99.9])
    return float(low), float(high)


def to_8_bits(values: NDArray, low: float, high: float) -> NDArray[np.uint8]:
    scaled = (values.astype(np.float32) - low) * (255 / ((high - low) or 1))
    return np.rint(scaled.clip(0, 255)).astype(np.uint8)
