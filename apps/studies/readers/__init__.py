"""Reads a film from the bytes of an image or DICOM file. The content tells the type, not the name.

`read_header` is cheap and decodes no pixels, so the web process calls it. `read_pixels` is for
workers and commands. Both raise `UnusableFile`, and nothing else, on a bad file.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from PIL import Image

from . import dicom, pictures
from .header import Header, Identity
from .isolation import decode_apart
from .refusals import MAX_BYTES, FileFault, UnusableFile, check_bytes, check_not_small, damaged

__all__ = [
    "MAX_BYTES",
    "FileFault",
    "Header",
    "Identity",
    "UnusableFile",
    "check_bytes",
    "read_file",
    "read_header",
    "read_pixels",
]


def read_header(data: bytes) -> Header:
    """Also decides whether the file is accepted as a film."""
    with _reader_for(data) as reader:
        header = reader.read_header(data)
    check_not_small(header.width, header.height)
    return header


def read_pixels(data: bytes, *, apart: bool = False) -> Image.Image:
    """The film as it should be displayed: upright, 8-bit grey, with bone white.

    It is decoded in another process if it might crash this one, or if `apart` says so.
    """
    with _reader_for(data) as reader:
        apart = apart or reader.might_crash(data)
    return decode_apart(_decode, data) if apart else _decode(data)


def read_file(path: Path) -> bytes:
    try:
        check_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        message = f"The file can't be opened: {error.strerror}."
        raise UnusableFile(FileFault.UNREADABLE, message) from error


def _decode(data: bytes) -> Image.Image:
    with _reader_for(data) as reader:
        return reader.read_pixels(data)


@contextmanager
def _reader_for(data: bytes) -> Iterator[ModuleType]:
    check_bytes(len(data))
    try:
        yield dicom if dicom.is_dicom(data) else pictures
    except (UnusableFile, MemoryError):
        raise
    except Exception as error:  # Decoders raise nearly every type on damaged input.
        raise damaged() from error
