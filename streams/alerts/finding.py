"""The alerts in one product's reviews, and which of them are news."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec
import numpy as np

from insightnet.events import digest
from insightnet.review import EPOCH
from insightnet.taxonomy import Taxonomy
from streams.alerts.records import Alert, Share
from streams.alerts.rule import MIN_HISTORY_REVIEWS, Rise, rises, threshold
from streams.count.contributions import Contribution, Mention, renamed

BULK_SECONDS = 600
"""Undated reviews that make a rise within this time are a load of old ones, in some order."""


class Observation(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What alerts need of a review that counts."""

    review_id: str
    time: int
    is_dated: bool
    model: str
    offset: int | None
    faults: tuple[Mention, ...]
    """Its negative mentions."""


class Finding(NamedTuple):
    alert: Alert
    """With no quotes and no product name."""
    witnesses: list[Observation]
    """The negative reviews of the rise, the newest first."""


def observation_of(counted: Contribution) -> Observation:
    faults = tuple(mention for mention in counted.mentions if mention.polarity == "negative")
    return Observation(
        counted.review_id, counted.time, counted.is_dated, counted.model, counted.offset, faults
    )


def time_order(counted: Contribution) -> tuple[int, str, str]:
    """Reviews of one time, such as a date alone, are in the order of their source records."""
    return counted.time, counted.rank[21:63], counted.review_id


def find_alerts(
    product_id: str, reviews: Sequence[Observation], live_from: int, now: datetime
) -> Iterator[Finding]:
    """The episodes that were set off by a review of the time `live_from` or later.

    `reviews` are the product's last HISTORY_REVIEWS, in `time_order`. Only those that were read by
    the model of the newest are compared, since another model finds other things.
    """
    reviews = [review for review in reviews if review.model == reviews[-1].model]
    if len(reviews) <= MIN_HISTORY_REVIEWS:
        return
    places: dict[str, list[int]] = defaultdict(list)
    live: dict[str, Mention] = {}
    for index, review in enumerate(reviews):
        for mention in review.faults:
            places[mention.l3].append(index)
            if review.time >= live_from:
                live[mention.l3] = mention
    needed = threshold(map(len, places.values()), len(reviews))
    for name, mention in live.items():
        negative = np.zeros(len(reviews), bool)
        negative[places[name]] = True
        for rise in rises(negative, needed):
            span = range(rise.alarm, rise.first - 1, -1)
            witnesses = [reviews[index] for index in span if negative[index]]
            if witnesses[0].time >= live_from and not _is_bulk(witnesses):
                yield Finding(_alert(product_id, mention, rise, witnesses, now), witnesses)


def is_news(alert: Alert, earlier: Iterable[Alert], taxonomy: Taxonomy | None) -> bool:
    """Late reviews, corrections and a new score move a rise a little, and it is still the same."""

    def name(of: Alert) -> str:
        mention = Mention(of.topic_id, of.l1, of.l2, of.l3, of.status == "new", "negative")
        return renamed(mention, taxonomy).l3

    return not any(old.until >= alert.since and name(old) == name(alert) for old in earlier)


def _is_bulk(witnesses: list[Observation]) -> bool:
    undated = [review.time for review in witnesses if not review.is_dated]
    return 2 * len(undated) > len(witnesses) and undated[0] - undated[-1] < BULK_SECONDS


def _alert(
    product_id: str, topic: Mention, rise: Rise, witnesses: list[Observation], now: datetime
) -> Alert:
    first, last = witnesses[-1], witnesses[0]
    return Alert(
        format=1,
        alert_id=digest([product_id, topic.l3, first.review_id]),
        product_id=product_id,
        l1=topic.l1,
        l2=topic.l2,
        l3=topic.l3,
        topic_id=topic.topic_id,
        status="new" if topic.is_new else "known",
        model=last.model,
        raised_at=now,
        since=EPOCH + timedelta(seconds=first.time),
        until=EPOCH + timedelta(seconds=last.time),
        recent=Share(rise.alarm - rise.first + 1, len(witnesses)),
        baseline=Share(rise.baseline_reviews, rise.baseline_negative),
    )
