"""Places a generated name: as a taxonomy topic, a subtopic of one, or a new topic.

This is InsightNet's post-processing (section 4.4, algorithm 5). It keeps no state that changes an
answer, so a name depends on the review and the bundle alone.
"""

import re
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from insightnet.model.bundle import Bundle
from insightnet.model.similarity import PhraseVectors
from insightnet.model.windows import Floats
from insightnet.taxonomy import Polarity

SAME_NAME = 0.95
RELATED_NAME = 0.8
RELATED_VERBATIM = 0.5
"""The paper has 0.7 and 0.4 for these two, but the distilled similarity runs about 0.1 higher."""

_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s|ies|y)$")


class Place(NamedTuple):
    topic: int | None
    """Its index in the taxonomy, or None for a new topic."""
    name: str | None
    """The subtopic's or the new topic's."""


class Placer:
    def __init__(self, bundle: Bundle) -> None:
        self._topics = bundle.taxonomy.topics
        self._vectors = PhraseVectors(bundle)
        self._keywords = cache(lambda topic: self._vectors.of(self._topics[topic].phrases))
        self._likeness = lru_cache(4096)(lambda name: self._names @ self._vectors.of([name])[0])

    def place_name(self, name: str, polarity: Polarity, verbatim: str) -> Place:
        """`name` is not spelt as any topic of the taxonomy is."""
        possible = [i for i, topic in enumerate(self._topics) if polarity in topic.polarities]
        stems = _stems(name)
        if not possible or not stems:
            return Place(None, name)
        if containing := [i for i in possible if stems <= self._stems[i]]:
            return Place(max(containing, key=lambda i: self._support(i, verbatim)), None)
        likeness = self._likeness(name)
        nearest = possible[likeness[possible].argmax()]
        if likeness[nearest] > SAME_NAME:
            return Place(nearest, None)
        if likeness[nearest] > RELATED_NAME and self._support(nearest, verbatim) > RELATED_VERBATIM:
            return Place(nearest, name)
        return Place(None, name)

    def place_subtopic(self, topic: int, name: str, verbatim: str) -> Place:
        """A subtopic stands if its words are in the verbatim, and it isn't the topic said again."""
        is_repeat = _stems(name) <= self._stems[topic] or self._likeness(name)[topic] > SAME_NAME
        return Place(topic, name if is_stated(name, verbatim) and not is_repeat else None)

    def _support(self, topic: int, verbatim: str) -> float:
        return float((self._keywords(topic) @ self._vectors.of([verbatim])[0]).max())

    @cached_property
    def _names(self) -> Floats:
        return self._vectors.of([topic.l3 for topic in self._topics])

    @cached_property
    def _stems(self) -> list[set[str]]:
        return [_stems(topic.l3) for topic in self._topics]


def is_stated(name: str, verbatim: str) -> bool:
    return bool(stems := _stems(name)) and stems <= _stems(verbatim)


def _stems(text: str) -> set[str]:
    return {_ENDING.sub("", word) for word in _WORD.findall(text.lower())}
