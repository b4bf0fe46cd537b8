"""The folder that holds an installation's state."""

import fcntl
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def open_home() -> Path:
    home = Path(os.environ.get("PULMOSCAN_HOME") or "~/.pulmoscan").expanduser().resolve()
    home.mkdir(parents=True, exist_ok=True)
    if home.stat().st_mode & 0o077:
        home.chmod(0o700)
    return home


def secret_key(home: Path) -> str:
    """Made on first use. Linking is atomic, so processes that start together agree on one."""
    path = home / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as file, suppress(FileExistsError):
            file.write(secrets.token_urlsafe(50))
            file.flush()
            os.fsync(file.fileno())
            os.link(file.name, path)
    return path.read_text().strip()


def mark_in_use(home: Path) -> None:
    """Until this process ends, however it does."""
    fcntl.flock(os.open(home, os.O_RDONLY), fcntl.LOCK_SH)


def is_in_use(home: Path) -> bool:
    descriptor = os.open(home, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False
