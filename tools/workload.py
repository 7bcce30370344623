"""Seeded streams of reviews, made from the demo's samples."""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

from streams.demo import SAMPLE_REVIEWS

SAMPLES = [json.loads(line) for line in SAMPLE_REVIEWS.read_bytes().splitlines()]
_START = datetime(2015, 1, 1, tzinfo=UTC)


def fresh_reviews(rng: random.Random, products: int, days: int) -> Iterator[dict[str, Any]]:
    """Endless distinct reviews, dated in any order. A few products have most of them."""
    for number in count():
        yield {
            **rng.choice(SAMPLES),
            "review_id": f"r{number}",
            "product_id": f"p{int(products * rng.random() ** 3)}",
            "created_at": (_START + timedelta(days * rng.random())).isoformat(timespec="seconds"),
        }


def unruly_records(rng: random.Random, reviews: int) -> list[dict[str, Any]]:
    """`reviews` reviews over ten years, shuffled with their duplicates, edits and deletions."""
    records = []
    fresh = fresh_reviews(rng, products=1 + reviews // 50, days=3650)
    for _ in range(reviews):
        review = next(fresh)
        if rng.random() < 0.05:
            del review["created_at"]
        records.append(review)
        if rng.random() < 0.1:
            records.append(review)
        for _ in range(rng.choices([0, 1, 2], [88, 9, 3])[0]):
            # An edit may move the review to other windows, and may not say when it was made.
            edit = {**next(fresh), "review_id": review["review_id"]}
            edit["product_id"] = review["product_id"]
            edit["updated_at"] = rng.choice([None, edit["created_at"], "2025-06-01T00:00:00Z"])
            records.append(edit)
        if rng.random() < 0.05:
            ids = {name: review[name] for name in ("review_id", "product_id")}
            updated_at = rng.choice([None, "2020-01-01T00:00:00Z"])
            records.append({**ids, "deleted": True, "updated_at": updated_at})
    rng.shuffle(records)
    return records
