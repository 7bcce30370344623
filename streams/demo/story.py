"""The sample reviews as a live feed, for the Observer to fill with."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime

from insightnet.reading.sources import read_reviews
from insightnet.review import EPOCH, Review
from streams.demo import HISTORY_REVIEWS, SAMPLE_REVIEWS

REVIEWS_A_SECOND = 25


def story() -> list[Review]:
    """In order of time."""
    reviews = (
        review for path in (HISTORY_REVIEWS, SAMPLE_REVIEWS) for review in read_reviews(path)
    )
    return sorted(reviews, key=lambda review: review.created_at or EPOCH)


def age_hours(reviews: list[Review]) -> int:
    """How far back alerts have to look, to take all of these for news."""
    return 1 + int((datetime.now(UTC) - (reviews[0].created_at or EPOCH)).total_seconds() // 3600)


def slowly(reviews: list[Review]) -> Iterator[Review]:
    for review in reviews:
        time.sleep(1 / REVIEWS_A_SECOND)
        yield review
