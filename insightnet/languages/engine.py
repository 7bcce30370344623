"""Reads reviews in any language that the multilingual encoder knows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from insightnet.events import Findings
from insightnet.languages.encoder import Features
from insightnet.languages.heads import Heads
from insightnet.languages.inputs import WINDOW_SEGMENTS, read_segments
from insightnet.model.bundle import Thresholds
from insightnet.model.decisions import Mention, Reading, decide
from insightnet.model.engine import Texts
from insightnet.model.phases import WindowAnswers
from insightnet.model.placing import Place
from insightnet.model.windows import Floats
from insightnet.segmentation import FIELD_POLARITY, Segment
from insightnet.taxonomy import POLARITIES, Taxonomy

_FLOOR = 0.05
"""From this score a topic is a candidate, and may be what a suggestion is about."""


class Candidates(NamedTuple):
    """A review, with the opinions that the heads think possible: one mention for each segment."""

    reading: Reading
    mentions: list[Mention]


class MultilingualEngine:
    """Gives topics of `taxonomy` alone: heads can't name a subtopic or a new topic."""

    def __init__(self, features: Features, heads: Heads, taxonomy: Taxonomy) -> None:
        self.thresholds = heads.description.thresholds
        self._features = features
        self._heads = heads
        self._taxonomy = taxonomy
        self._successors = heads.description.successors(taxonomy)

    def find(self, reviews: Sequence[Texts], languages: Sequence[str]) -> list[Findings]:
        return [self.decide(found, self.thresholds) for found in self.read(reviews, languages)]

    def read(self, reviews: Sequence[Texts], languages: Sequence[str]) -> list[Candidates]:
        segments = list(map(read_segments, reviews, languages))
        features = self._features([s.reading for its in segments for s in its])
        by_review = np.split(features, np.cumsum([len(its) for its in segments])[:-1])
        return list(map(self._candidates, reviews, segments, by_review, languages))

    def decide(self, candidates: Candidates, thresholds: Thresholds) -> Findings:
        """An insight quotes its best segment, and others that pass the verbatim threshold."""
        best: dict[object, Mention] = {}
        for mention in sorted(candidates.mentions, key=lambda mention: mention.confidence):
            best[mention.place, mention.polarity] = mention
        mentions = [
            mention
            for mention in candidates.mentions
            if (leader := best[mention.place, mention.polarity]).confidence >= thresholds.insight
            and (mention is leader or mention.confidence >= thresholds.verbatim)
        ]
        return decide(candidates.reading, mentions, self._taxonomy, thresholds)

    def _candidates(
        self, fields: Texts, segments: list[Segment], features: Floats, language: str
    ) -> Candidates:
        windows, mentions = [], []
        for first in range(0, len(segments), WINDOW_SEGMENTS):
            inside = slice(first, first + WINDOW_SEGMENTS)
            topics, polarities, traits = self._heads.chances(
                segments[inside], features[inside], language
            )
            subjects = {}
            for row, topic, column in self._likely(topics):
                subjects[row] = topic
                chances = (topics[row, column] * polarities[row, column]).tolist()
                stated = POLARITIES[chances.index(max(chances))]
                # In pros and cons, only the field's polarity counts.
                polarity = FIELD_POLARITY.get(segments[first + row].field, stated)
                if polarity in self._taxonomy.topics[topic].polarities:
                    chance = chances[POLARITIES.index(polarity)]
                    mentions.append(Mention(Place(topic, None), polarity, chance, [first + row]))
            windows.append(WindowAnswers(traits.tolist(), [], subjects))
        return Candidates(Reading(fields, segments, windows), mentions)

    def _likely(self, topics: Floats) -> Iterator[tuple[int, int, int]]:
        """Each segment's candidates that the taxonomy still has, the likeliest last."""
        above = np.argwhere(topics >= _FLOOR).tolist()
        for row, column in sorted(above, key=lambda cell: topics[cell[0], cell[1]]):
            if (topic := self._successors[column]) is not None:
                yield row, topic, column
