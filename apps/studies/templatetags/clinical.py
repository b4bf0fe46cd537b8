"""Numbers and text as pages and PDFs show them."""

import math
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone
from django.utils.translation import gettext, ngettext

from ..worklist import MOST_COUNTED

register = template.Library()


@register.filter
def score(value: float | None) -> str:
    """Rounded down, so that a score never seems to be past a cut-point that it hasn't reached."""
    return "" if value is None else f"{math.floor(round(value * 1000, 6)) / 1000:.3f}"


@register.filter
def age(years: float | None) -> str:
    if years is None:
        return gettext("Unknown")
    if years < 1:
        return gettext("Under 1 year")
    return ngettext("%d year", "%d years", int(years)) % years


@register.filter
def percent(fraction: float) -> str:
    return f"{fraction:.1%}"


@register.filter
def duration(minutes: int) -> str:
    if minutes < 60:
        return gettext("%d min") % minutes
    if minutes < 48 * 60:
        return gettext("%(hours)d h %(minutes)d min") % {
            "hours": minutes // 60,
            "minutes": minutes % 60,
        }
    return gettext("%d days") % (minutes // (24 * 60))


@register.filter
def unread(count: int) -> str:
    return f"{count}+" if count == MOST_COUNTED else str(count)


@register.filter
def waited(since: datetime) -> str:
    return duration(max(0, int((timezone.now() - since).total_seconds() // 60)))


@register.filter
def direction(text: str) -> str:
    """What dir="auto" would choose. WeasyPrint doesn't know it."""
    kinds = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return "ltr" if next(kinds, "L") == "L" else "rtl"


@register.filter
def corrected_finding(addenda: Iterable[Any]) -> str:
    changes = [addendum.get_finding_display() for addendum in addenda if addendum.finding]
    return changes[-1] if changes else ""
