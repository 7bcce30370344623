"""Chooses the reviews that heads learn from, and those that they are checked on."""

import random
import zlib
from collections import Counter
from collections.abc import Hashable, Sequence

from insightnet.labelled import LabelledReview

HELD_OUT_ONE_IN = 8
_TOPICS_IN_A_TRAIT = 8
"""Suggestions, and reviews with no topic, are as varied as this many topics."""


def is_held_out(review: LabelledReview) -> bool:
    """Depends on the text alone, so a review stays on its side when a file grows."""
    return zlib.crc32(review.text.encode()) % HELD_OUT_ONE_IN == 0


def thinned(reviews: Sequence[LabelledReview], enough: int) -> list[LabelledReview]:
    """Drops the reviews whose labels all have `enough` examples already. Rare topics lose none."""
    seen: Counter[Hashable] = Counter()
    kept = []
    for review in random.Random(0).sample(reviews, len(reviews)):
        wanted: dict[Hashable, int] = {
            (i.topic, i.polarity): enough for i in review.insights if not i.new
        }
        if review.suggestions or not wanted:
            wanted[bool(review.suggestions), bool(review.advice)] = _TOPICS_IN_A_TRAIT * enough
        if any(seen[label] < count for label, count in wanted.items()):
            kept.append(review)
            seen.update(wanted.keys())
    return kept
