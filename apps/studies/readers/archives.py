"""Opens the files in a ZIP, one at a time and only in memory."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from .folders import is_clutter
from .refusals import FileFault, UnusableFile, check_bytes, damaged
from .wording import _

MAX_ZIP_BYTES = 1000 * 1024 * 1024
MAX_UNPACKED_BYTES = 8 * 1024**3
MAX_FILES = 10_000
# Python can't limit what the other methods unpack in one step.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def is_zip(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06"))


@contextmanager
def open_zip(file: IO[bytes], most_unpacked: int = MAX_UNPACKED_BYTES) -> Iterator[zipfile.ZipFile]:
    """Checks the limits from its directory, before anything is unpacked."""
    if file.seek(0, 2) > MAX_ZIP_BYTES:
        raise _too_large(_("The file is larger than %d MB.") % (MAX_ZIP_BYTES >> 20))
    try:
        # Opening it makes an object of every entry, so first see how long the list is.
        end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
        too_long = end[zipfile._ECD_SIZE] > 1000 * MAX_FILES  # type: ignore[attr-defined]
        archive = None if too_long else zipfile.ZipFile(file)
    except Exception as error:
        raise damaged() from error
    if archive is None or len(members(archive)) > MAX_FILES:
        raise _too_large(_("The file holds more than %s files.") % f"{MAX_FILES:,}")
    if sum(entry.file_size for entry in archive.infolist()) > most_unpacked:
        raise _too_large(_("The file unpacks to more than %s MB.") % f"{most_unpacked >> 20:,}")
    with archive:
        yield archive


def members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [
        entry
        for entry in archive.infolist()
        if not entry.filename.endswith("/")
        and not any(map(is_clutter, PurePosixPath(entry.filename).parts))
    ]


def read_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    check_bytes(entry.file_size)
    if entry.flag_bits & 1 or entry.compress_type not in METHODS:
        message = _(
            "The ZIP has a password, or an unusual packing. Unpack it, and send the folder."
        )
        raise UnusableFile(FileFault.UNSUPPORTED, message)
    try:
        with archive.open(entry) as member:
            return member.read(entry.file_size)  # No more than it declared, and CRC-checked
    except Exception as error:
        raise damaged() from error


def _too_large(problem: str) -> UnusableFile:
    return UnusableFile(FileFault.TOO_LARGE, problem + " " + _("Send it in smaller parts."))
