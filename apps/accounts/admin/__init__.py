from . import clinics, people, trail  # noqa: F401
from .base import ClinicRowsAdmin, OperatorAdmin, ReadOnly, site

__all__ = ["ClinicRowsAdmin", "OperatorAdmin", "ReadOnly", "site"]
