"""Numbers as pages and PDFs show them."""

import math

from django import template
from django.utils.translation import gettext, ngettext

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
