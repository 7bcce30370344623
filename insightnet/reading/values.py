"""Turns a row's cells into the values that a review takes."""

import re
from datetime import date, time
from decimal import Decimal
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from insightnet.errors import InvalidReviewError
from insightnet.reading.dates import read_date
from insightnet.reading.rows import DateOrder
from insightnet.segmentation import FIELDS

_MISSING = {"", "-", "–", "n/a", "na", "#n/a", "null", "none", "nan", "nat", "\\n", "unknown"}
_MISSING |= {"0000-00-00", "0000-00-00 00:00:00"}
_WORDS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_RATING = re.compile(
    r"(?:(?:rated|rating|stars?)[\s:_]*|5つ星のうち)?(\d{1,9}(?:[.,]\d{1,2}|\.\d+)?|\d(?:\.\d+)?e[+-]?\d\d?|one|two|three|four|five)"
    r"\s*(?:(?:/|out of|of|von|sur|de|su|van|z)\s*\d+(?:[.,]0)?)?[\s-]*(?:[^\W\d]+|[★⭐*%])?\.?"
)
_STARS = re.compile(r"([★⭐*]{1,10})☆*")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d\d", re.IGNORECASE)
_WHOLE = re.compile(r"[1-9]\d{0,14}\.0")
_EXACT_IN_A_FLOAT = 10**15
_PARSED = {"rating", "created_at", "updated_at", "deleted", "review_id"}
_SWITCH = {"yes": True, "y": True, "no": False, "n": False}


def tidy(fields: dict[str, Any], order: DateOrder | None, *, trim: bool) -> dict[str, Any]:
    """With `trim`, for a table's cells, text loses the space around it and takes Unicode's NFC."""
    tidied = {}
    for name, value in fields.items():
        if isinstance(value, str):
            value = normalize("NFC", value) if trim else value
            if name in FIELDS:
                value = (value.strip() or None) if trim else value
            elif not (value := value.strip()) or (name in _PARSED and value.lower() in _MISSING):
                continue
        elif isinstance(value, Decimal):
            value = (
                int(value)
                if value.is_finite() and abs(value) < 1e60 and value == int(value)
                else float(value)
            )
        if value is None or value != value:  # NaN is how a data frame leaves a cell out.
            continue
        if name in ("created_at", "updated_at"):
            value = read_date(value, order)
        elif name == "rating":
            value = read_rating(value)
        elif name in ("review_id", "product_id"):
            value = _exact_id(name, value)
        elif name == "deleted" and isinstance(value, str):
            value = _SWITCH.get(value.lower(), value)
        elif name == "metadata":
            if not isinstance(value, dict) and trim:
                continue
        elif trim and isinstance(value, float | bool | date | time):
            value = str(value)
        tidied[name] = value
    return tidied


def read_rating(value: object) -> object:
    number = _written_rating(value[:100]) if isinstance(value, str) else value
    return int(number) if isinstance(number, float) and number.is_integer() else number


@lru_cache(1024)
def _written_rating(text: str) -> float:
    text = normalize("NFKC", text).lower().replace("\ufe0f", "")
    if stars := _STARS.fullmatch(text.replace(" ", "")):
        return len(stars[1])
    if written := _RATING.fullmatch(text):
        return _WORDS.get(written[1]) or float(written[1].replace(",", "."))
    raise InvalidReviewError(
        "invalid_field", "the rating is not a number of stars; --map rating=: leaves ratings out"
    )


def _exact_id(name: str, value: object) -> object:
    """Rounded ids would make many reviews one."""
    is_rounded = isinstance(value, str) and _ROUNDED_ID.fullmatch(value)
    if is_rounded or (isinstance(value, float) and abs(value) >= _EXACT_IN_A_FLOAT):
        raise InvalidReviewError(
            "invalid_field",
            f"a spreadsheet has rounded the {name}: export it as text, or give --map {name}=:",
        )
    if isinstance(value, float):
        return int(value) if value.is_integer() else str(value)
    # A data frame writes whole numbers so, once a column has a gap.
    return value[:-2] if isinstance(value, str) and _WHOLE.fullmatch(value) else value
