"""The words behind a number."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice

import msgspec
import numpy as np

from insightnet.events import Insight, InsightEvent, Verbatim
from insightnet.markup import strip_markup
from insightnet.review import EPOCH
from insightnet.taxonomy import POLARITIES, Polarity
from streams.observer.store import reviews
from streams.observer.store.columns import Array
from streams.observer.store.reviews import StoredReview
from streams.observer.store.store import Store
from streams.observer.store.topics import SIGNS, Counted
from streams.observer.views import scope
from streams.observer.views.queries import PagedQuery, TopicKey
from streams.observer.views.scope import Subject, TopicName

CONTEXT_CHARS = 60
MAX_QUOTE_CHARS = 600
MAX_SPANS = 4
FEW_QUOTES = 3
_CANDIDATES = 8
_JOINED_GAP_CHARS = 7


class QuotesQuery(PagedQuery, kw_only=True):
    topic: TopicKey | None = None
    polarity: Polarity | None = None
    complaints: bool = False
    """Only reviews that hold a complaint."""


class Quote(msgspec.Struct, frozen=True, kw_only=True):
    """What one review says about a topic, without markup."""

    product_id: str
    product_name: str
    review_id: str
    time: datetime
    rating: float | None
    text: str
    """Its spans, joined by an ellipsis. Empty where the event has no text or no span."""
    before: str
    after: str


class Quotes(msgspec.Struct, kw_only=True):
    subject: Subject
    topic: TopicName | None
    total: int
    """The number of reviews, as the bar shows it."""
    quotes: list[Quote]


def quotes(store: Store, query: QuotesQuery) -> Quotes:
    """The reviews behind a count, newest first, with a quote from each."""
    subject, selected = scope.select(store, query)
    if query.complaints:
        selected = selected & store.columns.rows["complaint"]
    number = None if query.topic is None else scope.find_topic(store, query.topic)
    topic = None if number is None else store.topics.counted[number]
    if topic or query.polarity:
        mentions = scope.all_mentions(store, topic.level if topic else "l3")
        wanted = np.zeros((len(store.topics), SIGNS), bool)
        signs = [POLARITIES.index(query.polarity)] if query.polarity else list(range(SIGNS))
        wanted[slice(None) if number is None else number, signs] = True
        mentioning = np.zeros_like(selected)
        mentioning[mentions.where(wanted.ravel().take(mentions.cells)).rows] = True
        selected = selected & mentioning
    rows = np.flatnonzero(selected)
    page = scope.newest(store, rows, query.page.stop)[query.page]
    polarity = query.polarity or ("negative" if query.complaints else None)
    return Quotes(
        subject=subject,
        topic=None if number is None else scope.topic_name(store, number),
        total=len(rows),
        quotes=[quote_on(store, review, topic, polarity) for review in reviews_at(store, page)],
    )


def few_quotes(store: Store, rows: Array, cell: int, count: int = FEW_QUOTES) -> list[Quote]:
    """To illustrate a cell that all these rows have: of their newest, those that the model is
    surest of."""
    rows = scope.newest(store, rows[store.columns.rows["has_text"].take(rows)], _CANDIDATES)
    topic, polarity = store.topics.counted[cell // SIGNS], scope.polarity_of(cell)

    def confidence(review: StoredReview) -> float:
        return max((i.confidence for i in _about(store.shown(review), topic, polarity)), default=0)

    surest = sorted(reviews_at(store, rows), key=confidence, reverse=True)[:count]
    return [quote_on(store, review, topic, polarity) for review in surest]


def reviews_at(store: Store, rows: Array) -> Iterable[StoredReview]:
    numbers = store.columns.rows["review"].take(rows).tolist()
    return (reviews.by_number(store.db, number) for number in numbers)


def quote_on(
    store: Store, review: StoredReview, topic: Counted | None, polarity: Polarity | None
) -> Quote:
    """With no topic, any will do, and without any the review's opening."""
    event = store.shown(review)
    spans = [span for insight in _about(event, topic, polarity) for span in insight.verbatims]
    if not spans:
        spans = [Verbatim(name, 0, len(text), None) for name, text in event.fields.items() if text]
    return quote_of(store, review, event, spans)


def quote_of(
    store: Store, review: StoredReview, event: InsightEvent, spans: Iterable[Verbatim]
) -> Quote:
    parts = [
        (text[max(start - CONTEXT_CHARS, 0) : start], text[start:end], text[end:][:CONTEXT_CHARS])
        for text, start, end in islice(_passages(event, list(spans)), MAX_SPANS)
    ] or [("", "", "")]
    before, after = parts[0][0], parts[-1][2]
    if len(before) == CONTEXT_CHARS:
        before = "…" + before.partition(" ")[2]
    if len(after) == CONTEXT_CHARS:
        after = after.rpartition(" ")[0] + "…"
    text = " … ".join(part[1] for part in parts)
    if len(text) > MAX_QUOTE_CHARS:
        text, after = text[:MAX_QUOTE_CHARS], "…"
    return Quote(
        product_id=event.product_id,
        product_name=store.products.name(review.product),
        review_id=event.review_id,
        time=time_of(review),
        rating=event.rating,
        text=strip_markup(text).text,
        before=strip_markup(before).text,
        after=strip_markup(after).text,
    )


def _passages(event: InsightEvent, spans: list[Verbatim]) -> Iterator[tuple[str, int, int]]:
    """Each field's text with a range of it. Spans with only an "and" or so between them are one."""
    for field, text in event.fields.items():
        ranges: list[list[int]] = []
        for start, end in sorted((span.start, span.end) for span in spans if span.field == field):
            if ranges and start - ranges[-1][1] <= _JOINED_GAP_CHARS:
                ranges[-1][1] = max(ranges[-1][1], end)
            else:
                ranges.append([start, end])
        yield from ((text, start, end) for start, end in ranges if text)


def time_of(review: StoredReview) -> datetime:
    return EPOCH + timedelta(seconds=review.time)


def _about(event: InsightEvent, topic: Counted | None, polarity: Polarity | None) -> list[Insight]:
    of_polarity = (insight for insight in event.insights if polarity in (None, insight.polarity))
    return [insight for insight in of_polarity if topic is None or _is_about(insight, topic)]


def _is_about(insight: Insight, topic: Counted) -> bool:
    names = {
        "l1": ("", insight.l1),
        "l2": (insight.l1, insight.l2),
        "l3": ("", insight.l3),
        "l4": (insight.l3, insight.l4),
    }
    return names[topic.level] == (topic.parent, topic.name)
