"""One thing to be sent to one destination."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import ClinicOwned
from apps.studies.models import Film, Patient, Study

from .destinations import Destination


class Delivery(ClinicOwned):
    """It holds no content. What is sent is made as it is sent, from the study as it then stands."""

    class Kind(models.TextChoices):
        OVERLAY = "overlay", _("Heat map")
        REPORT = "report", _("Signed report")
        RETRACTION = "retraction", _("Notice to disregard earlier results")
        # A webhook's events
        ANALYSED = "film.analysed", _("News of a result")
        FAILED = "film.failed", _("News of a failed analysis")
        SIGNED = "report.signed", _("News of the sign-off")
        AMENDED = "report.amended", _("News of an addendum")
        CORRECTED = "study.corrected", _("News of a correction")
        WITHDRAWN = "study.withdrawn", _("News of the withdrawal")

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        SENT = "sent", _("Delivered")
        FAILED = "failed", _("Not delivered")
        HELD = "held", _("Held back")
        OUTDATED = "outdated", _("Out of date")

    class Fault(models.TextChoices):
        UNREACHABLE = "unreachable", _("It couldn't be reached.")
        UNANSWERED = "unanswered", _("It didn't confirm in time.")
        BUSY = "busy", _("It can't take it at present.")
        REFUSED = "refused", _("It refused.")
        SERVER = "server", _("PulmoScan had a fault, which is in the server's log.")
        IN_DOUBT = "in_doubt", _("First say whose study this is.")
        OTHER_PATIENT = (
            "other_patient",
            _(
                "The film's DICOM header names another patient, so a PACS would file the result "
                "under them. Correct the study in the PACS, and send it here again."
            ),
        )

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="deliveries")
    study = models.ForeignKey(Study, models.CASCADE, related_name="deliveries")
    kind = models.CharField(max_length=16, choices=Kind)
    key = models.UUIDField()  # The same for the same news, so that none is sent twice
    # How many retractions came before. A retraction takes back the whole of its own edition.
    edition = models.PositiveSmallIntegerField(default=0)
    film = models.ForeignKey(Film, models.CASCADE, null=True, blank=True, related_name="+")
    # Whose the study was at the last attempt
    patient = models.ForeignKey(Patient, models.CASCADE, null=True, blank=True, related_name="+")
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    # True from the start of an attempt, unless the destination is known not to have taken it
    may_have_arrived = models.BooleanField(default=False)
    attempts = models.PositiveSmallIntegerField(default=0)
    fault = models.CharField(max_length=16, choices=Fault, blank=True)
    # A code, and never the destination's own words, which may name the patient
    detail = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    leased_until = models.DateTimeField(null=True, blank=True)
    sent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "deliveries"
        ordering = ["created_at"]
        constraints = [
            models.UniqueConstraint("study", "destination", "key", "edition", name="news_goes_once")
        ]
        indexes = [
            models.Index(fields=["destination", "state", "due_at"]),
            models.Index(fields=["clinic", "state", "attempts"]),
        ]

    @property
    def can_be_retried(self) -> bool:
        """One in doubt goes by itself when its patient is known."""
        return self.state != self.State.OUTDATED and self.fault not in ("", self.Fault.IN_DOUBT)
