"""Reads DICOM radiographs."""

from io import BytesIO

from PIL import Image
from pydicom import uid

from ..header import Header
from . import attributes, display
from .parsing import is_dicom, open_radiograph

__all__ = ["is_dicom", "might_crash", "read_header", "read_pixels"]


def read_header(data: bytes) -> Header:
    return attributes.describe(open_radiograph(BytesIO(data)))


def read_pixels(data: bytes) -> Image.Image:
    return display.render(open_radiograph(BytesIO(data)))


def might_crash(data: bytes) -> bool:
    """Whether a native codec other than Pillow's JPEG would see the pixels."""
    syntax = open_radiograph(BytesIO(data)).file_meta.TransferSyntaxUID
    return syntax.is_compressed and syntax not in (uid.JPEGBaseline8Bit, uid.RLELossless)
