"""AutoTaxonomy from end to end: opinions in, named and placed topics out."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from export.taxonomy.building.clusters import find_clusters
from export.taxonomy.building.gibberish import is_gibberish
from export.taxonomy.building.groups import group_clusters
from export.taxonomy.building.hierarchy import place_topics
from export.taxonomy.building.quotes import typical_quotes
from export.taxonomy.ids import new_id
from export.taxonomy.keywords import MAX_KEYWORDS, clean_keywords
from export.taxonomy.lexicon import OTHER
from export.taxonomy.opinions import Opinion
from export.taxonomy.vectors import centre, embed
from export.taxonomy.words import name_stems
from insightnet.segmentnet.sentences import SentenceEncoder
from insightnet.taxonomy import DEFAULT_POLARITIES, Topic, joined

MAX_SUBJECT_WORDS = 4
"""A segment that says more is seldom about one thing."""
FEW_OPINIONS = 1000
"""Among fewer, hardly any subject recurs four times with one polarity."""
EXAMPLES = 4
# What a person judges a topic by comes first, and the long list of keywords last.
COLUMNS = (
    *("l1", "l2", "l3", "size", "positive", "negative", "examples", "synonyms"),
    *("polarities", "id", "scope", "formerly", "keywords"),
)


class BuiltTopic(NamedTuple):
    topic: Topic
    opinions: list[Opinion]
    examples: list[str]
    synonyms: list[str]

    @property
    def size(self) -> int:
        return size_of(self.opinions)

    @property
    def cells(self) -> dict[str, str]:
        sizes: dict[str, str] = {
            polarity: str(size_of(o for o in self.opinions if o.polarity == polarity))
            for polarity in DEFAULT_POLARITIES
        }
        lists = {"examples": joined(self.examples), "synonyms": joined(self.synonyms)}
        return {**self.topic.cells, "size": str(self.size), **sizes, **lists}


def size_of(opinions: Iterable[Opinion]) -> int:
    return sum(opinion.copies for opinion in opinions)


def build_topics(
    opinions: Sequence[Opinion],
    encoder: SentenceEncoder,
    tokenizer: Tokenizer,
    *,
    similarity: float,
    max_topics: int,
    min_size: int | None = None,
) -> list[BuiltTopic]:
    """Topics by L1, L2 and size. There are none if no subject recurs."""
    opinions = [o for o in opinions if 0 < len(o.subject) <= MAX_SUBJECT_WORDS]
    if not opinions:
        return []
    least = 3 if len(opinions) < FEW_OPINIONS else 4
    min_size = min_size or max(least, round(math.sqrt(len(opinions)) / 10))
    vectors = embed(encoder, [" ".join(opinion.subject) for opinion in opinions])
    clusters = find_clusters(opinions, vectors, min_size, similarity)
    clusters = [own for own in clusters if not is_gibberish([opinions[i] for i in own], tokenizer)]
    groups = group_clusters(clusters, opinions, vectors)
    sizes = {g.name: size_of(opinions[index] for index in g.members) for g in groups}
    groups.sort(key=lambda group: (-sizes[group.name], group.name))
    if not (groups := [group for group in groups if sizes[group.name] >= min_size][:max_topics]):
        return []

    members = [[opinions[index] for index in group.members] for group in groups]
    quotes = [
        typical_quotes(own, vectors[group.members], encoder)
        for own, group in zip(members, groups, strict=True)
    ]
    names = [group.name for group in groups]
    meanings = [
        centre(np.array([name, centre(vectors[group.members]), centre(own.vectors)]))
        for name, group, own in zip(encoder.embed(names), groups, quotes, strict=True)
    ]
    places = place_topics(names, np.array(meanings), encoder)
    built = []
    for at, kept in enumerate(clean_keywords([own.vectors for own in quotes])):
        group, texts = groups[at], quotes[at].texts
        topic = Topic(
            *places[at],
            group.name,
            polarities=("negative",) if _is_a_fault(members[at]) else DEFAULT_POLARITIES,
            keywords=tuple(texts[place] for place in kept[:MAX_KEYWORDS]),
            id=new_id(group.name),
        )
        examples = list(topic.keywords or texts)[:EXAMPLES]
        synonyms = {name_stems(synonym): synonym for synonym in reversed(group.synonyms)}
        built.append(BuiltTopic(topic, members[at], examples, sorted(synonyms.values())))
    return _in_reading_order(built)


def _is_a_fault(opinions: list[Opinion]) -> bool:
    """Reviews lean to praise, so a topic with no complaint yet is still open to one."""
    negative = sum(opinion.polarity == "negative" for opinion in opinions)
    return len(opinions) >= 20 and negative >= 0.97 * len(opinions)


def _in_reading_order(built: list[BuiltTopic]) -> list[BuiltTopic]:
    sizes: Counter[tuple[str, ...]] = Counter()
    for one in built:
        sizes.update({(one.topic.l1,): one.size, (one.topic.l1, one.topic.l2): one.size})

    def place(one: BuiltTopic) -> tuple[object, ...]:
        l1, l2 = one.topic.l1, one.topic.l2
        return l1 == OTHER, -sizes[l1,], l1, -sizes[l1, l2], l2

    return sorted(built, key=place)
