"""A rehearsal's two models side by side: tier changes, and accuracy on the same studies."""

import numpy as np
from django.db.models import Count, Q, QuerySet

from apps.inference import cut_points
from apps.studies.models import Finding, Tier

from .cases import DEFINITE, code
from .figures import Figures, measured
from .models import Rehearsal, Trial

TIERS = [Tier.HIGH.value, Tier.MEDIUM.value, Tier.LOW.value, ""]
IS_READ = Q(study__unread_since=None)
PAIR = np.dtype(
    [("patient", np.int64), ("pneumonia", np.bool_), ("baseline", float), ("candidate", float)]
)


def compare(rehearsal: Rehearsal) -> Figures:
    trials = _standing(rehearsal)
    sick = Count("pk", filter=IS_READ & Q(study__finding=Finding.PNEUMONIA))
    rows = trials.values_list("baseline_tier", "candidate_tier").annotate(Count("pk"), sick=sick)
    counts = {(was, now): (studies, sick) for was, now, studies, sick in rows.order_by()}
    moves = [
        {"baseline": was or None, "candidate": now or None}
        | dict(zip(("studies", "pneumonias"), counts.get((was, now), (0, 0)), strict=True))
        for was in TIERS
        for now in TIERS
    ]
    changed = [move for move in moves if move["baseline"] != move["candidate"]]
    baseline, candidate = (
        cut_points.from_json(rehearsal.cut_points[model])
        for model in (rehearsal.baseline_id, rehearsal.candidate_id)
    )
    return {
        "studies": sum(studies for studies, _ in counts.values()),
        "unreadable": rehearsal.trials.filter(is_unreadable=True).count(),
        "changed": sum(move["studies"] for move in changed),
        "pneumonias_newly_low": sum(m["pneumonias"] for m in changed if m["candidate"] == Tier.LOW),
        "pneumonias_no_longer_low": sum(
            m["pneumonias"] for m in changed if m["baseline"] == Tier.LOW
        ),
        "moves": moves,
        "heads": [
            _paired(trials, head, {"baseline": baseline, "candidate": candidate})
            for head in baseline
            if head in candidate
        ],
    }


def moved(rehearsal: Rehearsal, baseline_tier: str, candidate_tier: str) -> QuerySet[Trial]:
    """Newest first."""
    trials = _standing(rehearsal).filter(baseline_tier=baseline_tier, candidate_tier=candidate_tier)
    return trials.order_by("-received_at")


def _standing(rehearsal: Rehearsal) -> QuerySet[Trial]:
    return rehearsal.trials.filter(is_unreadable=False, study__withdrawn_because="")


def _paired(trials: QuerySet[Trial], head: str, cuts: dict[str, cut_points.Cuts]) -> Figures:
    """Only on studies that both scored, or one could look better by refusing the hard ones."""
    both = trials.filter(IS_READ, head=head, is_overridden=False, study__finding__in=DEFINITE)
    both = both.exclude(baseline_score=None).exclude(candidate_score=None)
    columns = ("study", "study__patient", "study__finding", "baseline_score", "candidate_score")
    pairs = np.fromiter(
        (
            (code(patient or study), finding == Finding.PNEUMONIA, *scores)
            for study, patient, finding, *scores in both.values_list(*columns).iterator()
        ),
        PAIR,
    )
    return {"head": head} | {
        side: measured(pairs["pneumonia"], pairs[side], pairs["patient"], cuts[side][head])
        for side in cuts
    }
