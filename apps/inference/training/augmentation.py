"""Varies a film as hospitals, machines and file formats do, without changing what it shows."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from apps.inference.engine.preprocessing import SIZE, Region, exposed_region, stretch

from .mishaps import as_jpeg, glare, to_film

Resampling = Image.Resampling
CELLS = SIZE // 32  # The side of the backbone's feature maps


def augment(
    film: Image.Image, boxes: Sequence[Region], rng: Generator
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A square for the backbone, and how much of each feature cell the boxes cover."""
    mask = Image.new("L", film.size)
    for box in boxes:
        ImageDraw.Draw(mask).rectangle(box.box(film.size), fill=255)
    crop = exposed_region(film).box(film.size)

    # Resampling through a random size hides the size that each source was saved at.
    side = int(rng.integers(170, 330))
    method = [Resampling.BILINEAR, Resampling.BICUBIC, Resampling.LANCZOS][rng.integers(3)]
    film, mask = (image.crop(crop).resize((side, side), method) for image in (film, mask))

    pose = _random_pose(side, rng)
    fill = int(rng.choice([0, 0, int(rng.integers(60)), int(rng.integers(256))]))
    film, mask = (
        image.transform(
            (SIZE, SIZE), Image.Transform.AFFINE, pose, Resampling.BICUBIC, fillcolor=grey
        )
        for image, grey in ((film, fill), (mask, 0))
    )
    cover = np.asarray(mask.reduce(SIZE // CELLS), np.float32) / np.float32(255)
    return stretch(np.asarray(_random_look(film, rng))), cover


def _random_pose(side: int, rng: Generator) -> list[float]:
    """Rotation, zoom, stretch, shift and mirror, as the matrix from the square to the film."""
    angle = np.radians(rng.triangular(-14, 0, 14))
    zoom = rng.triangular(0.8, 0.97, 1.18) * rng.uniform(0.94, 1.06, 2) * side / SIZE
    zoom[0] *= rng.choice([-1, 1])
    matrix = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * zoom
    centre = side * (0.5 + rng.triangular(-0.07, 0, 0.07, 2))
    return np.column_stack([matrix, centre - matrix @ [SIZE / 2, SIZE / 2]]).ravel().tolist()


def _random_look(film: Image.Image, rng: Generator) -> Image.Image:
    """Tone curve, local contrast, sharpness, uneven light, labels, noise and compression."""
    pixels = stretch(np.asarray(film)) ** np.exp(rng.triangular(-0.6, 0, 0.6))
    pixels += rng.triangular(-0.09, 0, 0.09) * np.sin(2 * np.pi * pixels)
    film = to_film(pixels * 215 + 20)  # Leaves room for what sharpening adds.
    if rng.random() < 0.4:
        film = film.filter(ImageFilter.UnsharpMask(rng.uniform(4, 30), int(rng.integers(90)), 0))
    if rng.random() < 0.3:
        film = film.filter(ImageFilter.UnsharpMask(rng.uniform(0.6, 2), int(rng.integers(120)), 0))
    elif rng.random() < 0.3:
        film = film.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1)))
    if rng.random() < 0.08:
        film = glare(film, rng, strength=rng.uniform(0.02, 0.12))
    if rng.random() < 0.2:
        place = (int(rng.choice([2, SIZE - 50])), int(rng.integers(SIZE - 12)))
        label = "".join(rng.choice(list("LRAP 0123"), rng.integers(1, 8)))
        ImageDraw.Draw(film).text(place, label, 255, font_size=int(rng.integers(7, 16)))
    if rng.random() < 0.3:
        film = to_film(np.asarray(film) + rng.normal(0, rng.uniform(1, 5), (SIZE, SIZE)))
    return as_jpeg(film, int(rng.integers(45, 95))) if rng.random() < 0.4 else film
