"""Studies, their films, and the machines that took them."""

import hashlib
from typing import Any

from django.db import models
from django.db.models import Case, Q, When
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import ClinicOwned, User, stored_name

from ..identity import Doubt
from ..readers import Identity
from .outcomes import QUEUED, Outcome, Tier
from .patients import Patient, Sex


class Finding(models.TextChoices):
    PNEUMONIA = "pneumonia", _("Pneumonia")
    NO_PNEUMONIA = "no_pneumonia", _("No pneumonia")
    INDETERMINATE = "indeterminate", _("Indeterminate")


class Priority(models.IntegerChoices):
    """The worklist's order."""

    URGENT = 0
    HIGH = 1
    UNKNOWN = 2
    MEDIUM = 3
    LOW = 4


CURRENT = Q(is_prior=False, withdrawn_because="")
UNREAD = Q(unread_since__isnull=False, withdrawn_because="")
SIGNED = Q(unread_since__isnull=True, withdrawn_because="") & ~Q(finding="")
NEEDS_ACTION = Q(needs_action_since__isnull=False, withdrawn_because="")


class Machine(ClinicOwned):
    """An X-ray machine, as it names itself in DICOM headers."""

    manufacturer = models.CharField(max_length=64, blank=True)
    model = models.CharField(max_length=64, blank=True)
    station = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "clinic", "manufacturer", "model", "station", name="one_row_a_machine"
            )
        ]


class Study(ClinicOwned, Outcome):
    """One visit to the X-ray room. It has a patient or a doubt, never both."""

    patient = models.ForeignKey(
        Patient, models.PROTECT, null=True, blank=True, related_name="studies"
    )
    doubt = models.CharField(max_length=32, choices=Doubt, blank=True)
    # From an archive: it is in the patient's history, but is no one's work today.
    is_prior = models.BooleanField(default=False)
    withdrawn_because = models.CharField(max_length=200, blank=True)  # Set if entered in error
    taken_on = models.DateField()
    received_at = models.DateTimeField(default=timezone.now)
    received_on = models.DateField()  # In the clinic's time zone
    # What the staff noted
    indication = models.CharField(max_length=300, blank=True)
    oxygen_saturation = models.PositiveSmallIntegerField(null=True, blank=True)
    is_urgent = models.BooleanField(default=False)
    # Where its reading stands. The signed reports are the record, and these are for lists.
    unread_since = models.DateTimeField(null=True, blank=True)
    alerted = models.BooleanField(default=False)
    finding = models.CharField(max_length=16, choices=Finding, blank=True)
    minutes_to_sign = models.PositiveIntegerField(null=True, blank=True)
    needs_action_since = models.DateTimeField(null=True, blank=True)
    priority = models.GeneratedField(
        expression=Case(
            When(is_urgent=True, then=Priority.URGENT.value),
            When(tier=Tier.HIGH, then=Priority.HIGH.value),
            # The score of a film that the gate refused can't be trusted to delay it.
            When(tier=Tier.MEDIUM, reason="", then=Priority.MEDIUM.value),
            When(tier=Tier.LOW, reason="", then=Priority.LOW.value),
            default=Priority.UNKNOWN.value,
        ),
        output_field=models.SmallIntegerField(),
        db_persist=True,
    )
    study_uid = models.CharField(max_length=64, blank=True)
    accession_number = models.CharField(max_length=64, blank=True)
    # The gaps in a known patient's details that it filled, to be emptied if it proves not theirs.
    filled_in = models.JSONField(default=list, blank=True)
    # The identity that it arrived with, which never changes.
    sent_number = models.CharField(max_length=64, blank=True)
    sent_name = models.CharField(max_length=200, blank=True)
    sent_birth_date = models.DateField(null=True, blank=True)
    sent_sex = models.CharField(max_length=1, choices=Sex, blank=True)

    viewers: list["Presence"]  # Only from worklist.with_viewers

    class Meta:
        verbose_name_plural = "studies"
        constraints = [
            *Outcome.Meta.constraints,
            models.CheckConstraint(
                condition=Q(patient__isnull=False, doubt="")
                | (Q(patient__isnull=True) & ~Q(doubt="")),
                name="study_has_patient_or_doubt",
            ),
        ]
        indexes = [
            models.Index(fields=["clinic", "-received_at", "-id"]),
            models.Index(
                fields=["clinic", "received_at"], condition=Q(patient=None), name="studies_in_doubt"
            ),
            models.Index(fields=["clinic", "study_uid"]),
            models.Index(fields=["clinic", "accession_number"]),
            models.Index(fields=["clinic", "taken_on", "received_at", "id"]),
            models.Index(
                fields=["clinic", "-received_at", "-id"],
                condition=~Q(withdrawn_because=""),
                name="withdrawn",
            ),
            models.Index(fields=["patient", "-taken_on", "-received_at"]),
            models.Index(  # SQLite counts from it alone only if it holds its condition's columns.
                fields=["clinic", "priority", "unread_since", "tier", "withdrawn_because"],
                condition=UNREAD,
                name="worklist",
            ),
            models.Index(
                fields=["clinic", "needs_action_since"], condition=NEEDS_ACTION, name="needs_action"
            ),
            models.Index(
                fields=[
                    *("clinic", "received_on", "received_at"),
                    *("tier", "status", "reason", "finding", "minutes_to_sign"),
                ],
                condition=CURRENT,
                name="dashboard",
            ),
            models.Index(
                fields=["clinic", "finding", "tier", "received_at"], condition=SIGNED, name="signed"
            ),
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.received_on = self.received_on or timezone.localdate(
            self.received_at, self.clinic.zone
        )
        super().save(*args, **kwargs)

    @property
    def is_signed(self) -> bool:
        """And hasn't changed since in a way that calls for another reading."""
        return bool(self.finding) and self.unread_since is None

    @property
    def sent_identity(self) -> Identity:
        return Identity(self.sent_number, self.sent_name, self.sent_birth_date, self.sent_sex)


class Altered(Exception):
    """A stored file is not the one that arrived."""


class Film(ClinicOwned, Outcome):
    """One exposure, as the bytes that arrived. Its outcome is that of its latest analysis."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="films")
    original = models.FileField(upload_to=stored_name, max_length=200)
    # The sender's name for the file. It may name the patient, so it is shown only on pages.
    sent_as = models.CharField(max_length=200, blank=True)
    sha256 = models.CharField(max_length=64)
    number_key = models.TextField(blank=True)  # Of the number that it arrived with
    media_type = models.CharField(max_length=32)
    size = models.PositiveIntegerField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    view = models.CharField(max_length=16, blank=True)
    taken_time = models.TimeField(null=True, blank=True)
    stated_age = models.FloatField(null=True, blank=True)  # Years, for want of a birth date
    study_uid = models.CharField(max_length=64, blank=True)
    series_uid = models.CharField(max_length=64, blank=True)
    instance_uid = models.CharField(max_length=64, blank=True)
    sop_class_uid = models.CharField(max_length=64, blank=True)
    modality = models.CharField(max_length=16, blank=True)
    machine = models.ForeignKey(Machine, models.PROTECT, null=True, blank=True)
    sent_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    received_at = models.DateTimeField(default=timezone.now)
    rejected_because = models.CharField(max_length=200, blank=True)  # Set on a bad exposure
    is_prior = models.BooleanField(default=False)  # As its study; here for the queue's index
    ignore_gate = models.BooleanField(default=False)  # A clinician asked for a score anyway.
    turn = models.BigIntegerField(default=0)  # Its place in the queue
    attempts = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True, blank=True)  # Known to the worker that holds it
    leased_until = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["received_at"]
        constraints = [
            *Outcome.Meta.constraints,
            models.UniqueConstraint("clinic", "sha256", "number_key", name="a_repeat_is_one_film"),
        ]
        indexes = [
            models.Index(
                fields=["is_prior", "turn", "received_at"], condition=QUEUED, name="queue"
            ),
            models.Index(
                fields=["clinic", "sent_by", "is_prior", "turn"], condition=QUEUED, name="turns"
            ),
            models.Index(
                fields=["leased_until"], condition=Q(attempts__gt=0) & QUEUED, name="tried"
            ),
            models.Index(fields=["status", "received_at"]),
            models.Index(fields=["clinic", "machine", "received_at"]),
        ]

    @property
    def age(self) -> float | None:
        """The patient's, at exposure."""
        study = self.study
        who = study.patient.identity if study.patient else study.sent_identity
        return who.age_on(study.taken_on, self.stated_age)

    def read(self) -> bytes:
        """The bytes that arrived."""
        with self.original.open() as file:
            data = file.read()
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise Altered
        return data


class Presence(ClinicOwned):
    """The study that someone had open, and when their browser last said so."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    study = models.ForeignKey(Study, models.CASCADE, related_name="presences")
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["clinic", "user"], name="one_study_open_each")
        ]
