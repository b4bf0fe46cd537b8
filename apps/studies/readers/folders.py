"""Finds the files that a person sees in a folder."""

from pathlib import Path

CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}


def visible_files(folder: Path) -> list[Path]:
    """At any depth and in order, without what operating systems hide there."""
    found = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name.lower() in CLUTTER:
            continue
        if not path.is_dir():
            found.append(path)
        elif not folder.resolve().is_relative_to(path.resolve()):  # A link upwards would loop.
            found += visible_files(path)
    return found
