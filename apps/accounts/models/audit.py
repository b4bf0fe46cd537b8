"""The audit trail."""

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from .owned import WriteOnce
from .people import User


class AuditEntry(WriteOnce):
    """Who changed what. It is written in the change's own transaction."""

    class Action(models.TextChoices):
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

    at = models.DateTimeField(default=timezone.now)
    user = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    action = models.CharField(max_length=32, choices=Action)
    subject = models.UUIDField(db_index=True)  # The study, film or patient
    patient = models.UUIDField(null=True, blank=True, db_index=True)
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    class Meta:
        verbose_name_plural = "audit entries"
        ordering = ["at"]
