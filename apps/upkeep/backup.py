"""Backs up the database, every file that it names, and the secrets."""

import hashlib
import uuid
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import DEFAULT_DB_ALIAS
from filelock import FileLock, Timeout

from apps.accounts.models import AuditEntry, Clinic

from . import snapshots
from .folders import FILES, FORMAT, FORMAT_FILE, KEY, SETTINGS, Folder, sha256_of

MOST_SNAPSHOTS = 5


@dataclass(frozen=True)
class Outcome:
    files: int
    copied: int
    damaged: list[str]  # Missing from the server's own storage, or changed there


def back_up(path: Path, *, recheck: bool = False) -> Outcome:
    """`recheck` reads the files that are there already, and copies again any that have changed."""
    folder = _made_ready(path)
    try:
        with FileLock(path / "lock", timeout=0):
            return _back_up(folder, recheck)
    except Timeout:
        raise CommandError(f"Another backup into {path} is running.") from None


def _made_ready(path: Path) -> Folder:
    path = path.resolve()
    if path == settings.HOME or settings.MEDIA_ROOT in (path, *path.parents):
        raise CommandError("That is where the data itself is kept. Choose another folder.")
    path.mkdir(parents=True, exist_ok=True)
    if not (path / FORMAT_FILE).exists():
        if {each.name for each in path.iterdir()} - {"lost+found"}:
            raise CommandError(f"{path} holds other files. Choose an empty or a new folder.")
        path.chmod(0o700)
        Folder(path).write(FORMAT_FILE, b"%d\n" % FORMAT)
    return Folder(path)


def _back_up(folder: Folder, recheck: bool) -> Outcome:
    before = folder.sums()
    _check_is_ours(folder, before)
    for unfinished in folder.path.glob("database-*"):
        if unfinished.name not in before:
            unfinished.unlink()
    for name in folder.damaged(before) if recheck else []:
        del before[name]
    held = {name: known for name, known in before.items() if (folder.path / name).exists()}
    known_before, database = len(held), f"database-{uuid.uuid4().hex[:8]}.sqlite3"
    for _ in range(MOST_SNAPSHOTS):
        snapshots.take(folder.path / database)
        with snapshots.opened(folder.path / database):
            snapshots.check()
            wanted = snapshots.files_named(snapshots.SNAPSHOT) | _model_files()
        damaged = [name for name, known in wanted.items() if not _copy(folder, name, known, held)]
        # A file that was erased or replaced meanwhile isn't lost, but calls for a newer snapshot.
        if (
            not damaged
            or set(damaged) <= (snapshots.files_named(DEFAULT_DB_ALIAS) | _model_files()).keys()
        ):
            break
    sums = {FILES + name: held[FILES + name] for name in wanted if FILES + name in held}
    outcome = Outcome(len(sums), len(held) - known_before, damaged)
    sums[database] = sha256_of(folder.path / database)
    sums[KEY] = folder.write(KEY, settings.SECRET_KEY.encode())
    if (settings.HOME / SETTINGS).exists():
        sums[SETTINGS] = folder.write(SETTINGS, (settings.HOME / SETTINGS).read_bytes())
    folder.finish(sums)
    return outcome


def _check_is_ours(folder: Folder, sums: dict[str, str]) -> None:
    """Or an empty or rolled-back server would replace the backup that could restore it."""
    database = next((name for name in sums if name.startswith("database-")), None)
    if database is None:
        return
    if sha256_of(folder.path / database) == sums[database]:
        with snapshots.opened(folder.path / database):
            approved = Clinic.objects.using(snapshots.SNAPSHOT).exclude(
                status=Clinic.Status.PENDING
            )
            clinics = set(approved.values_list("pk", flat=True))
            films = AuditEntry._base_manager.using(snapshots.SNAPSHOT).filter(
                action="film_received"
            )
            ids = films.order_by("at").values_list("pk", flat=True)
            newest = [pk for clinic in clinics if (pk := ids.filter(clinic=clinic).last())]
        here = AuditEntry._base_manager.filter(pk__in=newest).count() == len(newest)
        if here and clinics <= set(Clinic.objects.values_list("pk", flat=True)):
            return
    elif sums[KEY] == hashlib.sha256(settings.SECRET_KEY.encode()).hexdigest():
        return
    raise CommandError(
        f"{folder.path} holds a backup of clinics or films that this server doesn't have. "
        "Restore it, or choose another folder."
    )


def _model_files() -> dict[str, str]:
    folders = snapshots.model_folders(DEFAULT_DB_ALIAS)
    return {f"{each}/{name}": "" for each in folders for name in default_storage.listdir(each)[1]}


def _copy(folder: Folder, name: str, known: str, held: dict[str, str]) -> bool:
    """False if it is missing, or isn't what arrived. Even then, what there is is kept."""
    if FILES + name not in held or (known and held[FILES + name] != known):
        try:
            with default_storage.open(name) as file:
                content = file.read()
        except FileNotFoundError:
            return False
        held[FILES + name] = folder.write(FILES + name, content)
    return known in ("", held[FILES + name])
