"""Each product's most mentioned strengths and problems, over some events."""

from collections import Counter, defaultdict
from typing import NamedTuple

from insightnet.events import InsightEvent
from insightnet.taxonomy import Polarity

MAX_QUOTE_CHARS = 90


class _Opinion(NamedTuple):
    topic: str
    polarity: Polarity
    confidence: float
    quote: str


class _Version(NamedTuple):
    rank: str
    deleted: bool
    complaint: bool
    opinions: list[_Opinion]


class Point(NamedTuple):
    topic: str
    reviews: int
    quote: str


class ProductSummary(NamedTuple):
    name: str
    reviews: int
    complaints: int
    strengths: list[Point]
    problems: list[Point]


class Summary:
    """A review counts once, in its highest-ranked model version, or the later of equal ones."""

    def __init__(self) -> None:
        self._reviews: dict[str, dict[str, _Version]] = defaultdict(dict)
        self._names: dict[str, set[str]] = defaultdict(set)

    def add(self, event: InsightEvent) -> InsightEvent:
        versions = self._reviews[event.product_id]
        known = versions.get(event.review_id)
        if event.origin == "model" and (known is None or event.rank >= known.rank):
            quotes = (i.verbatims[0].text if i.verbatims else None for i in event.insights)
            opinions = [
                _Opinion(i.l3, i.polarity, i.confidence, (quote or "")[:MAX_QUOTE_CHARS])
                for i, quote in zip(event.insights, quotes, strict=True)
            ]
            versions[event.review_id] = _Version(
                event.rank, event.deleted, event.complaint, opinions
            )
        if event.product_name:
            self._names[event.product_id].add(event.product_name)
        return event

    def products(self, top: int = 5) -> list[ProductSummary]:
        """The most reviewed first."""
        summaries = []
        for product, versions in self._reviews.items():
            if live := [version for version in versions.values() if not version.deleted]:
                opinions = [opinion for version in live for opinion in version.opinions]
                summaries.append(
                    ProductSummary(
                        f"{min(names)} ({product})"
                        if len(names := self._names[product]) == 1
                        else product,
                        len(live),
                        sum(version.complaint for version in live),
                        _top([o for o in opinions if o.polarity == "positive"], top),
                        _top([o for o in opinions if o.polarity == "negative"], top),
                    )
                )
        return sorted(summaries, key=lambda summary: -summary.reviews)


def _top(opinions: list[_Opinion], count: int) -> list[Point]:
    """Each with the quote that the model is surest of."""
    quotes = {o.topic: o.quote for o in sorted(opinions, key=lambda o: o.confidence)}
    commonest = Counter(opinion.topic for opinion in opinions).most_common(count)
    return [Point(topic, reviews, quotes[topic]) for topic, reviews in commonest]
