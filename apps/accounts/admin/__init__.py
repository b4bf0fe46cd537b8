from . import clinics, people, trail  # noqa: F401
from .base import ClinicRowsAdmin, LongListAdmin, OperatorAdmin, ReadOnly, site

__all__ = ["ClinicRowsAdmin", "LongListAdmin", "OperatorAdmin", "ReadOnly", "site"]
