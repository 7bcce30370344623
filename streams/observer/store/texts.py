"""The one place where reviews' words are stored, so that they can be erased.

`secure_delete` is not enough: when SQLite moves rows between pages it leaves copies in the free
space of the old ones. Rows here never move, as they are only appended and overwritten in place.
"""

import sqlite3
from typing import Any

import msgspec
from msgspec.structs import replace

from insightnet.events import NO_TEXT, InsightEvent, Verbatim, without_quotes


def body_of(event: InsightEvent) -> bytes | None:
    return msgspec.json.encode(event.fields) if event.text_chars else None


def append(db: sqlite3.Connection, body: bytes) -> int | None:
    return db.execute("INSERT INTO texts (body) VALUES (?)", (body,)).lastrowid


def read(db: sqlite3.Connection, number: int | None) -> bytes | None:
    if number is None:
        return None
    body: bytes = db.execute("SELECT body FROM texts WHERE number = ?", (number,)).fetchone()[0]
    return body


def erase(db: sqlite3.Connection, number: int) -> None:
    with db.blobopen("texts", "body", number) as body:
        body.write(bytes(len(body)))


def without_text(event: InsightEvent) -> InsightEvent:
    suggestions = [replace(suggestion, text=None) for suggestion in event.suggestions]
    insights = without_quotes(event.insights)
    return replace(event, **NO_TEXT, insights=insights, suggestions=suggestions)


def with_text(event: InsightEvent, body: bytes | None) -> InsightEvent:
    """Puts the fields back. Spans stay without their text: see `words`."""
    fields: dict[str, Any] = msgspec.json.decode(body) if body else {}
    return replace(event, **fields)


def words(event: InsightEvent, span: Verbatim) -> str:
    return (getattr(event, span.field) or "")[span.start : span.end]
