from .audit import AuditEntry
from .clinics import Clinic
from .owned import ClinicOwned, WriteOnce, stored_name
from .people import Membership, Role, User

__all__ = [
    "AuditEntry",
    "Clinic",
    "ClinicOwned",
    "Membership",
    "Role",
    "User",
    "WriteOnce",
    "stored_name",
]
