"""Turns an analyst's edit into a correction, and corrections into training data."""

from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Annotated

import msgspec
import numpy as np
from msgspec.structs import replace

from insightnet.corrections import MAX_INSIGHTS, Correction, correct, stated_insight, withdraw
from insightnet.errors import InsightNetError
from insightnet.events import Insight, InsightEvent, Verbatim
from insightnet.labelled import LabelledReview, as_labelled
from insightnet.model.bundle import DEFAULT_BUNDLE, TAXONOMY
from insightnet.review import EPOCH
from insightnet.segmentation import Field
from insightnet.taxonomy import DEFAULT_POLARITIES, Polarity, Taxonomy, load_taxonomy, topic_key
from streams.observer.store import reviews
from streams.observer.store.store import Store
from streams.observer.views.queries import Query
from streams.observer.views.review import ReviewQuery, existing_review

MAX_SPANS = 1000


class StaleEditError(InsightNetError):
    pass


class Span(Query, kw_only=True):
    field: Field = "text"
    start: int
    end: int


class StatedInsight(Query, kw_only=True):
    topic: str
    """An L3 name. One outside the taxonomy makes a new topic."""
    subtopic: str | None = None
    polarity: Polarity
    verbatims: Annotated[list[Span], msgspec.Meta(max_length=MAX_SPANS)] = msgspec.field(
        default_factory=list
    )


class Edit(ReviewQuery, kw_only=True):
    text_digest: str
    """The review's, as it was read. The edit is refused if the text has changed since."""
    insights: Annotated[list[StatedInsight], msgspec.Meta(max_length=MAX_INSIGHTS)]
    """All of them: these replace the model's."""
    complaint: bool | None = None


class Choice(msgspec.Struct, kw_only=True):
    l1: str
    l2: str
    l3: str
    polarities: list[Polarity]
    scope: str


def choices(store: Store, _: Query) -> list[Choice]:
    """The taxonomy's topics."""
    return [
        Choice(l1=t.l1, l2=t.l2, l3=t.l3, polarities=list(t.polarities), scope=t.scope)
        for t in _taxonomy(store).topics
    ]


def correction_of(store: Store, edit: Edit) -> Correction:
    stored = existing_review(store, edit)
    event = store.scored(stored)
    if event.text_digest != edit.text_digest:
        raise StaleEditError("the review's text has changed: read it again")
    taxonomy = _taxonomy(store)
    held = {(topic_key(i.l3), i.polarity): i for i in store.shown(stored).insights}
    insights = [_insight(stated, held, taxonomy) for stated in edit.insights]
    return correct(event, insights, complaint=edit.complaint, at=_after(stored.corrected))


def withdrawal_of(store: Store, query: ReviewQuery) -> Correction:
    stored = existing_review(store, query)
    return withdraw(store.scored(stored), at=_after(stored.corrected))


def corrected_reviews(store: Store) -> list[int]:
    rows = store.columns.rows
    numbers: list[int] = np.sort(rows["review"][rows["live"] & rows["is_corrected"]]).tolist()
    return numbers


def labelled(store: Store, numbers: list[int]) -> list[LabelledReview]:
    """Of these reviews, those whose correction still counts."""
    events = (store.shown(reviews.by_number(store.db, number)) for number in numbers)
    return [row for event in events if event.origin == "correction" for row in as_labelled(event)]


def _insight(
    stated: StatedInsight, held: dict[tuple[str, Polarity], Insight], taxonomy: Taxonomy
) -> Insight:
    spans = (Verbatim(span.field, span.start, span.end, None) for span in stated.verbatims)
    insight = stated_insight(stated.topic, stated.polarity, spans, taxonomy)
    index = taxonomy.find(insight.l3)
    allowed = DEFAULT_POLARITIES if index is None else taxonomy.topics[index].polarities
    same = held.get((topic_key(insight.l3), stated.polarity))
    if stated.polarity not in allowed and not same:
        raise InsightNetError(f"{insight.l3} can only be {' or '.join(allowed)}")
    # Accepting a topic that the taxonomy has since dropped must not turn it into a new one.
    if insight.status == "new" and same and same.l1:
        place = {"l1": same.l1, "l2": same.l2, "l3": same.l3, "topic_id": same.topic_id}
        insight = replace(insight, **place, status="known")
    if stated.subtopic and insight.status == "known":
        insight = replace(insight, l4=topic_key(stated.subtopic) or None, status="subtopic")
    return insight


def _after(earlier: InsightEvent | None) -> datetime:
    """Now, or just after the last correction if that came from a clock that runs ahead."""
    moment = earlier.rank.rpartition("-")[2] if earlier else ""
    last = EPOCH + timedelta(microseconds=int(moment) + 1 if moment.isdecimal() else 0)
    return max(datetime.now(UTC), last)


def _taxonomy(store: Store) -> Taxonomy:
    """The workers' or the one given. Else the shipped one if the events fit it, else their own."""
    if store.topics.taxonomy:
        return store.topics.taxonomy
    seen, shipped = list(store.topics.known.values()), _shipped_taxonomy()
    places = {(topic.l1, topic.l2, topic.l3) for topic in shipped.topics}
    return shipped if all((t.l1, t.l2, t.l3) in places for t in seen) else Taxonomy(seen)


@cache
def _shipped_taxonomy() -> Taxonomy:
    return load_taxonomy(DEFAULT_BUNDLE / TAXONOMY)
