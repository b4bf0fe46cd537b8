from .outcomes import OVERRIDDEN, QUEUED, Outcome, Side, Status, Tier, unscored
from .patients import Patient, SearchTerm, Sex
from .studies import (
    CURRENT,
    NEEDS_ACTION,
    SIGNED,
    UNREAD,
    Altered,
    Film,
    Finding,
    Machine,
    Presence,
    Priority,
    Study,
)

__all__ = [
    "CURRENT",
    "NEEDS_ACTION",
    "OVERRIDDEN",
    "QUEUED",
    "SIGNED",
    "UNREAD",
    "Altered",
    "Film",
    "Finding",
    "Machine",
    "Outcome",
    "Patient",
    "Presence",
    "Priority",
    "SearchTerm",
    "Sex",
    "Side",
    "Status",
    "Study",
    "Tier",
    "unscored",
]
