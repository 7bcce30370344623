"""An analyst's insights for a review, and when they count instead of the model's.

A correction holds spans and no text, so deleting a review leaves nothing of it to erase here.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Protocol

import msgspec
from msgspec.structs import replace

from insightnet.errors import InsightNetError
from insightnet.events import (
    MAX_GENERATION,
    NO_TEXT,
    Insight,
    InsightEvent,
    Source,
    Verbatim,
    digest,
    without_quotes,
)
from insightnet.review import EPOCH, REVIEW_FIELDS, Review
from insightnet.taxonomy import Polarity, Taxonomy, topic_key

MAX_INSIGHTS = 200
MAX_NAME_CHARS = 200


class Correction(Review, frozen=True, kw_only=True):
    """All that an analyst finds in one version of a review, with the review's fields but for its
    text and metadata."""

    format: Literal[1]
    corrects: Annotated[str, msgspec.Meta(pattern=r"^[0-9-]{63}-[0-9]{12}$", max_length=76)]
    """The `rank` of the model's event."""
    text_digest: Annotated[str, msgspec.Meta(max_length=64)]
    """That event's. The correction lapses when the review's text has another."""
    corrected_at: Annotated[datetime, msgspec.Meta(tz=True)]
    """Of two corrections of one version, the later counts."""
    insights: Annotated[list[Insight], msgspec.Meta(max_length=MAX_INSIGHTS)]
    complaint: bool
    source: Source | None = None
    withdrawn: bool = False
    """Takes back earlier corrections, so that the model's result counts again."""


class Version(Protocol):
    @property
    def deleted(self) -> bool: ...

    @property
    def text_digest(self) -> str: ...


def stands(correction: Version, scored: Version) -> bool:
    """Whether a review's highest-ranked correction counts instead of the model's highest."""
    return not scored.deleted and correction.text_digest == scored.text_digest


def stated_insight(
    name: str, polarity: Polarity, verbatims: Iterable[Verbatim], taxonomy: Taxonomy | None
) -> Insight:
    """The insight on a topic that an analyst names. A name outside `taxonomy` is a new topic."""
    new = Insight(
        l1=None,
        l2=None,
        l3=topic_key(name),
        status="new",
        polarity=polarity,
        confidence=1,
        verbatims=list(verbatims),
    )
    if taxonomy is None or (index := taxonomy.successor(name)) is None:
        return new
    t = taxonomy.topics[index]
    return replace(new, l1=t.l1, l2=t.l2, l3=t.l3, topic_id=t.id or None, status="known")


def correct(
    event: InsightEvent,
    insights: Iterable[Insight],
    *,
    complaint: bool | None = None,
    at: datetime | None = None,
) -> Correction:
    """`event` is the model's, and `insights` replace all of its own. Like ones are joined."""
    if event.deleted or event.origin != "model":
        raise InsightNetError("only the model's event of a review that exists can be corrected")
    joined: dict[tuple[str, Polarity], Insight] = {}
    for insight in without_quotes(insights):
        _check_spans(event, insight.verbatims)
        first = joined.get(key := (topic_key(insight.l3), insight.polarity), insight)
        spans = dict.fromkeys([*first.verbatims, *insight.verbatims])
        joined[key] = replace(first, confidence=1.0, verbatims=list(spans))
    check_insights(list(joined.values()))
    return Correction(
        **_carried(event),
        format=1,
        corrects=event.rank,
        text_digest=event.text_digest,
        corrected_at=at or datetime.now(UTC),
        insights=list(joined.values()),
        complaint=event.complaint if complaint is None else complaint,
        source=event.source,
    )


def withdraw(event: InsightEvent, *, at: datetime | None = None) -> Correction:
    """It repeats the model's insights, for consumers that go by rank alone."""
    return replace(correct(event, event.insights[:MAX_INSIGHTS], at=at), withdrawn=True)


def check_insights(insights: list[Insight]) -> None:
    if len(insights) > MAX_INSIGHTS:
        raise InsightNetError(f"a correction has {MAX_INSIGHTS} insights at most")
    for insight in insights:
        names = [insight.l3, insight.l1, insight.l2, insight.l4, insight.topic_id]
        if not insight.l3.strip() or any(len(name or "") > MAX_NAME_CHARS for name in names):
            raise InsightNetError(f"a topic's name has 1 to {MAX_NAME_CHARS} characters")
        if not bool(insight.l1) == bool(insight.l2) == (insight.status != "new"):
            raise InsightNetError("a new topic has no l1 or l2, and any other has both")


def _carried(review: Review) -> dict[str, Any]:
    return {name: getattr(review, name) for name in REVIEW_FIELDS - {"deleted"}} | NO_TEXT


def _check_spans(event: InsightEvent, spans: list[Verbatim]) -> None:
    for span in spans:
        # An event may come without its text, and then the length is not known.
        length = len(event.fields[span.field] or "") if event.text_chars else span.end
        if not 0 <= span.start < span.end <= length:
            raise InsightNetError(f"[{span.start}, {span.end}] is not a span of the {span.field}")


def correction_event(correction: Correction) -> InsightEvent:
    """It ranks above any model's event for the same record, and below a later edit or deletion."""
    record = correction.corrects.rpartition("-")[0]
    moment = (correction.corrected_at - EPOCH) // timedelta(microseconds=1)
    rank = f"{record}-{MAX_GENERATION}-{moment:018d}"
    return InsightEvent(
        **_carried(correction),
        format=1,
        event_id=digest([correction.product_id, correction.review_id, rank]),
        model="correction",
        rank=rank,
        source=correction.source,
        text_digest="" if correction.withdrawn else correction.text_digest,
        insights=without_quotes(correction.insights),
        segments=[],
        complaint=correction.complaint,
        suggestions=[],
        origin="correction",
    )


def corrected(scored: InsightEvent, correction: InsightEvent | None) -> InsightEvent:
    """The model's event, with the correction's insights and their quotes if it stands."""
    if correction is None or not stands(correction, scored):
        return scored

    def quoted(span: Verbatim) -> Verbatim:
        text = scored.fields[span.field]
        return replace(span, text=text and text[span.start : span.end])

    insights = [replace(i, verbatims=list(map(quoted, i.verbatims))) for i in correction.insights]
    return replace(scored, insights=insights, complaint=correction.complaint, origin="correction")
