"""Writes CSV in which users' text stays text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import islice

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

# A spreadsheet would run the first kind as a formula, and turn the rest into another number or day.
WOULD_CHANGE = re.compile(
    r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20].*|[\t\r\n'].*|0\d+|\d{12,}|"
    r"\d+(\.\d+)?e[+-]?\d+|\d+([-/.]\d+){1,2}",
    re.IGNORECASE | re.DOTALL,
)
ROWS_IN_A_CHUNK = 500


def csv_chunks(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Text is quoted, so that no separator in it can start a cell, whichever one is expected."""
    yield "\ufeff".encode()  # Or Excel reads UTF-8 as another encoding.
    rows = iter(rows)
    while chunk := list(islice(rows, ROWS_IN_A_CHUNK)):
        writer = csv.writer(text := StringIO(), quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_kept_as_text(cell) for cell in row] for row in chunk)
        yield text.getvalue().encode()


def csv_response(name: str, rows: Iterable[Sequence[object]]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(
        csv_chunks(rows), content_type="text/csv; charset=utf-8", headers=headers
    )


def _kept_as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and WOULD_CHANGE.fullmatch(cell) else cell
