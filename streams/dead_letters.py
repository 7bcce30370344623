"""A record that can't be processed, kept with its reason so that it can be sent again."""

import logging
from collections.abc import Sequence

from insightnet.errors import InvalidReviewError
from streams.kafka.records import ORIGIN_HEADER, Outgoing, Record
from streams.kafka.sender import Sender
from streams.monitoring import metrics

log = logging.getLogger(__name__)

MAX_VALUE_BYTES = 900_000
MAX_KEY_BYTES = 10_000
MAX_DETAIL_CHARS = 500
_ORIGIN_HEADERS = ("timestamp", "partition", "offset")

REASONS = {
    "no_value": "The value is null or empty.",
    "too_large": "The record or its text is over the limit.",
    "not_json": "The value is not JSON in UTF-8, or has a lone surrogate or a raw NUL.",
    "not_object": "The value is JSON, but not an object.",
    "too_deep": "The value nests too deeply.",
    "missing_id": "There is no review_id or no product_id.",
    "invalid_field": "A field has the wrong type or length.",
    "invalid_date": "A date can't be read, or is before 1970.",
    "future_date": "A date is too far in the future.",
    "invalid_key": "A --map rule needs the key, which can't be read.",
    "undecodable": "The schema registry has no such schema, or the bytes don't fit it.",
    "inference_failed": "The model raised an error on this review, and on no other.",
    "model_unavailable": "The review's language needs a model that could not be downloaded.",
    "invalid_event": "A record in the insights topic is not an insight event.",
    "misplaced_event": "An insight event is not in its product's partition.",
    "invalid_correction": "A record in the corrections topic is not a correction.",
}

for _reason in REASONS:
    metrics.DEAD_LETTERS.labels(_reason)  # A series that starts at 1 would show no increase.

HEADERS = {
    "reason": "Why the record was refused.",
    "detail": "The same for a person. It never quotes the record.",
    "topic": "The topic that the record came from.",
    "partition": "Its partition there.",
    "offset": "Its offset there.",
    "timestamp": "Its timestamp, in epoch milliseconds.",
    "truncated": "`true` if the key or the value was cut to fit, else `false`.",
}


async def send_dead_letters(
    sender: Sender, topic: str, refused: Sequence[tuple[Record, InvalidReviewError]]
) -> None:
    await sender.send([to_dead_letter(topic, record, error) for record, error in refused])
    for record, error in refused:
        metrics.DEAD_LETTERS.labels(error.reason).inc()
        place = {"topic": record.topic, "partition": record.partition, "offset": record.offset}
        log.warning("dead letter", extra={"reason": error.reason, **place})


def to_dead_letter(topic: str, record: Record, error: InvalidReviewError) -> Outgoing:
    # A letter needs a key or a value, and an empty value means the same as none.
    key, value = record.key and record.key[:MAX_KEY_BYTES], (record.value or b"")[:MAX_VALUE_BYTES]
    timestamp_ms, partition, offset = record.origin
    headers = {
        "reason": error.reason,
        "detail": str(error)[:MAX_DETAIL_CHARS],
        "topic": record.topic,
        "partition": partition,
        "offset": offset,
        "timestamp": timestamp_ms,
        "truncated": str((key, value) != (record.key, record.value or b"")).lower(),
    }
    return Outgoing(topic, key, value, [(name, str(v).encode()) for name, v in headers.items()])


def to_original(letter: Record) -> Outgoing | None:
    """The record to send again, in its first rank. None if it was cut, or this is no letter."""
    topic = letter.header("topic")
    if not topic or letter.header("truncated") != b"false":
        return None
    origin = b":".join(letter.header(name) or b"" for name in _ORIGIN_HEADERS)
    return Outgoing(_text(topic), letter.key, letter.value, [(ORIGIN_HEADER, origin)])


def describe(letter: Record) -> dict[str, object]:
    """A letter as JSON. Bytes that aren't UTF-8 are shown as backslash escapes."""
    headers = {name: _text(letter.header(name) or b"") for name in HEADERS}
    numbers = {name: int(text) for name in _ORIGIN_HEADERS if (text := headers[name]).isdecimal()}
    return {
        **headers,
        **numbers,
        "truncated": headers["truncated"] == "true",
        "key": None if letter.key is None else _text(letter.key),
        "value": _text(letter.value or b""),
    }


def _text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")
