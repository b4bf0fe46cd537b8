"""Reads the cells of a data set's tables, and names the line of a bad one."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from apps.studies.readers.tables import UNKNOWN, Row, TableError, read_table

from .examples import DataError, Split

Value = TypeVar("Value")

YES_NO = {
    **dict.fromkeys(["1", "yes", "y", "true", "positive", "pos"], True),
    **dict.fromkeys(["0", "no", "n", "false", "negative", "neg"], False),
}
LABELS = {
    **YES_NO,
    **dict.fromkeys(["pneumonia", "opacity", "lung opacity"], True),
    **dict.fromkeys(
        ["normal", "healthy", "no finding", "no pneumonia", "not pneumonia", "non pneumonia"], False
    ),
}
SPLITS = {
    **{split.value: split for split in Split},
    **dict.fromkeys(["val", "valid", "validation"], Split.CALIBRATION),
    "training": Split.TRAIN,
    "testing": Split.TEST,
}


def each_row(
    table: Path,
    required: set[str],
    read: Callable[[Row], Value],
    synonyms: Mapping[str, str] | None = None,
) -> list[Value]:
    """`read` of every row. It raises ValueError to refuse one."""
    values = []
    try:
        for row in read_table(table.read_bytes(), required, synonyms or {}):
            try:
                values.append(read(row))
            except ValueError as error:
                raise TableError(f"line {row.line}: {error}") from error
    except TableError as error:
        raise DataError(f"{table}: {error}.") from error
    return values


def word(text: str) -> str:
    """Without case or separators, and without the ".0" that spreadsheets add to 0 and 1."""
    return re.sub(r"[\s_-]+", " ", re.sub(r"(?<=\d)[.,]0+$", "", text.lower())).strip()


def choice(row: Row, column: str, choices: Mapping[str, Value]) -> Value | None:
    value = word(row[column])
    if value in UNKNOWN:
        return None
    if value not in choices:
        raise ValueError(f"{column} is {row[column]!r}; use one of {', '.join(choices)}")
    return choices[value]


def number(row: Row, column: str) -> float | None:
    if word(row[column]) in UNKNOWN:
        return None
    try:
        value = float(row[column].replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise ValueError(f"{column} is {row[column]!r}; use a plain number, 0 or more")
    return value


def findings(text: str) -> frozenset[str] | None:
    """NIH's findings, joined by "|"."""
    return frozenset(text.split("|")) - {"No Finding"} if text else None
