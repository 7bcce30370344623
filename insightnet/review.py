"""A review, and the rules and limits by which a record is accepted as one."""

import math
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any
from uuid import UUID

import msgspec

from insightnet.errors import InvalidReviewError
from insightnet.segmentation import FIELDS, Field

MAX_RECORD_BYTES = 500_000
MAX_TEXT_CHARS = 200_000
"""Title, text, pros and cons together."""
MAX_ID_CHARS = 256
MAX_NESTING = 32
MAX_DAYS_AHEAD = 2
"""Allows for time zones and wrong clocks. A later `updated_at` would outrank all real edits."""

UNKNOWN_PRODUCT = "unknown"
NO_ID = "\0"
"""Stands in for a missing `review_id`, until one is derived from the checked review."""
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_EPOCH_MILLISECONDS = 1e11
_FIRST_EPOCH_SECONDS = 1e8
"""1973. A smaller number, such as 20260301 or a spreadsheet's 46082, is not an epoch time."""

Id = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_ID_CHARS)]
Rating = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
"""On any scale. The bounds keep out NaN and infinity, which JSON lacks."""


class Review(msgspec.Struct, frozen=True, kw_only=True):
    """A customer review. It is identified by `product_id` and `review_id` together."""

    review_id: Id
    product_id: Id
    product_name: str | None = None
    brand: str | None = None
    category: str | None = None
    title: str | None = None
    text: str | None = None
    pros: str | None = None
    cons: str | None = None
    rating: int | Rating | None = None
    language: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    deleted: bool = False
    metadata: dict[str, Any] = {}

    @property
    def fields(self) -> dict[Field, str | None]:
        """The text to analyse. A deletion has none."""
        return {field: None if self.deleted else getattr(self, field) for field in FIELDS}

    @property
    def whole_text(self) -> str:
        """Its text fields, each on its own line."""
        return "\n".join(filter(None, self.fields.values()))

    @property
    def text_chars(self) -> int:
        return sum(len(text or "") for text in self.fields.values())


REVIEW_FIELDS = frozenset(Review.__struct_fields__)
_IDS = ("review_id", "product_id")
_DATES = ("created_at", "updated_at")
_STRINGS = (*_IDS, "product_name", "brand", "category", *FIELDS)


def check_size(raw: bytes) -> None:
    if len(raw) > MAX_RECORD_BYTES:
        raise InvalidReviewError("too_large", f"the record is over {MAX_RECORD_BYTES:,} bytes")


def decode_record(raw: bytes | None) -> object:
    """Decodes a JSON record of any shape."""
    if not raw:
        raise InvalidReviewError(
            "no_value", 'the record has no value; to delete a review, send "deleted": true'
        )
    check_size(raw)
    try:
        return msgspec.json.decode(raw)
    except UnicodeDecodeError:
        raise InvalidReviewError("not_json", "the record is not valid UTF-8") from None
    except msgspec.DecodeError as error:
        raise InvalidReviewError("not_json", str(error)) from None
    except RecursionError:
        raise _too_deep() from None


def to_review(record: object, defaults: Mapping[str, str] | None = None) -> Review:
    """Checks a decoded record, raising only InvalidReviewError. `defaults` fill in missing fields.

    Field names may be in any letter case, unknown fields are ignored, and null means absent.
    """
    if not isinstance(record, Mapping):
        raise InvalidReviewError("not_object", "the record is not a JSON object")
    fields: dict[str, Any] = dict(defaults or {})
    for key, value in record.items():
        name = key if key in REVIEW_FIELDS else str(key).strip().lower()
        is_shadowed = name != key and name in record
        if name in REVIEW_FIELDS and not is_shadowed and not _is_absent(name, value):
            fields[name] = str(value) if name in _STRINGS and type(value) in (int, UUID) else value
    for name in _IDS:
        if name not in fields:
            raise InvalidReviewError("missing_id", f"the record has no {name}")
    for name in _DATES:
        if name in fields:
            fields[name] = to_time(name, fields[name])
    _check_nesting(fields.get("metadata"), MAX_NESTING)
    try:
        review = msgspec.convert(fields, Review, strict=False)
        encoded = msgspec.json.encode(review)
    except msgspec.ValidationError as error:
        raise InvalidReviewError("invalid_field", str(error)) from None
    except (UnicodeEncodeError, TypeError):
        raise InvalidReviewError("invalid_field", "a field can't be written as JSON") from None
    # Numbers and mapped fields can grow on the way, and the event has to hold them.
    check_size(encoded)
    if review.text_chars > MAX_TEXT_CHARS:
        raise InvalidReviewError("too_large", f"the text is over {MAX_TEXT_CHARS:,} characters")
    return review


def _is_absent(name: str, value: object) -> bool:
    if isinstance(value, str):
        return name not in FIELDS and not value.strip()
    # NaN is how a data frame's rows leave a field out.
    return value is None or (isinstance(value, float) and math.isnan(value))


def to_time(name: str, value: object) -> datetime:
    try:
        time = _parse_time(value)
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidReviewError(
            "invalid_date",
            f"{name} is neither ISO 8601 (2026-03-01 or 2026-03-01T10:00:00Z) nor an epoch time",
        ) from None
    if time < EPOCH:
        raise InvalidReviewError("invalid_date", f"{name} is before 1970")
    if time > datetime.now(UTC) + timedelta(days=MAX_DAYS_AHEAD):
        raise InvalidReviewError("future_date", f"{name} is over {MAX_DAYS_AHEAD} days ahead")
    return time


def _parse_time(value: object) -> datetime:
    if isinstance(value, date):
        value = value.isoformat()
    if isinstance(value, str):
        text = value.strip().upper()
        if not (text.isdecimal() and len(text) > len("YYYYMMDD")):
            return datetime.fromisoformat(text.replace(" UTC", "Z"))
        value = int(text)
    if not isinstance(value, int | float) or value < _FIRST_EPOCH_SECONDS:
        raise ValueError
    return EPOCH + timedelta(seconds=value / 1000 if value >= _FIRST_EPOCH_MILLISECONDS else value)


def _check_nesting(value: object, levels: int) -> None:
    if isinstance(value, dict | list | tuple):
        if not levels:
            raise _too_deep()
        for child in value.values() if isinstance(value, dict) else value:
            _check_nesting(child, levels - 1)


def _too_deep() -> InvalidReviewError:
    return InvalidReviewError("too_deep", f"the record nests over {MAX_NESTING} levels deep")
