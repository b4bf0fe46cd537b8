"""Reads a CSV or XLSX table as people and spreadsheets save one."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from io import BytesIO, StringIO
from itertools import islice
from typing import Any

import charset_normalizer
import openpyxl

from .archives import is_zip, open_zip
from .refusals import MAX_BYTES, UnusableFile
from .wording import _

Lines = Iterator[tuple[int, list[str]]]
LINES_BEFORE_HEADER = 20
OLD_EXCEL = b"\xd0\xcf\x11\xe0"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# What people write in a cell, in lower case
UNKNOWN = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?", "-"}
SEXES = {
    **dict.fromkeys(["m", "male", "man", "masculino", "masculin"], "M"),
    **dict.fromkeys(["f", "female", "woman", "femenino", "féminin"], "F"),
    **dict.fromkeys(["o", "other"], "O"),
}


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

    Column names are compared in lower case, without accents, and with "_" for punctuation.
    """
    if data.startswith(OLD_EXCEL):
        raise TableError(_("it is an old or password-protected Excel file; save it as XLSX or CSV"))
    found = []
    for lines in _sheets(data) if is_zip(data) else _csv_readings(data):
        with suppress(TableError):  # With the wrong delimiter, quotation marks seem misplaced.
            for line, cells in islice(lines, LINES_BEFORE_HEADER):
                names = [synonyms.get(name, name) for name in map(_column_name, cells)]
                if required <= set(names):
                    found.append((line, names, cells, lines))
                    break
    if not found:
        raise TableError(_("no header line names the columns %s") % " and ".join(sorted(required)))
    if is_zip(data) and len(found) > 1:
        raise TableError(_("more than one sheet holds such a table; save each by itself"))
    _line, names, header, lines = max(found, key=lambda reading: (-reading[0], len(reading[1])))
    if twice := {name for name in {*required, *synonyms.values()} if names.count(name) > 1}:
        raise TableError(_("more than one column means %s; keep one") % min(twice))
    for line, cells in lines:
        values = [unicodedata.normalize("NFC", cell.replace("\0", "")).strip() for cell in cells]
        if any(values[len(names) :]) and not is_zip(data):
            raise TableError(_("line %d: more cells than the header has columns") % line)
        if any(values) and cells != header:
            yield Row(line, dict(zip(names, values, strict=False)))


def _csv_readings(data: bytes) -> list[Lines]:
    """One for each delimiter. The header tells which is right."""
    text = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS).best()
    if text is None:
        raise TableError(_("it is not text that can be read; save it as CSV UTF-8 or XLSX"))
    return [_csv_lines(str(text), delimiter) for delimiter in ",;\t|"]


def _csv_lines(text: str, delimiter: str) -> Lines:
    reader = csv.reader(
        StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 0
    try:
        for cells in reader:
            yield line + 1, cells
            line = reader.line_num
    except csv.Error as error:  # Were it let pass, it would swallow the rows after it.
        raise TableError(_("line %d: a quotation mark is out of place") % (line + 1)) from error


def _sheets(data: bytes) -> list[Lines]:
    try:
        with open_zip(BytesIO(data), most_unpacked=MAX_BYTES):
            book = openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True)
    except UnusableFile as refusal:
        raise TableError(refusal.message.rstrip(".")) from refusal
    except Exception as error:
        raise TableError(_("it is not an XLSX workbook, or is damaged")) from error
    return [_sheet_lines(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _sheet_lines(sheet: Any) -> Lines:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would hide rows.
    rows: Iterable = sheet.iter_rows()
    try:
        for line, row in enumerate(rows, 1):
            yield line, list(map(_shown, row))
    except Exception as error:
        raise TableError(_("the workbook is damaged")) from error


def _shown(cell: Any) -> str:
    """As the spreadsheet shows it: 17 in the format 0000 is 0017. Dates are ISO."""
    value = cell.value
    if isinstance(value, date):
        return value.isoformat()[:10]
    if type(value) not in (int, float) or value != int(value):
        return "" if value is None else str(value)
    if value >= 10**15:  # A spreadsheet keeps only 15 digits.
        return f"{value:E}"
    return _formatted(int(value), cell.number_format.split(";")[0])


def _formatted(number: int, pattern: str) -> str:
    """Follows a format made of zeros and literal text, as record numbers have."""
    parts = re.findall(r'0|"[^"]*"|\\.|[-/ ]', pattern)
    if "".join(parts) != pattern or "0" not in parts:
        return str(number)
    digits = str(number).zfill(parts.count("0"))
    spare = len(digits) - parts.count("0")
    fill = iter([digits[: spare + 1], *digits[spare + 1 :]])
    return "".join(next(fill) if part == "0" else part.strip('"\\') for part in parts)


def _column_name(cell: str) -> str:
    cell = re.sub(r"(?i)\(([dmy]{2,4}\W?)+\)|\(m\W+f\)", "", cell)  # A hint such as (dd/mm/yyyy)
    letters = (c for c in unicodedata.normalize("NFKD", cell) if not unicodedata.combining(c))
    return re.sub(r"[\W_]+", "_", "".join(letters).lower()).strip("_")
