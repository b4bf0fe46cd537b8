"""A backup's folder. docs/backup.md describes it. Its list is replaced last, and all at once."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from django.core.management import CommandError

FORMAT = 1
FILES, SUMS, FORMAT_FILE = "files/", "SHA256SUMS", "FORMAT"
KEY, SETTINGS = "secret_key", "settings.env"


def sha256_of(path: Path) -> str:
    """Empty if it can't be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


@dataclass(frozen=True)
class Folder:
    path: Path

    def sums(self) -> dict[str, str]:
        """Each file's hash by its name. Empty if no backup has been finished here."""
        if not (self.path / SUMS).exists():
            return {}
        if (self.path / FORMAT_FILE).read_text().strip() != str(FORMAT):
            raise CommandError("The backup is from a newer PulmoScan. Upgrade this one to read it.")
        with (self.path / SUMS).open() as lines:
            sums = {line[66:].rstrip("\n"): line[:64] for line in lines}
        if any(name.startswith("/") or ".." in PurePosixPath(name).parts for name in sums):
            raise CommandError(f"{SUMS} names a file outside the backup.")
        return sums

    def damaged(self, sums: dict[str, str]) -> list[str]:
        return [name for name, known in sums.items() if sha256_of(self.path / name) != known]

    def write(self, name: str, content: bytes) -> str:
        """Gives its hash. It is safely on the disk only after `finish`."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path / "partial"
        partial.write_bytes(content)
        partial.replace(path)
        return hashlib.sha256(content).hexdigest()

    def finish(self, sums: dict[str, str]) -> None:
        """Then removes what the list no longer names, such as an erased patient's files."""
        lines = "".join(f"{known}  {name}\n" for name, known in sums.items())
        self.write(f"{SUMS}.new", lines.encode())
        os.sync()
        (self.path / f"{SUMS}.new").replace(self.path / SUMS)
        os.sync()
        for path in [*(self.path / FILES).rglob("*"), *self.path.glob("database-*")]:
            if str(path.relative_to(self.path)) not in sums and path.is_file():
                path.unlink()
