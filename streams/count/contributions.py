"""What a review adds to the counts, and which of its versions does: the changelog's format."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec

from insightnet.events import InsightEvent
from insightnet.taxonomy import Polarity

STATE_FORMAT = 1

Origin = Literal["model", "correction"]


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

    @property
    def changelog_key(self) -> bytes:
        """With the rank in the key, a former owner's late write can't replace a newer row."""
        return msgspec.json.encode((self.product_id, self.review_id, self.origin, self.rank))


Versions = Mapping[Origin, Contribution]
"""A review's highest-ranked contribution of each origin."""


def contribution_of(event: InsightEvent, fallback_time: int) -> Contribution:
    time = event.created_at or (event.source and event.source.timestamp)
    mentions = (
        Mention(i.topic_id, i.l1, i.l2, i.l3, i.status == "new", i.polarity) for i in event.insights
    )
    return Contribution(
        format=1,
        product_id=event.product_id,
        review_id=event.review_id,
        origin="model",
        rank=event.rank,
        deleted=event.deleted,
        time=int(time.timestamp()) if time else fallback_time,
        text_digest=event.text_digest,
        complaint=event.complaint,
        mentions=tuple(dict.fromkeys(mentions)),
    )


def outranks(contribution: Contribution, versions: Versions) -> bool:
    current = versions.get(contribution.origin)
    return current is None or contribution.rank > current.rank


def counted(versions: Versions) -> Contribution | None:
    """A correction stands in for the model's result while the text is the one that it corrected."""
    scored, corrected = versions.get("model"), versions.get("correction")
    if scored is None or scored.deleted:
        return None
    if corrected and corrected.text_digest == scored.text_digest:
        return msgspec.structs.replace(corrected, time=scored.time)
    return scored
