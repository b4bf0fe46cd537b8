"""Reads birth dates as people write them, and never guesses between day-first and month-first."""

import re
from collections.abc import Collection, Iterable
from datetime import date, datetime
from enum import StrEnum

from dateutil import parser

from .wording import _

OLDEST = 110  # Years. It settles the century of a two-digit year.
TIME = r"(?:[T ]+\d{1,2}:\d\d.*)?"
YEAR_FIRST = re.compile(rf"(\d{{4}})(?:[-/. ]+(\d\d?)[-/. ]+(\d\d?)|(\d\d)(\d\d))\.?{TIME}")
YEAR_LAST = re.compile(rf"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{{4}}|\d\d)\.?{TIME}")


class Order(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class OrderUnknown(Exception):
    """Holds a date that shows why the order must be asked for."""


def readings(text: str, today: date) -> dict[Order, date]:
    """The date under each order in which the text is one. ValueError says why there is none."""
    found = {}
    for order, (year, month, day) in _parts(text.strip(), today).items():
        try:
            found[order] = date(year, month, day)
        except ValueError:
            continue
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        raise ValueError(
            _("%r looks like a spreadsheet's count of days; format it as a date") % text
        )
    if not found:
        raise ValueError(_("%r is not a whole date; write it as YYYY-MM-DD") % text)
    return found


def order_of(texts: Iterable[str], today: date) -> Order | None:
    """The order that the dates themselves show. None if it makes no difference to any."""
    shown: dict[Order, str] = {}
    two_ways = None
    for text in texts:
        try:
            found = readings(text, today)
        except ValueError:
            continue
        if len(found) == 1:
            shown.setdefault(next(iter(found)), text)
        elif len(set(found.values())) == 2:
            two_ways = two_ways or text
    if len(shown) == 2 or (two_ways and not shown):
        raise OrderUnknown(two_ways or shown[Order.DAY_FIRST])
    return next(iter(shown), None)


def half_converted(texts: Collection[str]) -> bool:
    """Whether a spreadsheet seems to have read these in the wrong order.

    It then turns each date that it can into the wrong one, and leaves the rest as text.
    """
    converted = [match for text in texts if (match := YEAR_FIRST.fullmatch(text)) and match[3]]
    left = [match for text in texts if (match := YEAR_LAST.fullmatch(text))]
    return (
        bool(converted and left)
        and all(int(match[3]) <= 12 for match in converted)
        and all(max(int(match[1]), int(match[2])) > 12 for match in left)
    )


def _parts(text: str, today: date) -> dict[Order, tuple[int, int, int]]:
    if match := YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part) for part in match.groups() if part)
        return dict.fromkeys(Order, (year, month, day))
    if match := YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        year = year if len(match[3]) == 4 else _century(year, text, today)
        return {Order.DAY_FIRST: (year, second, first), Order.MONTH_FIRST: (year, first, second)}
    if not re.search("[A-Za-z]{3}", text):
        return {}
    try:  # With the month in words. A part that is missing takes the default, and so differs.
        one, other = (
            parser.parse(text, default=datetime.fromisoformat(default), ignoretz=True).date()
            for default in ("2000-01-01", "2004-03-02")
        )
    except (ValueError, ArithmeticError):
        return {}
    if one != other:
        return {}
    year = one.year if re.search(r"\d{4}", text) else _century(one.year % 100, text, today)
    return dict.fromkeys(Order, (year, one.month, one.day))


def _century(short_year: int, text: str, today: date) -> int:
    latest = today.year - (today.year - short_year) % 100
    if today.year - latest + 100 <= OLDEST:
        raise ValueError(
            _("%(text)r could be in %(late)d or %(early)d; write the whole year")
            % {"text": text, "late": latest, "early": latest - 100}
        )
    return latest
