"""Local file storage that survives a power cut."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class SyncedStorage(FileSystemStorage):
    """A file is on disk, and so is its name, before `save` returns."""

    ERRORS = (OSError,)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._has_held_files = self._holds_files()

    def _holds_files(self) -> bool:
        return any(Path(self.location).glob("*"))

    def _save(self, name: str, content: File) -> str:
        # What is written under a disk's empty mount point is hidden when the disk comes back.
        if self._has_held_files and not self._holds_files():
            raise OSError(f"{self.location} has gone, or its disk is unplugged")
        wanted = Path(self.path(name))
        # Every folder that gains an entry: the file's own, and the parent of each new one.
        folders = [wanted.parent, *(f.parent for f in wanted.parents if not f.exists())]
        try:
            name = super()._save(name, content)  # type: ignore[misc]
        except OSError:
            with suppress(OSError):
                wanted.unlink()  # On a full disk, the part that was written
            raise
        for path in [Path(self.path(name)), *folders]:
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        self._has_held_files = True
        return name
