"""What a review adds to the counts, and which of its versions does: the changelog's format."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from insightnet.corrections import stands
from insightnet.events import Insight, InsightEvent, Origin
from insightnet.taxonomy import Polarity, Taxonomy

STATE_FORMAT = 1


class Mention(NamedTuple):
    """A topic with its polarity. A new topic has no `l1` or `l2`."""

    topic_id: str | None
    """The taxonomy's stable id, by which a row can follow its topic through a rename."""
    l1: str | None
    l2: str | None
    l3: str
    is_new: bool
    polarity: Polarity


class Contribution(msgspec.Struct, frozen=True, array_like=True):
    """One version of one review. It holds no text. A deletion stays, to outrank late arrivals."""

    format: Literal[1]
    product_id: str
    review_id: str
    origin: Origin
    rank: str
    deleted: bool
    time: int
    """Epoch seconds: `created_at`, or else the source record's timestamp."""
    text_digest: str
    complaint: bool
    mentions: tuple[Mention, ...]
    # Alerts need the rest. Rows may lack them, and a reader that doesn't know them skips them.
    model: str = ""
    is_dated: bool = False
    """Whether `time` is the review's own."""
    offset: int | None = None
    """Where the event is in its partition of the insights topic."""

    @property
    def changelog_key(self) -> bytes:
        """With the rank in the key, a former owner's late write can't replace a newer row."""
        return msgspec.json.encode((self.product_id, self.review_id, self.origin, self.rank))


Versions = Mapping[Origin, Contribution]
"""A review's highest-ranked contribution of each origin."""


def mention_of(i: Insight) -> Mention:
    return Mention(i.topic_id, i.l1, i.l2, i.l3, i.status == "new", i.polarity)


def contribution_of(
    event: InsightEvent, fallback_time: int, offset: int | None = None
) -> Contribution:
    time = event.created_at or (event.source and event.source.timestamp)
    return Contribution(
        format=1,
        product_id=event.product_id,
        review_id=event.review_id,
        origin=event.origin,
        rank=event.rank,
        deleted=event.deleted,
        time=int(time.timestamp()) if time else fallback_time,
        text_digest=event.text_digest,
        complaint=event.complaint,
        mentions=tuple(dict.fromkeys(map(mention_of, event.insights))),
        model=event.model,
        is_dated=event.created_at is not None,
        offset=offset,
    )


def outranks(contribution: Contribution, versions: Versions) -> bool:
    current = versions.get(contribution.origin)
    return current is None or contribution.rank > current.rank


def counted(versions: Versions) -> Contribution | None:
    """A correction stands in for the model's result while the text is the one that it corrected."""
    scored, corrected = versions.get("model"), versions.get("correction")
    if scored is None or scored.deleted:
        return None
    if corrected and stands(corrected, scored):
        findings = {"mentions": corrected.mentions, "complaint": corrected.complaint}
        return replace(scored, origin="correction", **findings)
    return scored


def renamed(mention: Mention, taxonomy: Taxonomy | None) -> Mention:
    """The mention under its topic's name and place in `taxonomy`, or as it is if it has none."""
    if taxonomy is None or (index := taxonomy.successor(mention.l3, mention.topic_id)) is None:
        return mention
    topic = taxonomy.topics[index]
    return Mention(topic.id or None, topic.l1, topic.l2, topic.l3, False, mention.polarity)


def in_taxonomy(contribution: Contribution, taxonomy: Taxonomy | None) -> Contribution:
    """Follows renames and merges. Store what an event gave, so that a rollback can undo this."""
    mentions = tuple(dict.fromkeys(renamed(m, taxonomy) for m in contribution.mentions))
    is_same = mentions == contribution.mentions
    return contribution if is_same else replace(contribution, mentions=mentions)
