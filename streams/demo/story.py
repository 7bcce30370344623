"""The sample reviews as a live feed, for the Observer to fill with."""

import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import TypeVar

from insightnet.reading.sources import read_reviews
from insightnet.review import EPOCH, Review
from streams.demo import HISTORY_REVIEWS, SAMPLE_REVIEWS

T = TypeVar("T")

STORY_RATE = 15
"""Reviews a second, which leaves half a minute to watch."""


def story() -> list[Review]:
    """In order of time."""
    reviews = (
        review for path in (HISTORY_REVIEWS, SAMPLE_REVIEWS) for review in read_reviews(path)
    )
    return sorted(reviews, key=lambda review: review.created_at or EPOCH)


def age_hours(reviews: list[Review]) -> int:
    """How far back alerts have to look, to take all of these for news."""
    return 1 + int((datetime.now(UTC) - (reviews[0].created_at or EPOCH)).total_seconds() // 3600)


def paced(items: Iterable[T], rate: int) -> Iterator[T]:
    """So many a second at most."""
    for item in items:
        time.sleep(1 / rate)
        yield item
