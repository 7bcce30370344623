"""Which words speak of which topics, in the languages that training had text in.

The encoder is weak on slang and on Vietnamese shop talk. Where the lexicon knows a language, the
two are blended, and do far better than either alone.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from insightnet.languages.syllables import without_diacritics
from insightnet.model.windows import Floats
from insightnet.taxonomy import DEFAULT_POLARITIES

_WORD = re.compile(r"[^\W\d_]+|\?")
_STEM = 5
_COMPOUND = 8
_TOPIC_FLOOR = 0.02
_POLARITY_FLOOR = 0.1

Cue = tuple[int, int, float]
"""A topic, a place in DEFAULT_POLARITIES, and the chance that the term by itself states them."""
Lexicon = dict[str, list[Cue]]
"""One language's terms."""


class Evidence(NamedTuple):
    """[segment, topic, signal]. The first signal is the heads' own log-odds."""

    topics: Floats
    praise: Floats


class Blend(msgspec.Struct, frozen=True):
    """The weights of each signal of `Evidence`."""

    topics: tuple[float, float, float, float] = (1, 0, 0, 0)
    praise: tuple[float, float] = (1, 0)


def terms(reading: str) -> list[str]:
    """Distinct words, pairs of words, and the two ends of long words, which outlast inflection."""
    words = _WORD.findall(reading)
    bare = list(map(without_diacritics, words))
    return sorted(
        {
            *words,
            *map(" ".join, pairwise(bare)),
            *(f"{word[:_STEM]}-" for word in bare if len(word) >= _STEM),
            *(f"-{word[-_STEM:]}" for word in bare if len(word) >= _COMPOUND),
        }
    )


def evidence(lexicon: Lexicon, readings: Sequence[str], topics: Floats, praise: Floats) -> Evidence:
    """Sets what the words say beside the heads' [segment, topic] log-odds."""
    silent = np.ones((*topics.shape, len(DEFAULT_POLARITIES)), np.float32)
    for row, reading in enumerate(readings):
        for term in terms(reading):
            for topic, polarity, chance in lexicon.get(term, ()):
                silent[row, topic, polarity] *= 1 - chance
    cued, stated = 1 - silent.prod(axis=2), np.log1p((1 - silent) / _POLARITY_FLOOR)
    return Evidence(
        np.stack([topics, cued, np.log1p(cued / _TOPIC_FLOOR), np.ones_like(topics)], axis=2),
        np.stack([praise, stated[..., 0] - stated[..., 1]], axis=2),
    )
