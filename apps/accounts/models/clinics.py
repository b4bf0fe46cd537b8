"""A clinic and its settings."""

import uuid
from datetime import date
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

MINUTES = [MinValueValidator(1), MaxValueValidator(30 * 24 * 60)]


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

    class Paper(models.TextChoices):
        A4 = "A4", "A4"
        LETTER = "Letter", _("Letter")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(_("clinic's name"), max_length=200)
    slug = models.SlugField(unique=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    time_zone = models.CharField(
        _("time zone"), max_length=64, default="UTC", validators=[validate_time_zone]
    )
    # These two change only through quality.thresholds, which previews and audits the change.
    tier_preset = models.CharField(
        max_length=16, choices=TierPreset, default=TierPreset.SCREENING, editable=False
    )
    # In place of the preset's, for the model they were chosen on: {hash: {head: [low, high]}}
    own_cut_points = models.JSONField(default=dict, editable=False)
    is_demo = models.BooleanField(default=False, editable=False)
    letterhead = models.TextField(
        _("letterhead"),
        max_length=300,
        blank=True,
        help_text=_("Address and telephone, in up to three lines."),
    )
    logo = models.BinaryField(default=b"")  # A small PNG
    paper = models.CharField(_("paper size"), max_length=8, choices=Paper, default=Paper.A4)
    report_language = models.CharField(
        _("language of reports"),
        max_length=8,
        choices=settings.REPORT_LANGUAGES,
        default=settings.LANGUAGE_CODE,
    )
    wait_limit = models.PositiveIntegerField(
        _("longest wait, in minutes"),
        default=240,
        validators=MINUTES,
        help_text=_("An unread study that has waited longer rises to the top of the worklist."),
    )
    alert_after = models.PositiveIntegerField(
        _("email the admins after, in minutes"),
        null=True,
        blank=True,
        validators=MINUTES,
        help_text=_("When a HIGH study has waited this long. If empty, no email is sent."),
    )
    shows_research = models.BooleanField(
        _("show research findings"),
        default=False,
        help_text=_(
            "Unproven scores for COVID-19 and tuberculosis, on the study page only. "
            "Whoever runs the server has to install a research model first."
        ),
    )
    requires_two_factor = models.BooleanField(_("everyone must use two-factor"), default=False)
    retention_years = models.PositiveSmallIntegerField(
        _("erase studies after, in years"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(200)],
        help_text=_("For good, starting a week after you set it. If empty, all are kept."),
    )
    # Who asked for it. They get an invitation when the operator approves.
    applicant_email = models.EmailField("first admin's email", blank=True)
    application = models.TextField(blank=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def today(self) -> date:
        return timezone.localdate(timezone=self.zone)
