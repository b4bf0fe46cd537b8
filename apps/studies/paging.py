"""One page of a list. The whole list is never counted, since that is what makes long ones slow."""

import re
from typing import Any, Self

ROWS_ON_A_PAGE = 50


class Page(list):
    number: int
    has_next: bool

    @classmethod
    def of(cls, rows: Any, number: str) -> Self:
        """`rows` is anything that can be sliced. What isn't a page number means the first."""
        wanted = int(number) if re.fullmatch("[1-9][0-9]{0,4}", number) else 1
        start = (wanted - 1) * ROWS_ON_A_PAGE
        found = list(rows[start : start + ROWS_ON_A_PAGE + 1])
        page = cls(found[:ROWS_ON_A_PAGE])
        page.number, page.has_next = wanted, len(found) > ROWS_ON_A_PAGE
        return page
