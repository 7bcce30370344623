"""Segments a review, keeps the segments with a sentiment, and matches each with a topic."""

from collections.abc import Callable, Sequence

import numpy as np

from insightnet.events import Findings, digest
from insightnet.model.bundle import Thresholds
from insightnet.model.decisions import Mention, Reading, decide, sentiment
from insightnet.model.engine import Engine, Texts
from insightnet.model.placing import Place
from insightnet.model.windows import Floats
from insightnet.segmentation import Segment
from insightnet.segmentnet.matching import Signals, match, measure
from insightnet.segmentnet.sentences import SentenceEncoder
from insightnet.taxonomy import POLARITIES, Polarity, Taxonomy


class SegmentNet:
    """Sentiment, complaints and suggestions come from `heads`, which know no taxonomy."""

    def __init__(self, heads: Engine, taxonomy: Taxonomy, encoder: SentenceEncoder) -> None:
        self.taxonomy = taxonomy
        self._heads = heads
        self._matcher = Matcher(taxonomy, encoder.embed)
        self.model_id = (
            f"segmentnet-{digest([heads.model_id, encoder.digest, taxonomy.topics])[:8]}"
        )

    def find(self, reviews: Sequence[Texts]) -> list[Findings]:
        thresholds = self._heads.bundle.manifest.thresholds
        return self._matcher.decide(self._heads.read(reviews, None), thresholds)


class Matcher:
    """`embed` gives unit vectors. A multilingual one matches any language with the keywords."""

    def __init__(self, taxonomy: Taxonomy, embed: Callable[[Sequence[str]], Floats]) -> None:
        self._taxonomy = taxonomy
        self._embed = embed
        topics = taxonomy.topics
        self._names = embed([topic.l3 for topic in topics])
        phrases = embed([phrase for topic in topics for phrase in topic.phrases])
        self._keywords = np.split(phrases, np.cumsum([len(t.phrases) for t in topics])[:-1])
        self._allowed = {p: np.array([p in t.polarities for t in topics]) for p in POLARITIES}

    def decide(self, readings: Sequence[Reading], thresholds: Thresholds) -> list[Findings]:
        opinions = [
            (review, index, segment, polarity)
            for review, reading in enumerate(readings)
            for index, (segment, traits) in enumerate(reading.scored_segments)
            if (polarity := sentiment(segment, traits, thresholds)) != "neutral"
        ]
        mentions: list[list[Mention]] = [[] for _ in readings]
        signals = self._signals([(segment, polarity) for _, _, segment, polarity in opinions])
        for (review, index, _, polarity), segment_signals in zip(opinions, signals, strict=True):
            if found := match(segment_signals):
                place = Place(found.topic, None)
                mentions[review].append(Mention(place, polarity, min(found.score, 1), [index]))
        return [
            decide(reading, found, self._taxonomy, thresholds)
            for reading, found in zip(readings, mentions, strict=True)
        ]

    def _signals(self, opinions: list[tuple[Segment, Polarity]]) -> list[Signals]:
        """A topic that can't have the segment's polarity gets the lowest similarity."""
        if not opinions:
            return []
        vectors = self._embed([segment.words for segment, _ in opinions])
        allowed = np.array([self._allowed[polarity] for _, polarity in opinions])
        signals = (np.where(allowed, s, -1) for s in measure(vectors, self._names, self._keywords))
        return [Signals(*row) for row in zip(*signals, strict=True)]
