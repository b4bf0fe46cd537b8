"""Lets the readers' messages be translated, though the readers import no Django."""

from collections.abc import Callable

translate: Callable[[str], str] = str  # The studies app puts Django's gettext here.


def _(message: str) -> str:
    return translate(message)
