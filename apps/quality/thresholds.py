"""What other cut-points would have done to a clinic's recent studies, and changing them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Min, Q
from django.utils.translation import gettext as _

from apps.accounts.models import Clinic, Membership
from apps.accounts.services import audit, require_admin, take_turn
from apps.inference import cut_points, registry
from apps.inference.cut_points import Cuts
from apps.inference.engine.tiers import CutPoints
from apps.inference.training import metrics
from apps.studies.services import current_studies

from . import card
from .cases import Cases, Span, code
from .figures import Figures

OWN = "own"  # In place of a preset's name
HIGHEST_LOW_CUT = 0.5  # From here a film is more like pneumonia than not.
# Cut-points are whole thousandths, so a count of scores between these answers for any of them.
STEPS = np.arange(1001) / 1000


@dataclass(frozen=True)
class Choice:
    preset: str
    model: str
    cuts: Cuts


@dataclass(frozen=True)
class Effect:
    """Of one set of cut-points. A flag is a MEDIUM or a HIGH."""

    low: int
    medium: int
    high: int
    flags_a_day: float
    high_a_day: float
    pneumonias_low: int
    test_pneumonias_low: int


@dataclass(frozen=True)
class Preview:
    days: int
    studies: int
    pneumonias: int
    without_tier: int
    other_model: int
    test_pneumonias: int
    now: Effect
    proposed: Effect

    @property
    def misses_more(self) -> bool:
        now, proposed = self.now, self.proposed
        return (
            proposed.pneumonias_low > now.pneumonias_low
            or proposed.test_pneumonias_low > now.test_pneumonias_low
        )


def in_force(clinic: Clinic) -> Choice:
    model = registry.model_for(clinic).hash
    preset = OWN if cut_points.own(clinic, model) else clinic.tier_preset
    return Choice(preset, model, cut_points.of_clinic(clinic, model))


def recent(cases: Cases, clinic: Clinic) -> Figures:
    """The last 90 days' scores, by head. Priors were no one's work, so they are left out."""
    model, today = registry.model_for(clinic).hash, clinic.today()
    first_day = Span.QUARTER.first_day(today)
    within = cases[~cases["is_prior"] & (cases["received_on"] >= first_day.toordinal())]
    scored = within[within["model"] == code(model)]
    studies = current_studies()
    # A young clinic, or a model lately adopted, has had fewer days.
    began = studies.aggregate(day=Min("received_on"))["day"] or today
    since = max(first_day, began).toordinal()
    if 0 < len(scored) < len(within):
        since = int(scored["received_on"].min())
    unscored = Count("received_on", filter=Q(tier="") | ~Q(reason=""))
    heads = {head: scored[scored["head"] == head] for head in registry.facts(model).heads}
    return {
        "model": model,
        "days": max(today.toordinal() - since + 1, 1),
        **studies.filter(received_on__gte=first_day).aggregate(without_tier=unscored),
        "other_model": len(within) - len(scored),
        "studies": {head: _spread(rows["score"]) for head, rows in heads.items()},
        "pneumonias": {h: _spread(rows["score"][rows["pneumonia"]]) for h, rows in heads.items()},
    }


def preview(figures: Figures, now: Choice, proposed: Choice) -> Preview:
    """`figures` are from `recent`."""
    tests = {}
    for head in now.cuts:
        if test := card.tested(now.model, head):
            truth, scores = card.test_scores(test)
            tests[head] = _spread(scores[truth])

    def effect(cuts: Cuts) -> Effect:
        low, medium, high = _tiers(figures["studies"], cuts)
        return Effect(
            low=low,
            medium=medium,
            high=high,
            flags_a_day=(medium + high) / figures["days"],
            high_a_day=high / figures["days"],
            pneumonias_low=_tiers(figures["pneumonias"], cuts)[0],
            test_pneumonias_low=_tiers(tests, cuts)[0],
        )

    return Preview(
        days=figures["days"],
        studies=_total(figures["studies"].values()),
        pneumonias=_total(figures["pneumonias"].values()),
        without_tier=figures["without_tier"],
        other_model=figures["other_model"],
        test_pneumonias=_total(tests.values()),
        now=effect(now.cuts),
        proposed=effect(proposed.cuts),
    )


@transaction.atomic
def change(*, to: Choice, by: Membership) -> None:
    """For new analyses. One that is stored keeps its own cut-points and its tier."""
    require_admin(by)
    take_turn(by.clinic)
    clinic = Clinic.objects.get(pk=by.clinic_id)
    was = in_force(clinic)
    if was.model != to.model:
        message = _("The clinic's model has changed. Look at the preview again, then save.")
        raise ValidationError(message, "model_changed")
    if was == to:
        return
    if to.preset == OWN:  # Any other model then starts from its cautious preset.
        clinic.tier_preset = Clinic.TierPreset.SCREENING
        clinic.own_cut_points |= {to.model: cut_points.as_json(to.cuts)}
    else:
        clinic.tier_preset, clinic.own_cut_points = to.preset, {}
    clinic.save(update_fields=["tier_preset", "own_cut_points"])
    before, after = ({"preset": c.preset, **cut_points.as_json(c.cuts)} for c in (was, to))
    audit(
        by=by.user,
        action="thresholds_changed",
        subject=clinic,
        model=to.model,
        was=before,
        now=after,
    )


def _spread(scores: metrics.Scores) -> list[int]:
    """How many of them are in each thousandth."""
    return np.bincount(STEPS.searchsorted(scores, "right") - 1, minlength=len(STEPS)).tolist()


def _total(spreads: Iterable[list[int]]) -> int:
    return sum(map(sum, spreads))


def _tiers(spreads: dict[str, list[int]], cuts: Cuts) -> list[int]:
    """The counts of LOW, MEDIUM and HIGH, over every head."""

    def counts(spread: list[int], pair: CutPoints) -> list[int]:
        return [part.sum() for part in np.split(spread, STEPS.searchsorted([pair.low, pair.high]))]

    found = [counts(spread, cuts[head]) for head, spread in spreads.items()]
    return np.sum([[0, 0, 0], *found], axis=0).tolist()
