"""Simulates what goes wrong with real films: to teach the gate, and to measure it."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageOps

from apps.inference.engine.gate import Sight


def cut_off(film: Image.Image, rng: Generator) -> Image.Image:
    """Loses a third or more of the lungs. The bottom of a film is mostly abdomen."""
    width, height = film.size
    share = rng.uniform(0.3, 0.5)
    boxes = [
        (width * share, 0, width, height),
        (0, 0, width * (1 - share), height),
        (0, height * (share + 0.03), width, height),
        (0, 0, width, height * (0.85 - share)),
    ]
    return film.crop(boxes[rng.integers(4)])


def too_dark(film: Image.Image, rng: Generator) -> Image.Image:
    """Crushes the darker half or more of the film, lungs included, to black."""
    pixels = np.asarray(film, np.float32)
    floor = np.percentile(pixels, rng.uniform(50, 80))
    return to_film((pixels - floor) * rng.uniform(0.6, 2))


def too_pale(film: Image.Image, rng: Generator) -> Image.Image:
    """Burns the brighter three quarters or more of the film out to white."""
    pixels = np.asarray(film, np.float32)
    ceiling = np.percentile(pixels, rng.uniform(8, 27))
    return to_film(255 + (pixels - ceiling) * rng.uniform(0.6, 2.5))


def glare(film: Image.Image, rng: Generator, strength: float | None = None) -> Image.Image:
    """A lamp's reflection over the lungs, by default strong enough to hide what is under it."""
    strength = strength or rng.uniform(1.0, 2.2)
    y, x = np.mgrid[0 : 1 : film.height * 1j, 0 : 1 : film.width * 1j].astype(np.float32)
    x, y = x - rng.uniform(0.2, 0.8), y - rng.uniform(0.25, 0.65)
    angle = rng.uniform(0, np.pi)
    along = (x * np.cos(angle) + y * np.sin(angle)) / rng.uniform(0.15, 0.45)
    across = (y * np.cos(angle) - x * np.sin(angle)) / rng.uniform(0.12, 0.25)
    light = strength * np.exp(-((along**2 + across**2) ** rng.uniform(0.8, 2)))
    return to_film(np.asarray(film) + 255 * light)


def skew(film: Image.Image, rng: Generator) -> Image.Image:
    """A photo taken from well to one side, with the camera tilted."""
    corners = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]], float)
    far_edge = (np.arange(2) + rng.integers(4)) % 4
    corners[far_edge] *= rng.uniform(1.5, 2.1)
    angle = np.radians(rng.uniform(18, 42) * rng.choice([-1, 1]))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    quad = (corners @ turn * rng.uniform(0.9, 1.15) + 1) / 2 * film.size
    return film.transform(
        film.size,
        Image.Transform.QUAD,
        quad.ravel().tolist(),
        Image.Resampling.BILINEAR,
        fillcolor=int(rng.choice([0, 255, int(rng.integers(256))])),
    )


def with_border(film: Image.Image, grey: int) -> Image.Image:
    """Adds a quarter of the film's size on every side."""
    return ImageOps.expand(film, (film.width // 4, film.height // 4), grey)


def as_jpeg(film: Image.Image, quality: int) -> Image.Image:
    file = BytesIO()
    film.save(file, "JPEG", quality=quality)
    return Image.open(file).convert("L")


def to_film(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8))


@dataclass(frozen=True)
class Mishap:
    name: str
    sight: Sight  # What the gate should see
    apply: Callable[[Image.Image, Generator], Image.Image]


MISHAPS = (
    Mishap("turned left", Sight.TURNED_LEFT, lambda film, _: film.rotate(90, expand=True)),
    Mishap("turned right", Sight.TURNED_RIGHT, lambda film, _: film.rotate(270, expand=True)),
    Mishap("upside down", Sight.UPSIDE_DOWN, lambda film, _: film.rotate(180)),
    Mishap("negative", Sight.NEGATIVE, lambda film, _: ImageOps.invert(film)),
    Mishap("lungs cut off", Sight.CUT_OFF, cut_off),
    Mishap("too dark", Sight.BAD_EXPOSURE, too_dark),
    Mishap("too pale", Sight.BAD_EXPOSURE, too_pale),
    Mishap("heavy glare", Sight.BAD_PHOTO, glare),
    Mishap("heavy skew", Sight.BAD_PHOTO, skew),
)


def random_mishap(rng: Generator) -> Mishap:
    """Cut-off lungs come in four kinds, and are the hardest to see, so they are drawn more."""
    odds = np.array([4.0 if mishap.sight is Sight.CUT_OFF else 1.0 for mishap in MISHAPS])
    return MISHAPS[rng.choice(len(MISHAPS), p=odds / odds.sum())]
