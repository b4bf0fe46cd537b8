"""How a model's scores agree with a clinic's signed findings, and where they don't."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
from django.db import models
from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext_lazy as _
from numpy.typing import NDArray

from apps.accounts.models import Clinic
from apps.inference import cut_points, registry
from apps.inference.engine.tiers import CutPoints
from apps.inference.models import InstalledModel
from apps.studies.models import SIGNED, Finding, Machine, Study, Tier

from . import card
from .cases import DEFINITE, Cases, Span, code
from .figures import Figures, measured
from .machines import machine_name

# The model card's, each with the age that it ends at
AGE_BANDS = {
    "under 6": (6, _("Under 6")),
    "6 to 17": (18, _("6 to 17")),
    "18 to 39": (40, _("18 to 39")),
    "40 to 64": (65, _("40 to 64")),
    "65 and over": (np.inf, _("65 and over")),
}


class Grouping(models.TextChoices):
    VIEW = "view", _("View")
    AGE = "age", _("Age")
    MACHINE = "machine", _("X-ray machine")


class Disagreement(models.TextChoices):
    MISSED = "missed", _("Pneumonia, but LOW")
    FALSE_ALARM = "false_alarm", _("No pneumonia, but HIGH")
    MEDIUM = "medium", _("No pneumonia, but MEDIUM")
    UNSCORED = "unscored", _("Pneumonia, with no tier")


@dataclass(frozen=True)
class Question:
    """Models and heads are measured apart, since their scores can't be compared."""

    model: str
    head: str
    span: Span
    cuts: CutPoints

    def __str__(self) -> str:
        return f"accuracy {self.model} {self.head} {self.span} {self.cuts.low} {self.cuts.high}"


def every_question(clinic: Clinic) -> list[Question]:
    return [
        Question(model, head, span, cuts)
        for model in InstalledModel.objects.values_list("pk", flat=True)
        for head, cuts in cut_points.of_clinic(clinic, model).items()
        for span in Span
    ]


def answers(cases: Cases, clinic: Clinic, questions: list[Question]) -> dict[str, Figures]:
    first_days = {question.span: question.span.first_day(clinic.today()) for question in questions}
    left_out = {span: _left_out(first_day) for span, first_day in first_days.items()}
    used = _models_used(cases, clinic)
    return {
        str(q): {"models": used} | _answer(cases, q, first_days[q.span], left_out[q.span])
        for q in questions
    }


def _answer(cases: Cases, question: Question, first_day: date, left_out: Figures) -> Figures:
    model, head, cuts = question.model, question.head, question.cuts
    within = cases["is_labelled"] & (cases["taken_on"] >= first_day.toordinal())
    by_model = cases["model"] == code(model)
    chosen = cases[within & by_model & (cases["head"] == head)]
    columns = [np.ascontiguousarray(chosen[name]) for name in ("pneumonia", "score", "patient")]
    truth, scores, patients = columns
    groups = [
        {"by": by, "key": key, "name": name, "card": card.of_group(model, head, cuts, by, key)}
        | measured(truth[rows], scores[rows], patients[rows], cuts)
        for by, key, name, rows in _groups(chosen)
        if rows.any()
    ]
    return {
        "model": model,
        "head": head,
        "span": question.span,
        "low_cut": cuts.low,
        "high_cut": cuts.high,
        "overall": measured(truth, scores, patients, cuts),
        "card": card.overall(model, head, cuts),
        "groups": groups,
        "left_out": left_out | {"other_model": int((within & ~by_model).sum())},
    }


def disagreements(kind: Disagreement) -> QuerySet[Study]:
    """By the tier that the study was given, whatever the cut-points are now. Newest first."""
    finding, tier = {
        Disagreement.MISSED: (Finding.PNEUMONIA, Tier.LOW),
        Disagreement.FALSE_ALARM: (Finding.NO_PNEUMONIA, Tier.HIGH),
        Disagreement.MEDIUM: (Finding.NO_PNEUMONIA, Tier.MEDIUM),
        Disagreement.UNSCORED: (Finding.PNEUMONIA, ""),
    }[kind]
    return Study.objects.filter(SIGNED, finding=finding, tier=tier).order_by("-received_at")


def _models_used(cases: Cases, clinic: Clinic) -> list[str]:
    """The clinic's own first, then any other that has scored a signed study."""
    current, used = registry.model_for(clinic).hash, cases["model"][cases["is_labelled"]]
    others = InstalledModel.objects.exclude(pk=current).values_list("pk", flat=True)
    return [current, *(model for model in others if code(model) in used)]


def _groups(cases: Cases) -> Iterator[tuple[str, str, str, NDArray[np.bool_]]]:
    """An empty key holds the studies that don't say."""
    for view in ("PA", "AP", ""):
        yield Grouping.VIEW, view, view, cases["view"] == view
    start = 0.0
    for band, (stop, _label) in AGE_BANDS.items():
        yield Grouping.AGE, band, band, (start <= cases["age"]) & (cases["age"] < stop)
        start = stop
    yield Grouping.AGE, "", "", np.isnan(cases["age"])
    for machine in sorted(Machine.objects.all(), key=machine_name):
        rows = cases["machine"] == code(machine.pk)
        yield Grouping.MACHINE, str(machine.pk), machine_name(machine), rows
    yield Grouping.MACHINE, "", "", cases["machine"] == 0


def _left_out(first_day: date) -> dict[str, int]:
    signed = Study.objects.filter(SIGNED, taken_on__gte=first_day)
    definite = Q(finding__in=DEFINITE)
    conditions = {
        "indeterminate": ~definite,
        "no_tier": definite & Q(tier=""),
        "pneumonias_with_no_tier": Q(finding=Finding.PNEUMONIA, tier=""),
        "overridden": definite & ~Q(tier="") & ~Q(reason=""),
    }
    return signed.aggregate(**{name: Count("pk", filter=q) for name, q in conditions.items()})
