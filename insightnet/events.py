"""The insight event: a review, what was found in it, and which version of it this is."""

import hashlib
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from insightnet.review import EPOCH, Review
from insightnet.segmentation import FIELDS, Field
from insightnet.taxonomy import Polarity

MAX_GENERATION = 10**12 - 1
NO_TEXT: dict[str, Any] = {"metadata": {}} | dict.fromkeys(FIELDS)
"""The fields of a review that may hold personal data, emptied."""

Status = Literal["known", "subtopic", "new"]
Addressee = Literal["maker", "buyers"]
Origin = Literal["model", "correction"]


class Verbatim(msgspec.Struct, frozen=True):
    """A span of a review's field, in code points: `field[start:end] == text`."""

    field: Field
    start: int
    end: int
    text: str | None
    """Null in a correction, and where the worker is set to leave out text."""


class Suggestion(Verbatim, frozen=True):
    """A span that requests or advises something."""

    confidence: float
    topic: str | None = None
    """The L3 name of what it is about, where it has a topic."""
    addressee: Addressee | None = None
    """Null where the model was not taught to tell."""


class SegmentSentiment(msgspec.Struct, frozen=True):
    field: Field
    start: int
    end: int
    sentiment: Polarity


class Insight(msgspec.Struct, frozen=True, kw_only=True):
    """An opinion on one topic. A `new` topic has its name in `l3`, and no `l1` or `l2`."""

    l1: str | None
    l2: str | None
    l3: str
    l4: str | None = None
    topic_id: str | None = None
    """The taxonomy's stable id for the topic, where it gives one."""
    status: Status
    polarity: Polarity
    confidence: float
    verbatims: list[Verbatim]


class Findings(msgspec.Struct, frozen=True, kw_only=True):
    insights: list[Insight]
    segments: list[SegmentSentiment]
    complaint: bool
    suggestions: list[Suggestion]
    complaint_confidence: float | None = None
    detected_language: str | None = None
    unsupported_language: bool = False


class Source(msgspec.Struct, frozen=True):
    """The Kafka record that a review came in."""

    timestamp: datetime
    partition: int
    offset: int


class InsightEvent(Review, frozen=True, kw_only=True):
    """One version of one review, as one model read it. Of a review's events, the highest `rank`
    counts."""

    format: Literal[1]
    event_id: str
    model: str
    rank: Annotated[str, msgspec.Meta(max_length=128)]
    source: Source | None
    """Null outside the stream."""
    text_digest: str
    """Equal for two versions of a review exactly when their text is."""
    insights: list[Insight]
    segments: list[SegmentSentiment]
    complaint: bool
    suggestions: list[Suggestion]
    complaint_confidence: float | None = None
    """The probability that the review holds a complaint. Null where no text was read."""
    detected_language: str | None = None
    """The ISO 639 code of the review's `language`, or else of its text. Null without text."""
    unsupported_language: bool = False
    """Whether the text was left unread, because the model doesn't serve its language."""
    truncated: bool = False
    """Whether spans were left out to fit Kafka's message limit. Topics never are."""
    origin: Origin = "model"
    """A correction has an analyst's insights and no text. It stands in for the model's event for
    as long as their `text_digest` is equal and the review is not deleted."""

    def to_dict(self) -> dict[str, Any]:
        """The event as plain JSON values."""
        plain: dict[str, Any] = msgspec.to_builtins(self)
        return plain


def rank(review: Review, source: Source | None, generation: int) -> str:
    """Sorts by `updated_at`, deleted, the source's time, partition and offset, and generation."""
    source = source or Source(EPOCH, 0, 0)
    updated_at = review.updated_at or (source.timestamp if review.deleted else None)
    updated = 0 if updated_at is None else 1 + (updated_at - EPOCH) // timedelta(microseconds=1)
    received = (source.timestamp - EPOCH) // timedelta(milliseconds=1)
    return (
        f"{updated:018d}-{review.deleted:d}-{received:015d}-{source.partition:06d}"
        f"-{source.offset:019d}-{generation:012d}"
    )


def build_event(
    review: Review, findings: Findings, source: Source | None, model: str, generation: int
) -> InsightEvent:
    event_rank = rank(review, source, generation)
    carried = msgspec.structs.asdict(review)
    if review.deleted:
        carried |= NO_TEXT
    return InsightEvent(
        **carried,
        format=1,
        event_id=digest([review.product_id, review.review_id, event_rank]),
        model=model,
        rank=event_rank,
        source=source,
        text_digest=digest([text or "" for text in review.fields.values()]),
        **msgspec.structs.asdict(findings),
    )


def without_quotes(insights: Iterable[Insight]) -> list[Insight]:
    """The spans stay, and their text goes."""
    return [
        replace(insight, verbatims=[replace(quote, text=None) for quote in insight.verbatims])
        for insight in insights
    ]


def digest(value: object) -> str:
    return hashlib.blake2b(msgspec.json.encode(value), digest_size=16).hexdigest()
