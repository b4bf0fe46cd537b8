"""A clinic's stored figures, its drift notices and its rehearsals."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import ClinicOwned, User
from apps.inference.models import Analysis, InstalledModel
from apps.studies.models import Machine, Study, Tier

from .machines import machine_name


class Count(ClinicOwned):
    """The last count of a clinic's figures. They are totals, and say nothing of any one study."""

    counted_at = models.DateTimeField()
    due_at = models.DateTimeField()
    basis = models.TextField()  # The settings that it was counted with
    figures = models.JSONField(default=dict)  # Empty for a clinic that pages count as they go

    class Meta:
        constraints = [models.UniqueConstraint(fields=["clinic"], name="one_count_a_clinic")]


class DriftNotice(ClinicOwned):
    """A machine's recent films differ from its past. It stays open until someone says why."""

    class Sign(models.TextChoices):
        REFUSALS = "refusals", _("More films are being refused")
        ADULT = "adult", _("Adults' scores have shifted")
        CHILD = "child", _("Children's scores have shifted")

    class Verdict(models.TextChoices):
        FIXED = "fixed", _("The fault was put right")
        EXPECTED = "expected", _("The change is expected")

    # None stands for all the films that name no machine.
    machine = models.ForeignKey(Machine, models.CASCADE, null=True, blank=True, related_name="+")
    sign = models.CharField(max_length=16, choices=Sign)
    since = models.DateTimeField()  # When the first of the recent films came
    films = models.PositiveIntegerField()
    # The share refused, or the median score
    before = models.FloatField()
    after = models.FloatField()
    raised_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, blank=True)
    verdict = models.CharField(max_length=16, choices=Verdict, blank=True)

    class Meta:
        ordering = ["raised_at"]

    @property
    def machine_name(self) -> str:
        return machine_name(self.machine)


class Rehearsal(ClinicOwned):
    """Another model, tried beside the clinic's own on its past studies, newest first."""

    class State(models.TextChoices):
        RUNNING = "running", _("Running")
        FINISHED = "finished", _("Finished")
        FAILED = "failed", _("Failed")
        ADOPTED = "adopted", _("Adopted")
        DECLINED = "declined", _("Not adopted")

    OPEN = (State.RUNNING, State.FINISHED, State.FAILED)

    baseline = models.ForeignKey(InstalledModel, models.PROTECT, related_name="+")
    candidate = models.ForeignKey(InstalledModel, models.PROTECT, related_name="+")
    cut_points = models.JSONField()  # Of both at the start: {hash: {head: [low, high]}}
    taken_from = models.DateField()
    state = models.CharField(max_length=16, choices=State, default=State.RUNNING)
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)
    studies = models.PositiveIntegerField()  # As many as there were at the start
    done = models.PositiveIntegerField(default=0)
    reached = models.DateTimeField(default=timezone.now)  # The arrival of the last one done
    attempts = models.PositiveSmallIntegerField(default=0)  # Since it last got anywhere
    leased_until = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-started_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["clinic"],
                condition=Q(state__in=["running", "finished", "failed"]),
                name="one_open_rehearsal",
            )
        ]

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN


class Trial(ClinicOwned):
    """What a rehearsal's two models made of one study. It is no result, and reaches no report."""

    rehearsal = models.ForeignKey(Rehearsal, models.CASCADE, related_name="trials", db_index=False)
    study = models.ForeignKey(Study, models.CASCADE, related_name="trials")
    received_at = models.DateTimeField()  # As its study; here for the index
    is_unreadable = models.BooleanField(default=False)  # A stored file was lost or damaged.
    head = models.CharField(max_length=8, choices=Analysis.Head, blank=True)
    is_overridden = models.BooleanField(default=False)
    baseline_tier = models.CharField(max_length=8, choices=Tier, blank=True)
    baseline_score = models.FloatField(null=True, blank=True)
    candidate_tier = models.CharField(max_length=8, choices=Tier, blank=True)
    candidate_score = models.FloatField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("study", "rehearsal", name="one_trial_a_study")]
        indexes = [
            models.Index(fields=["rehearsal", "baseline_tier", "candidate_tier", "received_at"])
        ]
