"""What may send films over the DICOM network, what it sent, and what was turned away."""

from datetime import datetime, timedelta
from typing import Any

from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydicom.uid import UID

from apps.accounts.models import ClinicOwned
from apps.studies.models import Study

from .titles import OWN_TITLE, validate_title

CALLER_FIELDS = ("calling_title", "called_title", "address")


class Caller(models.Model):
    """All that an association says of who is calling."""

    calling_title = models.CharField(
        max_length=16, validators=[validate_title], help_text="The device's own AE title."
    )
    called_title = models.CharField(
        max_length=16,
        default=OWN_TITLE,
        validators=[validate_title],
        help_text="The AE title that the device has for PulmoScan.",
    )
    address = models.GenericIPAddressField(unpack_ipv4=True, help_text="The device's IP address.")

    class Meta:
        abstract = True

    @property
    def caller(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in CALLER_FIELDS}


class Device(ClinicOwned, Caller):
    """An X-ray console or a PACS. Whatever it sends is its clinic's."""

    name = models.CharField(max_length=100, help_text="What the staff call it.")
    # The operator's word, or one clinic's admin could claim another clinic's console.
    is_approved = models.BooleanField(
        "approved", default=False, help_text="It can send once the operator has approved it."
    )
    silent_after = models.PositiveSmallIntegerField(
        "notice after, in hours",
        null=True,
        blank=True,
        default=72,
        validators=[MinValueValidator(1)],
        help_text="When it has sent no film for this long. If empty, there is no notice.",
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    last_call_at = models.DateTimeField("last call", null=True, editable=False)
    last_film_at = models.DateTimeField("last film", null=True, editable=False)
    alerted = models.BooleanField(default=False, editable=False)  # Of its present silence

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=CALLER_FIELDS,
                condition=models.Q(is_approved=True),
                name="one_clinic_a_device",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def quiet_since(self) -> datetime:
        return self.last_film_at or self.created_at

    @property
    def is_silent(self) -> bool:
        """An echo doesn't count: a PACS whose forwarding has broken still sends those."""
        if not (self.is_approved and self.silent_after):
            return False
        return timezone.now() - self.quiet_since > timedelta(hours=self.silent_after)


class Stranger(Caller):
    """A caller that was rejected. It belongs to no clinic until the operator says which."""

    calls = models.PositiveIntegerField(default=0, editable=False)
    last_call_at = models.DateTimeField("last call", default=timezone.now, editable=False)

    class Meta:
        verbose_name = "unknown device"
        ordering = ["-last_call_at"]
        constraints = [models.UniqueConstraint(fields=CALLER_FIELDS, name="one_row_a_stranger")]

    def __str__(self) -> str:
        return f"{self.calling_title} at {self.address}"


class Arrival(ClinicOwned):
    """A line in a device's log. It says nothing of the patient, and goes when its study does."""

    class Outcome(models.TextChoices):
        STORED = "stored", _("Stored")
        REPEAT = "repeat", _("Already here")
        RETURNED = "returned", _("One of PulmoScan's own results")
        REFUSED = "refused", _("Refused")
        FAILED = "failed", _("Server fault")

    device = models.ForeignKey(Device, models.CASCADE, related_name="arrivals")
    at = models.DateTimeField(default=timezone.now)
    sop_class_uid = models.CharField(max_length=64, blank=True)
    outcome = models.CharField(max_length=16, choices=Outcome)
    explanation = models.CharField(max_length=300, blank=True)
    study = models.ForeignKey(Study, models.CASCADE, null=True, blank=True, related_name="+")

    class Meta:
        verbose_name = "device log entry"
        verbose_name_plural = "device log"
        ordering = ["-at"]
        indexes = [models.Index(fields=["clinic", "-at"])]

    @property
    def kind(self) -> str:
        return UID(self.sop_class_uid).name.replace(" Storage", "")
