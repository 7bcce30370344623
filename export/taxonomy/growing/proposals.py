"""Ranks the new topics and subtopics of insight events, with synonyms joined."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from export.taxonomy.keywords import without_redundant
from export.taxonomy.lexicon import feature_of
from export.taxonomy.vectors import centre, embed
from export.taxonomy.words import name_stems
from insightnet.events import Insight, InsightEvent
from insightnet.markup import strip_markup
from insightnet.model.windows import Floats
from insightnet.segmentnet.sentences import SentenceEncoder
from insightnet.taxonomy import POLARITIES, Polarity, Taxonomy, topic_key
from insightnet.terminal import printable

MAX_NAMES = 3000
"""Only the commonest are compared, each with every other."""
MAX_QUOTES = 20
SAME_NAME = 0.78
RELATED_NAME = 0.55
SAME_QUOTES = 0.7
"""Related names are synonyms if their quotes agree too, which settles the sense of each."""


class Parent(msgspec.Struct, frozen=True):
    l1: str
    l2: str
    l3: str


class Proposal(msgspec.Struct, frozen=True):
    name: str
    parent: Parent | None
    """The topic that it is a subtopic of."""
    reviews: int
    polarities: dict[Polarity, int]
    """Reviews with each."""
    synonyms: list[str]
    quotes: list[str]
    """The most typical first. There are none if the events have no text."""


@dataclass
class Sighting:
    """All that was seen of one name."""

    name: str
    parent: Parent | None
    reviews: dict[Polarity, set[int]] = field(default_factory=lambda: defaultdict(set))
    quotes: dict[str, None] = field(default_factory=dict)


def collect(events: Iterable[InsightEvent], taxonomy: Taxonomy | None) -> list[Sighting]:
    """`events` hold each review once. Names that `taxonomy` has, or once had, are left out."""
    seen: dict[tuple[str, Parent | None], Sighting] = {}
    for review, event in enumerate(events):
        for insight in event.insights:
            name = topic_key(printable(insight.l3 if insight.status == "new" else insight.l4))
            if not name or insight.status == "known":
                continue
            parent = _parent(insight, taxonomy)
            spellings = (name, _qualified(name, parent))
            if taxonomy and any(taxonomy.successor(one) is not None for one in spellings):
                continue
            sighting = seen.setdefault((name, parent), Sighting(name, parent))
            sighting.reviews[insight.polarity].add(review)
            for verbatim in insight.verbatims:
                if len(sighting.quotes) < MAX_QUOTES and (text := verbatim.text):
                    sighting.quotes[printable(strip_markup(text).text)] = None
    return sorted(seen.values(), key=lambda s: (-_reviews([s]), s.name, repr(s.parent)))


def rank_proposals(sightings: Sequence[Sighting], encoder: SentenceEncoder) -> list[Proposal]:
    """Each has a name of its own: where two would share one, a subtopic takes its topic's too."""
    sightings = sightings[:MAX_NAMES]
    quoted = sorted({quote for sighting in sightings for quote in sighting.quotes})
    texts = [*quoted, *(sighting.name for sighting in sightings)]
    vectors = dict(zip(texts, embed(encoder, texts), strict=True))
    groups = _join_synonyms(sightings, vectors)
    uses = Counter(name for group in groups for name in {sighting.name for sighting in group})
    proposals = []
    for group in groups:
        parent = next((sighting.parent for sighting in group if sighting.parent), None)
        names = (_qualified(s.name, parent) if uses[s.name] > 1 else s.name for s in group)
        name, *synonyms = dict.fromkeys(names)
        sides = {p: len(set().union(*(s.reviews[p] for s in group))) for p in POLARITIES}
        quotes = _typical(group, vectors)
        proposals.append(Proposal(name, parent, _reviews(group), sides, synonyms, quotes))
    return sorted(proposals, key=lambda proposal: (-proposal.reviews, proposal.name))


def _parent(insight: Insight, taxonomy: Taxonomy | None) -> Parent | None:
    """As it is named today. A subtopic of a topic that is gone stands alone."""
    if insight.status == "new":
        return None
    if taxonomy is None:
        return Parent(insight.l1 or "", insight.l2 or "", insight.l3)
    if (index := taxonomy.successor(insight.l3, insight.topic_id)) is None:
        return None
    topic = taxonomy.topics[index]
    return Parent(topic.l1, topic.l2, topic.l3)


def _qualified(name: str, parent: Parent | None) -> str:
    return f"{topic_key(parent.l3)}: {name}" if parent else name


def _reviews(group: Iterable[Sighting]) -> int:
    return len(set().union(*(own for sighting in group for own in sighting.reviews.values())))


def _join_synonyms(
    sightings: Sequence[Sighting], vectors: dict[str, Floats]
) -> list[list[Sighting]]:
    """Each name joins the likest commoner one that leads a group, so synonyms form no chains.

    Subtopics of two topics are one only if they have one name and like quotes.
    """
    names = np.array([vectors[sighting.name] for sighting in sightings])
    quotes = np.array([_quote_centre([sighting], vectors) for sighting in sightings])
    features = [name_stems(feature_of(sighting.name)) for sighting in sightings]
    groups: dict[int, list[Sighting]] = {}
    for index, sighting in enumerate(sightings):
        likeness = names[:index] @ names[index]
        likeness[[feature == features[index] for feature in features[:index]]] = 1
        is_agreed = (likeness >= RELATED_NAME) & (quotes[:index] @ quotes[index] >= SAME_QUOTES)
        leaders = [
            leader
            for leader in np.flatnonzero(is_agreed | (likeness >= SAME_NAME)).tolist()
            if leader in groups
            and (
                len({other.parent for other in (sighting, *groups[leader])} - {None}) < 2
                or (is_agreed[leader] and features[leader] == features[index])
            )
        ]
        groups.setdefault(max(leaders, key=likeness.item, default=index), []).append(sighting)
    return list(groups.values())


def _quote_centre(group: list[Sighting], vectors: dict[str, Floats]) -> Floats:
    """Zero without quotes."""
    nothing = np.zeros_like(vectors[group[0].name])
    return centre(np.array([nothing, *(vectors[quote] for s in group for quote in s.quotes)]))


def _typical(group: list[Sighting], vectors: dict[str, Floats]) -> list[str]:
    middle = _quote_centre(group, vectors)
    quotes = {quote for sighting in group for quote in sighting.quotes if quote}
    ranked = sorted(quotes, key=lambda quote: (-(vectors[quote] @ middle), quote))[:MAX_QUOTES]
    return [ranked[at] for at in without_redundant(np.array([vectors[q] for q in ranked]))]
