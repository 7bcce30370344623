"""What changes when another model reads the same reviews. It needs no labels."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from insightnet.events import Insight, InsightEvent
from insightnet.scoring import taxonomy_name
from insightnet.taxonomy import Polarity, Taxonomy

KEPT_QUOTES = 2


@dataclass
class Change:
    """In how many reviews each model finds one thing, with quotes from where they disagree."""

    old: int = 0
    new: int = 0
    gained: int = 0
    lost: int = 0
    gained_quotes: list[str] = field(default_factory=list)
    lost_quotes: list[str] = field(default_factory=list)

    def add(self, old: str | None, new: str | None) -> None:
        """Each is the model's quote, or None where it found nothing."""
        self.old += old is not None
        self.new += new is not None
        if old is None and new is not None:
            self.gained += 1
            self.gained_quotes = [*self.gained_quotes, new][:KEPT_QUOTES]
        elif new is None and old is not None:
            self.lost += 1
            self.lost_quotes = [*self.lost_quotes, old][:KEPT_QUOTES]


class Pair(NamedTuple):
    topic: str
    polarity: Polarity


@dataclass
class Differences:
    reviews: int = 0
    changed_reviews: int = 0
    """Those whose topics, polarities or complaint differ: all that the counts see."""
    flipped: int = 0
    """Topics that both models find in a review, with other polarities."""
    complaints: Change = field(default_factory=Change)
    suggestions: Change = field(default_factory=Change)
    unread: Change = field(default_factory=Change)
    """Reviews in a language that the model doesn't serve."""
    topics: defaultdict[Pair, Change] = field(default_factory=lambda: defaultdict(Change))

    @property
    def agreement(self) -> float:
        """The F1 of either model's pairs against the other's."""
        found = sum(change.old + change.new for change in self.topics.values())
        differing = sum(change.gained + change.lost for change in self.topics.values())
        return 1 - differing / found if found else 1.0


def compare(events: Iterable[tuple[InsightEvent, InsightEvent]], taxonomy: Taxonomy) -> Differences:
    """`events` are each review's old and new. A rename in the new `taxonomy` is no change."""
    result = Differences()
    for both in events:
        old, new = ({_pair(i, taxonomy): i.verbatims[0].text for i in e.insights} for e in both)
        differing = old.keys() ^ new.keys()
        result.reviews += 1
        result.changed_reviews += bool(differing) or both[0].complaint != both[1].complaint
        in_both = {pair.topic for pair in old} & {pair.topic for pair in new}
        result.flipped += len(in_both & {pair.topic for pair in differing})
        for pair in old | new:
            result.topics[pair].add(old.get(pair), new.get(pair))
        text = both[0].whole_text
        result.complaints.add(*(text if e.complaint else None for e in both))
        result.unread.add(*(text if e.unsupported_language else None for e in both))
        result.suggestions.add(*(e.suggestions[0].text if e.suggestions else None for e in both))
    return result


def _pair(insight: Insight, taxonomy: Taxonomy) -> Pair:
    return Pair(taxonomy_name(taxonomy, insight.l3, insight.topic_id), insight.polarity)
