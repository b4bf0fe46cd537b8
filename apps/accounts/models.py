"""Clinics, the people who work in them, and the base of everything that a clinic owns."""

import uuid
from datetime import date
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.core.exceptions import ValidationError
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_scopes import ScopedManager


def validate_time_zone(name: str) -> None:
    if name not in available_timezones():
        raise ValidationError(_("Give a time zone such as Africa/Nairobi."))


class Clinic(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending", _("Waiting for approval")
        ACTIVE = "active", _("Active")
        SUSPENDED = "suspended", _("Suspended")

    class TierPreset(models.TextChoices):
        SCREENING = "screening", _("Screening: few pneumonias are LOW")
        PAPER = "paper", _("Paper: cuts at 0.35 and 0.65, and many more pneumonias are LOW")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=200)
    slug = models.SlugField(unique=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    tier_preset = models.CharField(max_length=16, choices=TierPreset, default=TierPreset.SCREENING)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def today(self) -> date:
        return timezone.localdate(timezone=self.zone)


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())


class User(AbstractBaseUser, PermissionsMixin):
    """A superuser is the operator, who runs the server and sees patients only where a member."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=200, blank=True)
    is_active = models.BooleanField(default=True)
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

    @property
    def is_staff(self) -> bool:
        return self.is_superuser


class Role(models.TextChoices):
    TECHNICIAN = "technician", _("Technician")
    CLINICIAN = "clinician", _("Clinician")
    ADMIN = "admin", _("Admin")


class Membership(models.Model):
    clinic = models.ForeignKey(Clinic, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint("clinic", "user", name="one_role_in_a_clinic")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} at {self.clinic}"

    @property
    def is_clinician(self) -> bool:
        """An admin may do all that a clinician may."""
        return self.role in (Role.CLINICIAN, Role.ADMIN)


Row = TypeVar("Row", bound=models.Model)
if TYPE_CHECKING:
    from django.db.models import Manager as Scoped
else:
    Scoped = type(ScopedManager(clinic="clinic"))


class ClinicManager(Scoped[Row]):
    """django-scopes' manager as a named class, which django-stubs needs."""


class ClinicOwned(models.Model):
    """Can be read only inside `scope(clinic=...)`, and can't point at another clinic's rows."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    clinic = models.ForeignKey(Clinic, models.PROTECT, related_name="+", editable=False)

    objects: ClassVar[ClinicManager[Self]] = ClinicManager()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        """Never a name or a record number, since this reaches logs."""
        return f"{self._meta.verbose_name} {self.pk}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        for field in self._meta.fields:
            other = getattr(self, field.name) if field.is_relation else None
            if isinstance(other, ClinicOwned) and other.clinic_id != self.clinic_id:
                raise ValueError(f"{self} can't refer to another clinic's {field.name}")
        super().save(*args, **kwargs)


class WriteOnce(ClinicOwned):
    """A record that is never changed. A later row takes its place."""

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise ValueError(f"{self} can't be changed")
        super().save(*args, **kwargs)


class AuditEntry(WriteOnce):
    """Who changed what. It is written in the change's own transaction."""

    class Action(models.TextChoices):
        FILM_REJECTED = "film_rejected", _("Rejected a film")
        FILM_RESTORED = "film_restored", _("Undid a film's rejection")
        FILM_TAKEN_OUT = "film_taken_out", _("Took out a film that was someone else's")
        STUDY_REDATED = "study_redated", _("Corrected the date or the estimated age")
        STUDY_IDENTIFIED = "study_identified", _("Said whose study it is")
        STUDY_MOVED = "study_moved", _("Moved the study to another patient")
        STUDY_WITHDRAWN = "study_withdrawn", _("Withdrew the study")
        STUDY_REINSTATED = "study_reinstated", _("Undid the study's withdrawal")
        PATIENT_REGISTERED = "patient_registered", _("Registered the patient")
        PATIENT_CORRECTED = "patient_corrected", _("Corrected the patient's details")
        PATIENTS_MERGED = "patients_merged", _("Merged two patients")
        PATIENTS_IMPORTED = "patients_imported", _("Imported patients")

    at = models.DateTimeField(default=timezone.now)
    user = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    action = models.CharField(max_length=32, choices=Action)
    subject = models.UUIDField(db_index=True)  # The study, film or patient
    patient = models.UUIDField(null=True, blank=True, db_index=True)
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    class Meta:
        verbose_name_plural = "audit entries"
        ordering = ["at"]


def stored_name(owner: ClinicOwned, filename: str) -> str:
    """Where a clinic's file goes. `filename` is one of ours, never the sender's."""
    return f"clinics/{owner.clinic_id}/{timezone.now():%Y/%m/%d}/{owner.pk}-{filename}"
