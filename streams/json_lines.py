"""Writes any record as one line of JSON."""

import msgspec

from streams import dead_letters
from streams.kafka.records import Record


def as_json_line(record: Record) -> bytes:
    """A dead letter comes with its reason, and a value that isn't JSON as a string."""
    if record.header("reason") is not None:
        return msgspec.json.encode(dead_letters.describe(record)) + b"\n"
    value = b"null" if record.value is None else record.value
    try:
        return msgspec.json.format(value.decode(), indent=-1).encode() + b"\n"
    except (ValueError, RecursionError):
        return msgspec.json.encode(value.decode(errors="backslashreplace")) + b"\n"
