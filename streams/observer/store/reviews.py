"""A stored review: its highest-ranked event of each origin, and what it adds to the views."""

import sqlite3
from typing import NamedTuple

import msgspec

from insightnet.events import InsightEvent
from streams.count.contributions import Contribution, Versions, contribution_of, counted
from streams.observer.store.columns import Fact
from streams.observer.store.topics import Topics

MAX_RATING = 1e9
_EVENT = msgspec.json.Decoder(InsightEvent)
_SELECT = "SELECT number, product, time, text, scored, corrected FROM reviews"


class StoredReview(NamedTuple):
    number: int
    product: int
    time: int = 0
    """When the review counts, in epoch seconds."""
    text: int | None = None
    scored: InsightEvent | None = None
    corrected: InsightEvent | None = None

    @property
    def versions(self) -> Versions:
        events = filter(None, (self.scored, self.corrected))
        return {event.origin: contribution_of(event, self.time) for event in events}

    @property
    def winner(self) -> Contribution | None:
        return counted(self.versions)


def by_number(db: sqlite3.Connection, number: int) -> StoredReview:
    return _decode(*db.execute(f"{_SELECT} WHERE number = ?", (number,)).fetchone())


def by_id(db: sqlite3.Connection, product: int | None, review_id: str) -> StoredReview | None:
    row = db.execute(f"{_SELECT} WHERE product = ? AND review_id = ?", (product, review_id))
    return next((_decode(*found) for found in row.fetchall()), None)


def save(db: sqlite3.Connection, review_id: str, review: StoredReview) -> None:
    events = (event and msgspec.json.encode(event).decode() for event in review[-2:])
    db.execute(
        "INSERT INTO reviews VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (number)"
        " DO UPDATE SET time = ?4, text = ?5, scored = ?6, corrected = ?7",
        (review.number, review.product, review_id, review.time, review.text, *events),
    )


def fact_of(review: StoredReview, topics: Topics) -> Fact | None:
    """None for a review that doesn't count."""
    if (winner := review.winner) is None or (scored := review.scored) is None:
        return None
    is_corrected = winner.origin == "correction"
    insights = (review.corrected if is_corrected and review.corrected else scored).insights
    return Fact(
        review=review.number,
        product=review.product,
        time=winner.time,
        rating=None if scored.rating is None or abs(scored.rating) > MAX_RATING else scored.rating,
        certainty=min((insight.confidence for insight in insights), default=1.0),
        complaint=winner.complaint,
        has_text=review.text is not None,
        is_corrected=is_corrected,
        has_request=bool(scored.suggestions),
        cells=topics.pack_cells(winner, insights),
    )


def _decode(
    number: int, product: int, time: int, text: int | None, *events: str | None
) -> StoredReview:
    scored, corrected = (_EVENT.decode(event) if event else None for event in events)
    return StoredReview(number, product, time, text, scored, corrected)
