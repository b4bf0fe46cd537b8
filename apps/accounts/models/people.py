"""Users, and their roles in clinics."""

import uuid

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from .clinics import Clinic


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())


class User(AbstractBaseUser, PermissionsMixin):
    """A superuser is the operator, who runs the server and sees patients only where a member."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    email = models.EmailField(_("email"), unique=True)
    name = models.CharField(_("name"), max_length=200, blank=True)
    registration = models.CharField(
        _("registration number"),
        max_length=64,
        blank=True,
        help_text=_("A clinician's licence or council number. It is printed on what they sign."),
    )
    is_active = models.BooleanField(default=True)
    # Its password may have been set from a link, by the clinic's admin who made that link.
    may_be_claimed = models.BooleanField(default=False, editable=False)
    sign_outs = models.PositiveIntegerField(default=0, editable=False)  # Each ends every login.
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = UserManager()
    USERNAME_FIELD = "email"

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(email=Lower("email")), name="email_lower_case"
            )
        ]

    def __str__(self) -> str:
        return self.name or self.email

    def get_session_auth_hash(self) -> str:
        """Sessions and tokens carry it, and end when it changes."""
        state = f"{self.password} {self.sign_outs}"
        return salted_hmac("login", state, algorithm="sha256").hexdigest()

    @property
    def is_staff(self) -> bool:
        return self.is_superuser


class Role(models.TextChoices):
    TECHNICIAN = "technician", _("Technician")
    CLINICIAN = "clinician", _("Clinician")
    ADMIN = "admin", _("Admin")


class Membership(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    clinic = models.ForeignKey(Clinic, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(_("role"), max_length=16, choices=Role)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name = "member"
        constraints = [models.UniqueConstraint("clinic", "user", name="one_role_in_a_clinic")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} at {self.clinic}"

    @property
    def is_clinician(self) -> bool:
        """An admin may do all that a clinician may."""
        return self.role in (Role.CLINICIAN, Role.ADMIN)

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN
