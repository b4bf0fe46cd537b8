"""Installed models, the analyses that they made, and the workers that run them."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Clinic, WriteOnce, stored_name
from apps.studies.models import Film, Outcome, Study

from .engine.bundle import SHORT_HASH


class InstalledModel(models.Model):
    """A bundle in storage. None is ever removed, so that every result can be made again."""

    hash = models.CharField(primary_key=True, max_length=64, editable=False)
    recipe = models.CharField(max_length=32, editable=False)
    # For a bundle with no gate: the model whose gate runs first.
    gatekeeper = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, editable=False, related_name="+"
    )
    is_default = models.BooleanField(default=False, editable=False)
    installed_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name = "model"
        ordering = ["installed_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["is_default"], condition=Q(is_default=True), name="one_default_model"
            )
        ]

    def __str__(self) -> str:
        return self.hash[:SHORT_HASH]


class ClinicModel(models.Model):
    """The model of a clinic that has chosen its own. Any other clinic uses the default."""

    clinic = models.OneToOneField(Clinic, models.CASCADE, primary_key=True, related_name="+")
    model = models.ForeignKey(InstalledModel, models.PROTECT, related_name="choices")

    def __str__(self) -> str:
        return f"{self.clinic} uses {self.model}"


class Analysis(WriteOnce, Outcome):
    """What one model made of one film, with all that is needed to make it again."""

    class Head(models.TextChoices):
        ADULT = "adult", _("Adult")
        CHILD = "child", _("Child, 1 to 5 years")

    film = models.ForeignKey(Film, models.CASCADE, related_name="analyses")
    film_sha256 = models.CharField(max_length=64)
    model = models.ForeignKey(InstalledModel, models.PROTECT, related_name="+")
    runtime = models.CharField(max_length=32)
    age = models.FloatField(null=True, blank=True)
    corrections = models.JSONField(default=list, blank=True)  # What the gate put right, in order
    created_at = models.DateTimeField(default=timezone.now)
    image = models.FileField(upload_to=stored_name, max_length=200, blank=True)
    preview = models.FileField(upload_to=stored_name, max_length=200, blank=True)
    # The rest is set only if the film was assessed.
    head = models.CharField(max_length=8, choices=Head, blank=True)
    margin = models.FloatField(null=True, blank=True)
    low_cut = models.FloatField(null=True, blank=True)
    high_cut = models.FloatField(null=True, blank=True)
    peak = models.JSONField(null=True, blank=True)
    activation = models.JSONField(null=True, blank=True)  # All that drawing the heat map needs

    class Meta:
        verbose_name_plural = "analyses"
        ordering = ["-created_at"]
        constraints = Outcome.Meta.constraints
        indexes = [models.Index(fields=["clinic", "created_at"])]

    @property
    def study(self) -> Study:
        return self.film.study


class ResearchResult(WriteOnce):
    """A research model's findings on an assessed film. Nothing else may depend on them."""

    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="research_results")
    model = models.ForeignKey(InstalledModel, models.PROTECT, related_name="+")
    verdict = models.CharField(max_length=16, blank=True)  # Empty if it couldn't be scored
    scores = models.JSONField(default=dict, blank=True)

    SECRET_FIELDS = ("verdict", "scores")  # They never leave without their warning.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["analysis", "model"], name="one_research_result")
        ]


class WaitingFilm(Film):
    """The queue, as the operator's admin names it."""

    class Meta:
        proxy = True


class Heartbeat(models.Model):
    """A worker whose model is warm, and when it last said so."""

    worker = models.CharField(primary_key=True, max_length=64)
    seen_at = models.DateTimeField()

    class Meta:
        verbose_name = "worker"

    def __str__(self) -> str:
        return self.worker


class Chore(models.Model):
    """One of settings.CHORES, and when it is next due."""

    name = models.CharField(primary_key=True, max_length=100)
    due_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name
