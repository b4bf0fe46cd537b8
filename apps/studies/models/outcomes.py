"""Where a film or a study stands."""

from typing import Any

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _


class Status(models.TextChoices):
    QUEUED = "queued", _("Queued")
    ASSESSED = "assessed", _("Assessed")
    NOT_ASSESSED = "not_assessed", _("Not assessed")
    FAILED = "failed", _("Failed")


class Tier(models.TextChoices):
    LOW = "LOW", _("LOW")
    MEDIUM = "MEDIUM", _("MEDIUM")
    HIGH = "HIGH", _("HIGH")


class Side(models.TextChoices):
    RIGHT = "right", _("Patient's right")
    LEFT = "left", _("Patient's left")
    BILATERAL = "bilateral", _("Bilateral")
    UNAVAILABLE = "unavailable", _("Unavailable")


OVERRIDDEN = "gate_overridden"  # The only reason that an assessed film can have
QUEUED = Q(status=Status.QUEUED)


class Outcome(models.Model):
    """Where a film stands, or a study by its films. Only an assessed one has a tier."""

    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED)
    reason = models.CharField(max_length=32, blank=True)
    tier = models.CharField(max_length=8, choices=Tier, blank=True)
    score = models.FloatField(null=True, blank=True)
    side = models.CharField(max_length=16, choices=Side, blank=True)

    OUTCOME_FIELDS = ("status", "reason", "tier", "score", "side")

    class Meta:
        abstract = True
        constraints = [
            models.CheckConstraint(
                condition=Q(status=Status.ASSESSED, tier__in=Tier.values, score__isnull=False)
                | (~Q(status=Status.ASSESSED) & Q(tier="", score__isnull=True, side="")),
                name="%(class)s_has_tier_only_if_assessed",
            )
        ]

    @property
    def outcome(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.OUTCOME_FIELDS}

    @property
    def is_overridden(self) -> bool:
        return self.reason == OVERRIDDEN


def unscored(status: Status, reason: str = "") -> dict[str, Any]:
    """The outcome of anything that isn't assessed."""
    return {"status": status, "reason": reason, "tier": "", "score": None, "side": ""}
