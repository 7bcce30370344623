"""Reads dates as people and spreadsheets write them."""

import re
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache

from insightnet.errors import InvalidReviewError
from insightnet.reading.rows import DateOrder

_MAX_CHARS = 120
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*(Z|[+-][\d:]+| UTC)?)?|\d{8,13}")
_CLOCK = re.compile(
    r"(?:,?\s+(?:at\s+)?|T)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:([ap])\.?m\b\.?)?"
    r"\s*((?-i:[A-Z]{1,5})?[+-]\d\d:?\d\d|(?-i:[A-Z]{1,5})\b)?",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(\d{1,2})[-/. ] ?(\d{1,2})(?:[-/.] ?|, | )(\d{4}|\d\d)\b")
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ](\d{1,2})[-/. ](\d{1,2})")
_PREAMBLE = re.compile(
    r"^\D*\b(?:on|vom|am|le|el|il|op|em)\s+|^[^\W\d]+\.?,?\s+(?=\d+[-/.]\d)", re.I
)
_FIGURES = re.compile(r"\d[-/.] ?\d\d?[-/.] ?\d")
_COMPACT = re.compile(r"(20\d\d[01]\d[0-3]\d)(\d{4}|\d{6})")
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_SPREADSHEET_DAYS = range(30_000, 80_000)


def shown_order(value: object) -> DateOrder | bool | None:
    """The order that `value` proves; None if it reads two ways; False if the order is no matter."""
    if not isinstance(value, str) or not (parts := _YEAR_LAST.match(_bare(value))):
        return False
    first, second = int(parts[1]), int(parts[2])
    if first == second or not 0 < min(first, second) <= 12 or max(first, second) > 31:
        return False
    return "day-first" if first > 12 else "month-first" if second > 12 else None


def read_date(value: object, order: DateOrder | None) -> object:
    """A time, or an ISO or epoch form that a review takes as it is."""
    if isinstance(value, str):
        if compact := _COMPACT.fullmatch(value):
            return f"{compact[1]}T{compact[2]}"
        if _ISO.fullmatch(value):
            return value
        if not _NUMBER.fullmatch(value):
            return _written(value, order)
        value = float(value.replace(",", "."))
    if isinstance(value, int | float):
        if _SPREADSHEET_DAYS.start <= value < _SPREADSHEET_DAYS.stop:
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(value * 86400))
        if 19700101 <= value <= 29991231:
            return str(int(value))
    return value


def _bare(text: str) -> str:
    return text if text[:1].isdigit() else _PREAMBLE.sub("", text[:_MAX_CHARS])


def _written(text: str, order: DateOrder | None) -> datetime:
    """The day is read apart from the clock: days are few, so their slow reading can be cached."""
    try:
        if len(text) > _MAX_CHARS:
            raise ValueError
        if not (clock := _CLOCK.search(text := _bare(text))):
            return _day(text, order)
        hours, minutes, seconds, half, zone = clock.groups()
        hour = int(hours) % 12 + 12 * (half in "pP") if half else int(hours)
        day = _day(text[: clock.start()] + text[clock.end() :], order)
        time = day.replace(hour=hour, minute=int(minutes), tzinfo=_zone(zone) if zone else None)
        return time + timedelta(seconds=float(seconds or 0))
    except ValueError:
        hint = f"{order}, as the file's other dates are" if shown_order(text) else "a whole date"
        raise InvalidReviewError(
            "invalid_date", f"the date is not {hint}; --map created_at=: leaves dates out"
        ) from None


@lru_cache(2**15)
def _day(text: str, order: DateOrder | None) -> datetime:
    if parts := _YEAR_FIRST.fullmatch(text := text.strip(" ,-–@")):
        year, month, day = map(int, parts.groups())
    elif parts := _YEAR_LAST.fullmatch(text):
        month, day, year = map(int, parts.groups())
        day, month = (month, day) if order == "day-first" else (day, month)
        year += 0 if year > 99 else 2000 if year < 70 else 1900
    elif _FIGURES.search(text):
        raise ValueError  # dateparser would guess the order anew for each date.
    else:
        return _spelt(text).replace(tzinfo=None)
    return datetime(year, month, day)  # noqa: DTZ001


@lru_cache(256)
def _zone(name: str) -> tzinfo | None:
    return _spelt(f"1 January 2000 12:00 {name}").tzinfo


def _spelt(text: str) -> datetime:
    """Month names in the usual languages. "2 days ago" is refused: it changes from day to day."""
    import dateparser

    languages = ["en", "de", "fr", "es", "it", "pt", "nl", "pl", "sv", "ru", "ja", "zh", "vi"]
    found = dateparser.parse(
        text, languages=languages, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    )
    if not isinstance(found, datetime):
        raise ValueError
    return found
