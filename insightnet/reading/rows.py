"""What every format's reader yields, and the settings that they share."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from insightnet.errors import InsightNetError, InvalidReviewError

DateOrder = Literal["day-first", "month-first"]
Note = Callable[[str], None]
"""Is told what was decided about a source, such as the columns taken."""

SAMPLE_ROWS = 200
"""How far a reader looks ahead, to find the header and to judge a column."""


class NoReviewsError(InsightNetError):
    def __str__(self) -> str:
        return "the page shows no reviews; if a script loads them, save it from a browser first"


class Row(NamedTuple):
    number: int
    unit: Literal["line", "row", "item", "review"]
    values: object
    """A mapping of columns, a text, or whatever else the file had there."""
    problem: InvalidReviewError | None = None
    is_cells: bool = False
    """Whether it is a table's row: flat, and with types that say little."""

    @property
    def place(self) -> str:
        return f"{self.unit} {self.number}"


@dataclass(frozen=True)
class ReadOptions:
    map: tuple[str, ...] = ()
    product: str | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    sheet: str | None = None
    max_pages: int = 100


def as_json(value: object) -> bytes:
    """Whatever a bad row may hold, dates and bytes that were no text included."""
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="backslashreplace")
