"""A whole review with its spans, and the queue of those that an analyst should read first."""

from datetime import datetime
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from insightnet.events import Insight, Suggestion, Verbatim
from insightnet.segmentation import Field
from streams.observer.store import texts
from streams.observer.store.reviews import StoredReview
from streams.observer.store.store import Store
from streams.observer.views import scope
from streams.observer.views.queries import NotFoundError, PagedQuery, Query
from streams.observer.views.quotes import reviews_at, time_of
from streams.observer.views.scope import Subject


class ReviewQuery(Query, kw_only=True):
    product_id: str
    review_id: str


class QueueQuery(PagedQuery, kw_only=True):
    state: Literal["open", "corrected"] = "open"


class ShownReview(msgspec.Struct, kw_only=True):
    """Offsets count code points in `fields`, which are as they were sent."""

    product_id: str
    review_id: str
    subject: Subject
    time: datetime
    rating: float | None
    fields: dict[Field, str]
    text_digest: str
    model: str
    corrected: bool
    insights: list[Insight]
    segments: list[Verbatim]
    complaint: bool
    suggestions: list[Suggestion]
    unsupported_language: bool


class Queue(msgspec.Struct, kw_only=True):
    open: int
    corrected: int
    reviews: list[ShownReview]


def review(store: Store, query: ReviewQuery) -> ShownReview:
    """A review with the insights that count for it."""
    return _shown(store, existing_review(store, query))


def existing_review(store: Store, query: ReviewQuery) -> StoredReview:
    found = store.find(query.product_id, query.review_id)
    if found is None or found.winner is None:
        raise NotFoundError("there is no such review, or it has been deleted")
    return found


def queue(store: Store, query: QueueQuery) -> Queue:
    """Reviews with text that nobody has checked, the least certain first; or the checked ones."""
    rows = store.columns.rows
    readable = scope.select(store, query)[1] & rows["has_text"]
    corrected = np.flatnonzero(readable & rows["is_corrected"])
    unchecked = np.flatnonzero(readable & ~rows["is_corrected"])
    if query.state == "open":
        page = unchecked[scope.lowest(rows["certainty"].take(unchecked), query.page.stop)]
    else:
        page = scope.newest(store, corrected, query.page.stop)
    shown = [_shown(store, stored) for stored in reviews_at(store, page[query.page])]
    return Queue(open=len(unchecked), corrected=len(corrected), reviews=shown)


def _shown(store: Store, stored: StoredReview) -> ShownReview:
    event = store.shown(stored)

    def quoted(spans: list[Verbatim]) -> list[Verbatim]:
        return [replace(span, text=texts.words(event, span) or None) for span in spans]

    return ShownReview(
        product_id=event.product_id,
        review_id=event.review_id,
        subject=scope.subject_of(store, "product", stored.product),
        time=time_of(stored),
        rating=event.rating,
        fields={name: text for name, text in event.fields.items() if text},
        text_digest=event.text_digest,
        model=event.model,
        corrected=event.origin == "correction",
        insights=[replace(i, verbatims=quoted(i.verbatims)) for i in event.insights],
        segments=[Verbatim(s.field, s.start, s.end, None) for s in event.segments],
        complaint=event.complaint,
        suggestions=[replace(s, text=texts.words(event, s) or None) for s in event.suggestions],
        unsupported_language=event.unsupported_language,
    )
