"""A film's research findings, ready to be shown. Only the study page may show them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from . import registry
from .engine.findings import Finding
from .models import Analysis, InstalledModel

RECIPE = "lungcv"
NAMES = {
    Finding.COVID: _("COVID-19"),
    Finding.TB: _("Tuberculosis"),
    Finding.PNEUMONIA: _("Other pneumonia"),
    Finding.NORMAL: _("Normal"),
}


@dataclass(frozen=True)
class Line:
    name: Promise
    score: float
    external: Mapping[str, Any] | None  # As metrics.summary gives it


@dataclass(frozen=True)
class Research:
    verdict: str  # Empty if the film couldn't be scored
    lines: list[Line]


def research_model() -> InstalledModel | None:
    """The one installed last."""
    return InstalledModel.objects.filter(recipe=RECIPE).last()


def research_for(analysis: Analysis) -> Research | None:
    result = analysis.research_results.order_by("model__installed_at").last()
    if result is None:
        return None
    external = registry.facts(result.model_id).figures.get("external", {})
    measured = external.get("findings", {}).get("by_own_score", {})
    lines = [
        Line(name, result.scores[finding], _lowest(measured.get(finding)))
        for finding, name in NAMES.items()
        if finding in result.scores
    ]
    return Research(result.verdict, lines)


def _lowest(pooled: Mapping[str, Any] | None) -> Mapping[str, Any] | None:
    """Pooling flatters a model that can tell hospitals apart, so each one alone counts too."""
    return pooled and min([pooled, *pooled["by_source"].values()], key=lambda row: row["auroc"])
