"""Draws a sample of reviews that depends on their texts alone, and not on their order."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from insightnet.events import digest
from insightnet.languages.codes import ENGLISH
from insightnet.languages.detection import review_language
from insightnet.model.engine import Texts
from insightnet.review import Review

CHARS_BY_REVIEW = 400
"""A sample of long reviews ends sooner, so that its size bounds the model's work."""
_MIN_CHARS = 2_000_000


class Sample(NamedTuple):
    texts: list[Texts]
    """Each is different."""
    copies: list[int]
    """How many reviews have each text."""
    names: list[set[str]]
    """Their brands and product names."""
    total: int
    """The reviews with text that it was drawn from."""
    has_foreign: bool
    """Whether any was left out for its language."""


def draw_sample(reviews: Iterable[Review], size: int) -> Sample:
    """The English texts with the lowest digests, up to `size` of them. Only those are ever held."""
    max_chars = max(size * CHARS_BY_REVIEW, _MIN_CHARS)
    kept: dict[int, tuple[Texts, int]] = {}
    copies: Counter[int] = Counter()
    names: dict[int, set[str]] = defaultdict(set)
    highest: list[int] = []
    total = chars = 0
    cutoff, has_foreign = 2**128, False
    for review in reviews:
        texts = {field: text.strip() for field, text in review.fields.items() if text}
        if not (length := sum(map(len, texts.values()))):
            continue
        total += 1
        if (key := int(digest(texts), 16)) >= cutoff:
            continue
        if review_language(texts.values(), review.language) not in (ENGLISH, None):
            has_foreign = True
            continue
        copies[key] += 1
        names[key].update(filter(None, [review.brand, review.product_name]))
        if key not in kept:
            kept[key] = texts, length
            chars += length
            heapq.heappush(highest, -key)
        while len(kept) > size or chars > max_chars:
            cutoff = -heapq.heappop(highest)
            chars -= kept.pop(cutoff)[1]
            del copies[cutoff], names[cutoff]
    keys = sorted(kept)
    return Sample(
        [kept[key][0] for key in keys],
        [copies[key] for key in keys],
        [names[key] for key in keys],
        total,
        has_foreign,
    )
