"""Finds the files that a person sees in a folder."""

from collections.abc import Callable
from pathlib import Path

CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "system volume information", "lost+found"}


def is_clutter(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name.lower() in CLUTTER


def visible_files(
    folder: Path, unreadable: Callable[[Path], None] | None = None, _above: frozenset = frozenset()
) -> list[Path]:
    """At any depth and in order. A folder that can't be listed raises, or goes to `unreadable`."""
    if (real := folder.resolve()) in _above:  # A link upwards would loop.
        return []
    try:
        paths = sorted(path for path in folder.iterdir() if not is_clutter(path.name))
    except OSError:
        if unreadable is None:
            raise
        unreadable(folder)
        return []
    found = []
    for path in paths:
        if path.is_dir():
            found += visible_files(path, unreadable, _above | {real})
        elif path.is_file():
            found.append(path)
    return found
