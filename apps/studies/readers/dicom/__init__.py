"""Reads DICOM radiographs."""

from io import BytesIO

from PIL import Image

from ..header import Header
from . import attributes, display
from .parsing import is_dicom, open_radiograph

__all__ = ["is_dicom", "read_header", "read_pixels"]


def read_header(data: bytes) -> Header:
    return attributes.describe(open_radiograph(BytesIO(data)))


def read_pixels(data: bytes) -> Image.Image:
    return display.render(open_radiograph(BytesIO(data)))
