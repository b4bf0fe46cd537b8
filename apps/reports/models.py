"""What a clinician signs, what is added to it, and the PDF that stands in until then."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Clinic, ClinicOwned, User, WriteOnce, stored_name
from apps.inference.models import Analysis
from apps.studies.models import Finding, Study


class Signed(WriteOnce):
    """Keeps the signer as they were at the time, and the PDF as it was."""

    signed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    signer_name = models.CharField(max_length=254)
    signer_registration = models.CharField(max_length=64, blank=True)
    signed_at = models.DateTimeField(default=timezone.now)
    pdf = models.FileField(upload_to=stored_name, max_length=200)
    pdf_sha256 = models.CharField(max_length=64)

    class Meta:
        abstract = True


class Report(Signed):
    """A clinician's own reading. A film that arrives later calls for the next in `sequence`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="reports")
    sequence = models.PositiveSmallIntegerField(default=1)
    # What the clinician had before them. None if the model hadn't answered, or it is erased.
    analysis = models.ForeignKey(Analysis, models.SET_NULL, null=True, blank=True, related_name="+")
    finding = models.CharField(max_length=16, choices=Finding)
    urgent_finding = models.TextField(blank=True)
    impression = models.TextField(blank=True)
    follow_up = models.TextField(blank=True)
    language = models.CharField(max_length=8, choices=settings.REPORT_LANGUAGES)

    class Meta:
        ordering = ["sequence"]
        constraints = [models.UniqueConstraint("study", "sequence", name="one_signer_at_a_time")]
        indexes = [
            models.Index(
                fields=["clinic", "sequence"], condition=models.Q(sequence__gt=1), name="read_again"
            ),
            models.Index(fields=["clinic", "signed_at"]),
        ]


class Addendum(Signed):
    report = models.ForeignKey(Report, models.CASCADE, related_name="addenda")
    text = models.TextField()
    finding = models.CharField(max_length=16, choices=Finding, blank=True)  # If it changes
    is_urgent = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "addenda"
        ordering = ["signed_at"]

    @property
    def study(self) -> Study:
        return self.report.study


class Contact(WriteOnce):
    """The patient was told of a positive or urgent report."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="contacts")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    note = models.CharField(max_length=300, blank=True)

    class Meta:
        ordering = ["at"]


class PreliminaryPdf(ClinicOwned):
    """Stands in while no frozen PDF says what is so. Made again whenever that changes."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    source_sha256 = models.CharField(max_length=64)  # Of the HTML that it was set from
    pdf = models.FileField(upload_to=stored_name, max_length=200)


class ReportMark(WriteOnce):
    """Says that a signed report no longer stands as it was signed. The report itself is frozen."""

    class Kind(models.TextChoices):
        IDENTIFIED = "identified", _("The patient was identified after this was signed.")
        MOVED = "moved", _("The study was filed under another patient after this was signed.")
        MERGED = "merged", _("The patient's record was merged into another after this was signed.")
        CORRECTED = "corrected", _("A date or the patient's details were corrected after signing.")
        TAKEN_OUT = "taken_out", _("A film was taken out of the study after this was signed.")
        WITHDRAWN = "withdrawn", _("The study was withdrawn as entered in error.")
        REINSTATED = "reinstated", _("The study's withdrawal was undone.")

    report = models.ForeignKey(Report, models.CASCADE, related_name="marks")
    kind = models.CharField(max_length=16, choices=Kind)
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["at"]


class PastCounts(ClinicOwned):
    """The studies that arrived before `until`, counted by day and in all."""

    until = models.DateField()
    days = models.JSONField()
    totals = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["clinic"], name="one_past_a_clinic")]


class DoomedFile(models.Model):
    """A file whose rows have been erased. It is listed in their transaction, so none is missed."""

    name = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.name


class TierCounts(Clinic):
    """Gives the counts a page of their own in the admin."""

    class Meta:
        proxy = True
        verbose_name_plural = "tier counts"
