"""Fills this installation from a backup, or from another home."""

import re
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.utils import timezone

from apps.accounts.models import Clinic, User
from apps.inference.models import Chore, Heartbeat
from apps.inference.queue import has_ready_worker
from pulmoscan.database import migrate
from pulmoscan.home import is_in_use

from . import snapshots
from .folders import FILES, KEY, SETTINGS, Folder, sha256_of

# They say where the old server kept things, which isn't for the new one to use unasked.
PLACES = re.compile(r"(?m)^(?=\s*(export )?(DATABASE_URL|REDIS_URL|AWS_|PULMOSCAN_B[AU]))")


def restore(path: Path, *, overwrite: bool, skip_damaged: bool) -> tuple[int, list[str]]:
    """Gives how many files it restored, and which it skipped. It checks all before writing any."""
    folder = Folder(path)
    if not (sums := folder.sums()):
        raise CommandError(f"There is no finished backup in {path}.")
    _check_room(overwrite)
    damaged = folder.damaged(sums)
    database = next(name for name in sums if name.startswith("database-"))
    if database in damaged or (damaged and not skip_damaged):
        advice = "" if database in damaged else " To restore the rest, add --skip-damaged."
        raise CommandError(f"These are missing or damaged: {_some(damaged)}.{advice}")
    good = sums.keys() - set(damaged)
    names = [name.removeprefix(FILES) for name in sums if name in good and name.startswith(FILES)]
    with tempfile.TemporaryDirectory(dir=settings.HOME) as scratch:
        copy = Path(shutil.copy(path / database, scratch))  # Migrating mustn't touch the backup.
        with snapshots.opened(copy):
            migrate(snapshots.SNAPSHOT)
            _fill(path, names)
    _take_secrets(path, [name for name in (KEY, SETTINGS) if name in good])
    return len(names), damaged


def move_from(home: Path) -> int:
    """The old home is left as it is. Gives how many files were copied."""
    if not (home / "db.sqlite3").is_file() or home.resolve() == settings.HOME:
        raise CommandError(f"{home} is not another PulmoScan home with a SQLite database.")
    if is_in_use(home):
        raise CommandError("Stop the old server first, or its next films would stay behind.")
    _check_room(overwrite=False)
    with tempfile.TemporaryDirectory(dir=settings.HOME) as scratch:
        copy = Path(scratch, "db.sqlite3")
        with (
            closing(sqlite3.connect(home / "db.sqlite3")) as old,
            closing(sqlite3.connect(copy)) as new,
        ):
            old.backup(new)
        with snapshots.opened(copy):
            migrate(snapshots.SNAPSHOT)
            named = snapshots.files_named(snapshots.SNAPSHOT)
            for folder in snapshots.model_folders(snapshots.SNAPSHOT):
                named |= {f"{folder}/{each.name}": "" for each in (home / FILES / folder).iterdir()}
            found = {name: sha256_of(home / FILES / name) for name in named}
            if bad := [
                n for n, known in named.items() if not found[n] or known not in ("", found[n])
            ]:
                raise CommandError(f"These are missing or damaged: {_some(bad)}.")
            _fill(home, list(named))
    _take_secrets(home, [name for name in (KEY, SETTINGS) if (home / name).exists()])
    return len(named)


def _check_room(overwrite: bool) -> None:
    if is_in_use(settings.HOME) or has_ready_worker():
        raise CommandError("Stop the server and its workers first.")
    if Clinic.objects.exists() or User.objects.exists():
        if not overwrite:
            raise CommandError(
                "This installation already has data. Use an empty PULMOSCAN_HOME or database, or "
                "give `restore` --overwrite."
            )
        snapshots.take(settings.HOME / f"before-restore-{timezone.now():%Y%m%d-%H%M%S}.sqlite3")


def _fill(source: Path, names: list[str]) -> None:
    """Files first, so that no row is ever without its file."""
    for name in names:
        default_storage.delete(name)
        with (source / FILES / name).open("rb") as file:
            default_storage.save(name, File(file))
    for passing in (Heartbeat, Chore):
        passing.objects.using(snapshots.SNAPSHOT).all().delete()
    snapshots.put_back()


def _take_secrets(source: Path, names: list[str]) -> None:
    if KEY in names:
        shutil.copy(source / KEY, settings.HOME / KEY)
    if SETTINGS in names and not (settings.HOME / SETTINGS).exists():
        (settings.HOME / SETTINGS).write_text(PLACES.sub("# ", (source / SETTINGS).read_text()))


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")
