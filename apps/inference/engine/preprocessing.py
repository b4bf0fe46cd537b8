"""Turns a film into the square that the backbone takes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIZE = 224
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Region:
    """A rectangle, in fractions of a film's width and height from its top left."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    def box(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        width, height = size
        return (
            round(self.left * width),
            round(self.top * height),
            round(self.right * width),
            round(self.bottom * height),
        )

    def point(self, x: float, y: float) -> tuple[float, float]:
        """A point given in fractions of this region, in fractions of the whole film."""
        return self.left + x * (self.right - self.left), self.top + y * (self.bottom - self.top)

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass(frozen=True)
class Prepared:
    pixels: NDArray[np.float32]  # SIZE × SIZE, from 0 (black) to 1 (white)
    region: Region  # The part of the film that they show
    grey_levels: float  # How many of the 255 levels that part spans


@dataclass(frozen=True)
class Preprocessing:
    """A bundle's own steps. The backbone's graph applies `mean` and `std`."""

    crop_borders: bool
    stretch_contrast: bool
    size: int = SIZE
    mean: tuple[float, float, float] = IMAGENET_MEAN
    std: tuple[float, float, float] = IMAGENET_STD
    clahe: bool = False  # And then Lanczos, as LungCV has it

    def apply(self, film: Image.Image) -> Prepared:
        region = exposed_region(film) if self.crop_borders else Region()
        # Cropping first keeps the border from bleeding into the square's edge.
        inside = film.crop(region.box(film.size))
        square = np.asarray(inside.resize((self.size, self.size), Image.Resampling.BILINEAR))
        low, high = grey_range(square)
        if self.clahe:
            square = np.asarray(
                equalised(inside).resize((self.size, self.size), Image.Resampling.LANCZOS)
            )
        pixels = stretch(square) if self.stretch_contrast else square / np.float32(255)
        return Prepared(pixels, region, high - low)


def equalised(film: Image.Image) -> Image.Image:
    import cv2  # Few bundles need it, and the web process imports this module.

    clahe = cv2.createCLAHE(clipLimit=2.0, tileGridSize=(8, 8))
    return Image.fromarray(clahe.apply(np.asarray(film)))


def grey_range(pixels: NDArray[np.uint8]) -> tuple[int, int]:
    """The 0.5th and 99.5th percentiles, so that a marker or a speck doesn't set the range."""
    shares = np.bincount(pixels.ravel(), minlength=256).cumsum() / pixels.size
    low, high = shares.searchsorted([0.005, 0.995])
    return int(low), int(high)


def stretch(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    low, high = grey_range(pixels)
    return ((pixels.astype(np.float32) - low) / max(high - low, 1)).clip(0, 1)


def exposed_region(film: Image.Image) -> Region:
    """What is left of a film without its black borders and white margins."""
    step = max(1, min(film.size) // 256)
    pixels = np.asarray(film.reduce(step))
    height, width = pixels.shape
    left, top, right, bottom = 0, 0, width, height
    for _ in range(4):  # A scan can have a black border inside a white margin, and so on.
        inside = pixels[top:bottom, left:right]
        low, high = grey_range(inside)
        rows, columns = _picture_lines(inside, low, high), _picture_lines(inside.T, low, high)
        if min(len(rows), len(columns)) < 32:
            break
        found = (left + columns[0], top + rows[0], left + columns[-1] + 1, top + rows[-1] + 1)
        if found == (left, top, right, bottom):
            break
        left, top, right, bottom = map(int, found)
    return Region(left / width, top / height, right / width, bottom / height)


def _picture_lines(pixels: NDArray[np.uint8], low: int, high: int) -> NDArray[np.intp]:
    """The rows that aren't border. A border is flat and dark or white, but may carry a label."""
    ordered = np.sort(pixels[:, ::2].astype(np.int16), axis=1)
    skip = ordered.shape[1] // 16
    dark, bright = ordered[:, skip], ordered[:, -1 - skip]
    span = high - low
    flat = bright - dark <= 0.05 * span
    extreme = (bright <= low + 0.2 * span) | (dark >= high - 0.1 * span)
    return np.flatnonzero(~(flat & extreme))
