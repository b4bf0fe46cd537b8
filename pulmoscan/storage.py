"""Local file storage that survives a power cut."""

import os
from contextlib import suppress
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class SyncedStorage(FileSystemStorage):
    """A file is on disk, and so is its name, before `save` returns."""

    ERRORS = (OSError,)

    def _save(self, name: str, content: File) -> str:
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
        return name
