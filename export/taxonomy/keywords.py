"""Cleans topics' keywords (InsightNet, algorithms 1 and 2)."""

from collections.abc import Iterator, Sequence

import numpy as np

from insightnet.model.windows import Floats

MAX_KEYWORDS = 20
REDUNDANT = 0.9
AMBIGUOUS = 0.85

Keyword = tuple[int, int]
"""A topic's index, and a place in its list."""


def without_redundant(vectors: Floats) -> list[int]:
    """Algorithm 1. Of two keywords of a topic that say the same, the earlier stays."""
    kept: list[int] = []
    for index, vector in enumerate(vectors):
        if not (vectors[kept] @ vector > REDUNDANT).any():
            kept.append(index)
    return kept


def ambiguous_pairs(keywords: Sequence[Floats]) -> Iterator[tuple[Keyword, Keyword]]:
    """Algorithm 2's test: keywords of two topics that say the same. Each pair comes once."""
    owners = [(topic, place) for topic, own in enumerate(keywords) for place in range(len(own))]
    everything, end = np.concatenate(keywords), 0
    for topic, own in enumerate(keywords):
        end += len(own)
        for place, later in np.argwhere(own @ everything[end:].T > AMBIGUOUS).tolist():
            yield (topic, place), owners[end + later]


def clean_keywords(candidates: Sequence[Floats]) -> list[list[int]]:
    """The places in each topic's list that both algorithms leave."""
    kept = [without_redundant(vectors) for vectors in candidates]
    pairs = ambiguous_pairs([v[places] for v, places in zip(candidates, kept, strict=True)])
    ambiguous = {keyword for pair in pairs for keyword in pair}
    return [
        [place for at, place in enumerate(places) if (topic, at) not in ambiguous]
        for topic, places in enumerate(kept)
    ]
