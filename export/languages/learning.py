"""The two ways to heads: from nothing, or from earlier heads on another taxonomy."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from export.languages.cues import fit_lexicons
from export.languages.examples import Example, common_terms, lengthened
from export.languages.fitting import encode, fit
from export.languages.network import HeadsNetwork
from export.languages.storing import read_weights, rearranged
from insightnet.languages.encoder import Features
from insightnet.languages.heads import (
    HEADS_GRAPH,
    Description,
    TopicName,
    Words,
    read_description,
    read_words,
)
from insightnet.model.bundle import Thresholds
from insightnet.model.network import Trait
from insightnet.taxonomy import Taxonomy, Topic

MIN_TO_RELEARN = 30
"""With fewer labels, a topic that the earlier heads know stays as it is."""
MIN_ADVICE = 30


class Lesson(NamedTuple):
    taxonomy: Taxonomy
    examples: list[Example]
    variants: list[Example]
    """Keywords and respelled copies, which teach the network and are no evidence of word counts."""
    features: Features
    epochs: int
    seed: int

    def teach(self, network: HeadsNetwork, words: Words) -> None:
        examples = [*self.examples, *self.variants, *lengthened(self.examples)]
        data = encode(examples, self.features, words.vocabulary)
        if not network.centre.any():
            network.centre.copy_(data.features.mean(dim=0))
        fit(network, data, self.epochs, self.seed)


class Learned(NamedTuple):
    network: HeadsNetwork
    description: Description
    words: Words


def from_scratch(lesson: Lesson) -> Learned:
    examples, topics = lesson.examples, lesson.taxonomy.topics
    words = Words(common_terms(examples), fit_lexicons(examples))
    network = HeadsNetwork(topics, len(words.terms))
    lesson.teach(network, words)
    advice = sum(bool((example.traits[:, Trait.TO_BUYERS] == 1).any()) for example in examples)
    thresholds = Thresholds(to_buyers=0.5 if advice >= MIN_ADVICE else None)
    return Learned(network, Description(thresholds=thresholds, topics=_names(topics)), words)


def from_earlier(lesson: Lesson, folder: Path) -> Learned:
    """Learns topics alone, so that a small English file costs nothing that the heads knew.

    The parts of a merged topic keep a row each, under its name, unless it is learned again.
    """
    description, words = read_description(folder), read_words(folder)
    old, topics = read_weights(folder / HEADS_GRAPH), lesson.taxonomy.topics
    heirs = {r: t for r, t in enumerate(description.successors(lesson.taxonomy)) if t is not None}
    blank = old | {
        name: tensor
        for name, tensor in HeadsNetwork(topics[:1], 0).state_dict().items()
        if name.startswith("topic_")
    }
    starts = {topic: (old, row) for row, topic in heirs.items()}
    network = rearranged([starts.get(topic, (blank, 0)) for topic in range(len(topics))], topics)
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(name.startswith("topic_"))
    lesson.teach(network, words)

    labels = Counter(opinion.topic for example in lesson.examples for opinion in example.opinions)
    learned = [t for t in range(len(topics)) if t not in starts or labels[t] >= MIN_TO_RELEARN]
    kept = [row for row, topic in heirs.items() if topic not in learned]
    new = dict(network.state_dict())
    columns = [topics[topic] for topic in (*map(heirs.__getitem__, kept), *learned)]
    network = rearranged([*((old, row) for row in kept), *((new, t) for t in learned)], columns)
    places = {
        row: kept.index(row) if row in kept else len(kept) + learned.index(topic)
        for row, topic in heirs.items()
    }
    return Learned(network, replace(description, topics=_names(columns)), _moved(words, places))


def _moved(words: Words, places: dict[int, int]) -> Words:
    """The lexicons with their topics in new places. A topic with no place is dropped."""
    lexicons = {}
    for language, lexicon in words.lexicons.items():
        cues = {
            term: [(places[topic], sign, chance) for topic, sign, chance in its if topic in places]
            for term, its in lexicon.cues.items()
        }
        lexicons[language] = replace(lexicon, cues=cues)
    return Words(words.terms, lexicons)


def _names(topics: Sequence[Topic]) -> list[TopicName]:
    return [TopicName(topic.l3, topic.id) for topic in topics]
