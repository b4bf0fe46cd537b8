"""Draws what people look at: the film, the heat map, and one over the other."""

from io import BytesIO

import numpy as np
from PIL import Image

from .heatmap import HeatMap

DISPLAY_SIDE = 16_384  # Far beyond any detector, and within what browsers and JPEG can hold
PREVIEW_SIDE = 512
OVERLAY_SIDE = 768
HEAT_SIDE = 256
OVERLAY_OPACITY = 0.6

# Heat, then red, green, blue and alpha. The legend in portal.css shows the same colours.
COLOUR_STOPS = np.array(
    [
        [0.0, 255, 224, 102, 0],
        [0.2, 255, 224, 102, 25],
        [0.45, 255, 212, 59, 170],
        [0.7, 253, 126, 20, 235],
        [1.0, 224, 31, 31, 255],
    ]
)
PALETTE = np.column_stack(
    [np.interp(np.linspace(0, 1, 256), COLOUR_STOPS[:, 0], stop) for stop in COLOUR_STOPS.T[1:]]
).astype(np.uint8)


def display_jpeg(film: Image.Image) -> bytes:
    return _encoded(_within(film, DISPLAY_SIDE), "JPEG", quality=93)


def preview_jpeg(film: Image.Image) -> bytes:
    """From PREVIEW_SIDE to twice that: shrinking by a whole number is several times quicker."""
    return _encoded(film.reduce(max(1, max(film.size) // PREVIEW_SIDE)), "JPEG", quality=80)


def heat_png(size: tuple[int, int], heat_map: HeatMap) -> bytes:
    """The colours alone, in the shape of the whole film, to be laid over it at any opacity."""
    layer = _heat_layer(heat_map, _fitted(size, HEAT_SIDE))
    return _encoded(layer, "PNG", compress_level=1)


def overlay_jpeg(film: Image.Image, heat_map: HeatMap, side: int = OVERLAY_SIDE) -> bytes:
    overlay = _within(film, side).convert("RGB")
    layer = _heat_layer(heat_map, overlay.size, OVERLAY_OPACITY).convert("RGBA")
    overlay.paste(layer, mask=layer)
    return _encoded(overlay, "JPEG", quality=85)


def _heat_layer(heat_map: HeatMap, size: tuple[int, int], opacity: float = 1) -> Image.Image:
    left, top, right, bottom = heat_map.region.box(size)
    heat = heat_map.heat((max(right - left, 1), max(bottom - top, 1)))
    layer = Image.new("L", size)
    layer.paste(Image.fromarray((heat.clip(0, 1) * 255).astype(np.uint8)), (left, top))
    layer.putpalette((PALETTE * [1, 1, 1, opacity]).astype(np.uint8).tobytes(), "RGBA")
    return layer


def _within(film: Image.Image, side: int) -> Image.Image:
    if max(film.size) <= side:
        return film
    return film.resize(_fitted(film.size, side), Image.Resampling.HAMMING)


def _fitted(size: tuple[int, int], side: int) -> tuple[int, int]:
    width, height = (max(1, round(length * side / max(size))) for length in size)
    return width, height


def _encoded(image: Image.Image, kind: str, **options: int) -> bytes:
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
