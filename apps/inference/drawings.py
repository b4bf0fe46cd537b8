"""A film's pictures. Two are stored with its analysis, and the rest are drawn when asked for."""

from dataclasses import astuple
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from PIL import Image

from apps.studies import readers
from apps.studies.models import Film

from .engine import pictures
from .engine.heatmap import HeatMap, HeatScale
from .engine.preprocessing import Region
from .models import Analysis

PLAIN = {"image": pictures.display_jpeg, "preview": pictures.preview_jpeg}


def store_plain(analysis: Analysis, film: Image.Image) -> None:
    for kind, draw in PLAIN.items():
        getattr(analysis, kind).save(f"{kind}.jpg", ContentFile(draw(film)), save=False)


def activation(film: Image.Image, heat: HeatMap) -> dict[str, Any]:
    return {
        "cells": heat.cells.tolist(),
        "region": astuple(heat.region),
        "scale": astuple(heat.scale),
        "size": film.size,
    }


def heat_map_of(analysis: Analysis) -> HeatMap:
    stored = analysis.activation
    assert stored
    cells = np.array(stored["cells"], np.float32)
    return HeatMap(cells, Region(*stored["region"]), HeatScale(*stored["scale"]))


def heat_layer(analysis: Analysis) -> ContentFile:
    assert analysis.activation
    png = pictures.heat_png(analysis.activation["size"], heat_map_of(analysis))
    return ContentFile(png, f"{analysis.pk}-heat.png")


def overlay(analysis: Analysis, side: int = pictures.OVERLAY_SIDE) -> ContentFile:
    with analysis.image.open("rb") as file:
        film = Image.open(file, formats=["JPEG"])
        film.draft("L", (side, side))  # Decodes a large one at a fraction of its size.
        jpeg = pictures.overlay_jpeg(film, heat_map_of(analysis), side)
    return ContentFile(jpeg, f"{analysis.pk}-overlay.jpg")


def from_original(film: Film, kind: str) -> ContentFile | None:
    """For a film with no analysis, so that a clinician can read it though the workers are down."""
    with film.original.open("rb") as file:
        try:
            pixels = readers.read_pixels(file.read(), apart=True)
        except readers.UnusableFile:
            return None
    return ContentFile(PLAIN[kind](pixels), f"{film.pk}-{kind}.jpg")
