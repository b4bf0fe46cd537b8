"""Tells a fault that will pass, in the database or the storage, from any other."""

from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError

DATABASE_OUTAGES = (OperationalError, InterfaceError)


def is_outage(error: BaseException) -> bool:
    if isinstance(error, FileNotFoundError):  # One file is gone, or the whole disk.
        try:
            return not default_storage.listdir("models")[0]
        except Exception:
            return True
    return isinstance(error, (*DATABASE_OUTAGES, *default_storage.ERRORS))  # type: ignore[attr-defined]
