from .audit import AuditEntry
from .clinics import Clinic
from .credentials import Invitation, MachineKey, SpentToken, digest_of
from .owned import ClinicOwned, WriteOnce, stored_name
from .people import Membership, Role, User

__all__ = [
    "AuditEntry",
    "Clinic",
    "ClinicOwned",
    "Invitation",
    "MachineKey",
    "Membership",
    "Role",
    "SpentToken",
    "User",
    "WriteOnce",
    "digest_of",
    "stored_name",
]
