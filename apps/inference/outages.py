"""Tells a fault that will pass, in the database or the storage, from any other."""

import errno
import uuid

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError

DATABASE_OUTAGES = (OperationalError, InterfaceError)
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_outage(error: BaseException) -> bool:
    if isinstance(error, DATABASE_OUTAGES) or getattr(error, "errno", None) in DISK_FULL:
        return True
    return is_from_storage(error) and not _storage_works()  # Or it is about one file alone.


def is_from_storage(error: BaseException) -> bool:
    kinds = default_storage.ERRORS  # type: ignore[attr-defined]
    return isinstance(error, kinds) or isinstance(error.__cause__, kinds)


def _storage_works() -> bool:
    try:
        default_storage.delete(default_storage.save(f"probe-{uuid.uuid4()}", ContentFile(b"probe")))
    except Exception:
        return False
    return True
