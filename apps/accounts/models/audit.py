"""The audit trail."""

from typing import Any, ClassVar, NoReturn

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from .clinics import Clinic
from .owned import ClinicManager, WriteOnce
from .people import User


class AppendOnly(models.QuerySet):
    def update(self, **changes: Any) -> NoReturn:
        raise ValueError("The audit trail can't be changed")

    def delete(self) -> NoReturn:
        raise ValueError("The audit trail can't be changed")

    def redact(self) -> None:
        """For an erased patient. Who did what, and when, stays."""
        super().update(details={})


class Trail(ClinicManager["AuditEntry"]):
    _queryset_class = AppendOnly


class AuditEntry(WriteOnce):
    """Who saw or changed what. It is written in the change's own transaction."""

    class Action(models.TextChoices):
        STUDY_VIEWED = "study_viewed", _("Viewed the study")
        PATIENT_VIEWED = "patient_viewed", _("Viewed the patient")
        RECORDS_LISTED = "records_listed", _("Listed records for another program")
        FILM_DOWNLOADED = "film_downloaded", _("Downloaded a film")
        PDF_DOWNLOADED = "pdf_downloaded", _("Downloaded a PDF")
        DICOM_DOWNLOADED = "dicom_downloaded", _("Downloaded a result as DICOM")
        FILM_RECEIVED = "film_received", _("Sent a film")
        FILM_RETRIED = "film_retried", _("Had a failed film tried again")
        FILM_REJECTED = "film_rejected", _("Rejected a film")
        FILM_RESTORED = "film_restored", _("Undid a film's rejection")
        FILM_TAKEN_OUT = "film_taken_out", _("Took out a film that was someone else's")
        GATE_OVERRIDDEN = "gate_overridden", _("Had a refused film scored anyway")
        REFERRAL_NOTED = "referral_noted", _("Changed the clinical notes")
        REPORT_SIGNED = "report_signed", _("Signed the report")
        ADDENDUM_SIGNED = "addendum_signed", _("Signed an addendum")
        PATIENT_CONTACTED = "patient_contacted", _("Recorded that the patient was contacted")
        STUDIES_EXPORTED = "studies_exported", _("Exported a list of studies")
        SETTINGS_CHANGED = "settings_changed", _("Changed the clinic's settings")
        THRESHOLDS_CHANGED = "thresholds_changed", _("Changed the cut-points")
        REHEARSAL_STARTED = "rehearsal_started", _("Started a rehearsal of another model")
        MODEL_ADOPTED = "model_adopted", _("Adopted a rehearsed model")
        MODEL_SWITCHED = "model_switched", _("Switched the clinic's model")
        MODEL_DECLINED = "model_declined", _("Ended a rehearsal, and kept the model")
        DRIFT_CLOSED = "drift_closed", _("Closed a notice about an X-ray machine")
        FILMS_EXPORTED = "films_exported", _("Exported signed films for training")
        STUDY_REDATED = "study_redated", _("Corrected the date or the estimated age")
        STUDY_IDENTIFIED = "study_identified", _("Said whose study it is")
        STUDY_MOVED = "study_moved", _("Moved the study to another patient")
        STUDY_WITHDRAWN = "study_withdrawn", _("Withdrew the study")
        STUDY_REINSTATED = "study_reinstated", _("Undid the study's withdrawal")
        PATIENT_REGISTERED = "patient_registered", _("Registered the patient")
        PATIENT_CORRECTED = "patient_corrected", _("Corrected the patient's details")
        PATIENTS_MERGED = "patients_merged", _("Merged two patients")
        PATIENTS_IMPORTED = "patients_imported", _("Imported patients")
        PATIENT_ERASED = "patient_erased", _("Erased a patient")
        STUDY_ERASED = "study_erased", _("Erased a study")
        RETENTION_APPLIED = "retention_applied", _("Erased what was past the retention period")
        CLINIC_EXPORTED = "clinic_exported", _("Exported all of the clinic's data")
        AUDIT_EXPORTED = "audit_exported", _("Exported the audit trail")
        CLINIC_STATUS_CHANGED = "clinic_status_changed", _("Changed the clinic's status")
        INVITED = "invited", _("Invited someone")
        INVITATION_REVOKED = "invitation_revoked", _("Revoked an invitation")
        MEMBER_ADDED = "member_added", _("Added a member")
        MEMBER_REMOVED = "member_removed", _("Removed a member")
        ROLE_CHANGED = "role_changed", _("Changed a member's role")
        KEY_MADE = "key_made", _("Made a machine's key")
        KEY_REVOKED = "key_revoked", _("Revoked a machine's key")
        CONNECTION_CHANGED = "connection_changed", _("Added or changed a connection")
        CONNECTION_REMOVED = "connection_removed", _("Removed a connection")
        SIGNED_IN = "signed_in", _("Signed in")
        SIGNED_OUT_EVERYWHERE = "signed_out_everywhere", _("Signed out everywhere")
        ACCOUNT_CHANGED = "account_changed", _("Changed an account's details")
        PASSWORD_CHANGED = "password_changed", _("Changed their password")
        RESET_LINK_MADE = "reset_link_made", _("Made a link to reset a password")
        TWO_FACTOR_ENROLLED = "two_factor_enrolled", _("Set up two-factor")
        TWO_FACTOR_RESET = "two_factor_reset", _("Removed an account's two-factor")
        RECOVERY_CODES_MADE = "recovery_codes_made", _("Made new recovery codes")

    # What leaves a study as it was
    UNEVENTFUL = (
        *("study_viewed", "film_received"),
        *("film_downloaded", "pdf_downloaded", "dicom_downloaded"),
    )

    # None in the server's own trail, which the operator reads
    clinic = models.ForeignKey(  # type: ignore[assignment]
        Clinic, models.PROTECT, null=True, related_name="+", editable=False
    )
    at = models.DateTimeField(default=timezone.now)
    user = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    action = models.CharField(max_length=32, choices=Action)
    subject = models.UUIDField()  # The study, film, patient, person or clinic
    patient = models.UUIDField(null=True, blank=True, db_index=True)
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    objects: ClassVar[Any] = Trail()

    class Meta:
        verbose_name_plural = "audit entries"
        ordering = ["at"]
        indexes = [
            models.Index(fields=["clinic", "at"]),
            models.Index(fields=["clinic", "action", "at"]),
            models.Index(fields=["subject", "at"]),
        ]

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueError("The audit trail can't be changed")

    @property
    def summary(self) -> str:
        return ", ".join(f"{name}: {value}" for name, value in self.details.items() if value)
