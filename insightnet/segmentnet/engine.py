"""Segments a review, keeps the segments with a sentiment, and matches each with a topic."""

from collections.abc import Sequence

import numpy as np

from insightnet.events import Findings, digest
from insightnet.model.decisions import Mention, decide, sentiment
from insightnet.model.engine import Engine, Texts
from insightnet.model.placing import Place
from insightnet.segmentation import Segment
from insightnet.segmentnet.matching import Signals, match, measure
from insightnet.segmentnet.sentences import SentenceEncoder
from insightnet.taxonomy import POLARITIES, Polarity, Taxonomy


class SegmentNet:
    """Sentiment, complaints and suggestions come from `heads`, which know no taxonomy."""

    def __init__(self, heads: Engine, taxonomy: Taxonomy, encoder: SentenceEncoder) -> None:
        self.taxonomy = taxonomy
        self._heads = heads
        self._encoder = encoder
        self.model_id = (
            f"segmentnet-{digest([heads.model_id, encoder.digest, taxonomy.topics])[:8]}"
        )
        topics = taxonomy.topics
        self._names = encoder.embed([topic.l3 for topic in topics])
        phrases = encoder.embed([phrase for topic in topics for phrase in topic.phrases])
        self._keywords = np.split(phrases, np.cumsum([len(t.phrases) for t in topics])[:-1])
        self._allowed = {p: np.array([p in t.polarities for t in topics]) for p in POLARITIES}

    def find(self, reviews: Sequence[Texts]) -> list[Findings]:
        thresholds = self._heads.bundle.manifest.thresholds
        readings = self._heads.read(reviews, None)
        opinions = [
            (review, index, segment, polarity)
            for review, reading in enumerate(readings)
            for index, (segment, traits) in enumerate(reading.scored_segments)
            if (polarity := sentiment(segment, traits, thresholds)) != "neutral"
        ]
        mentions: list[list[Mention]] = [[] for _ in reviews]
        signals = self._signals([(segment, polarity) for _, _, segment, polarity in opinions])
        for (review, index, _, polarity), segment_signals in zip(opinions, signals, strict=True):
            if found := match(segment_signals):
                place = Place(found.topic, None)
                mentions[review].append(Mention(place, polarity, min(found.score, 1), [index]))
        return [
            decide(reading, found, self.taxonomy, thresholds)
            for reading, found in zip(readings, mentions, strict=True)
        ]

    def _signals(self, opinions: list[tuple[Segment, Polarity]]) -> list[Signals]:
        """A topic that can't have the segment's polarity gets the lowest similarity."""
        if not opinions:
            return []
        vectors = self._encoder.embed([segment.words for segment, _ in opinions])
        allowed = np.array([self._allowed[polarity] for _, polarity in opinions])
        signals = (np.where(allowed, s, -1) for s in measure(vectors, self._names, self._keywords))
        return [Signals(*row) for row in zip(*signals, strict=True)]
