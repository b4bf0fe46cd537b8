"""Reads a CSV table as people and spreadsheets save one."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from io import StringIO

import charset_normalizer

LINES_BEFORE_HEADER = 20


class TableError(Exception):
    pass


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def read_table(data: bytes, required: set[str], synonyms: Mapping[str, str]) -> Iterator[Row]:
    """The rows under the header, which is the first line that names every required column.

    Column names are compared in lower case, with "_" for spaces and punctuation.
    """
    text = str(charset_normalizer.from_bytes(data).best() or "")
    for delimiter in ",;\t|":
        lines = csv.reader(StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        try:
            for _, cells in zip(range(LINES_BEFORE_HEADER), lines, strict=False):
                names = [synonyms.get(name, name) for name in map(_column_name, cells)]
                if required <= set(names):
                    yield from _rows(((lines.line_num, row) for row in lines), names, cells)
                    return
        except csv.Error as error:
            raise TableError(f"line {lines.line_num}: {error}") from error
    raise TableError(f"no header line names the columns {' and '.join(sorted(required))}")


def _rows(
    lines: Iterator[tuple[int, list[str]]], names: list[str], header: list[str]
) -> Iterator[Row]:
    if twice := {name for name in names if name and names.count(name) > 1}:
        raise TableError(f"more than one column means {twice.pop()}; keep one")
    for line, cells in lines:
        values = [cell.strip() for cell in cells]
        if any(values[len(names) :]):
            raise TableError(f"line {line}: more cells than the header has columns")
        if any(values) and cells != header:
            yield Row(line, dict(zip(names, values, strict=False)))


def _column_name(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", cell.lower()).strip("_")
