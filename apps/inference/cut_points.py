"""The cut-points that a clinic's tiers are given by."""

from dataclasses import replace

from apps.accounts.models import Clinic

from . import registry
from .engine.assessment import Assessment
from .engine.tiers import CutPoints
from .models import InstalledModel

Cuts = dict[str, CutPoints]  # By head


def of_preset(model_hash: str, preset: str) -> Cuts:
    heads = registry.facts(model_hash).heads
    return {name: CutPoints(**head["cut_points"][preset]) for name, head in heads.items()}


def of_clinic(clinic: Clinic, model_hash: str) -> Cuts:
    return of_preset(model_hash, clinic.tier_preset) | own(clinic, model_hash)


def own(clinic: Clinic, model_hash: str) -> Cuts:
    """Only those chosen on this model, since another's scores mean something else."""
    return from_json(clinic.own_cut_points.get(model_hash, {}))


def with_own_cut_points(found: Assessment, clinic: Clinic, model: InstalledModel) -> Assessment:
    if found.estimate and (cuts := own(clinic, model.hash).get(found.estimate.head)):
        return replace(found, estimate=replace(found.estimate, cut_points=cuts))
    return found


def as_json(cuts: Cuts) -> dict[str, list[float]]:
    return {head: [pair.low, pair.high] for head, pair in cuts.items()}


def from_json(stored: dict[str, list[float]]) -> Cuts:
    return {head: CutPoints(*pair) for head, pair in stored.items()}
