"""Which words state topics and complaints, in the languages that training had text in.

The encoder is weak on slang and on Vietnamese shop talk. Where the lexicon knows a language, the
two are blended, and do far better than either alone.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from insightnet.detectors.detector import lexicon_log_odds
from insightnet.detectors.stored import Lexicon as TermWeights
from insightnet.languages.syllables import without_diacritics
from insightnet.model.network import Trait
from insightnet.model.windows import Floats
from insightnet.taxonomy import DEFAULT_POLARITIES

_WORD = re.compile(r"[^\W\d_]+|\?")
_STEM = 5
_COMPOUND = 8
_TOPIC_FLOOR = 0.02
_POLARITY_FLOOR = 0.1

Cue = tuple[int, int, float]
"""A topic, a place in DEFAULT_POLARITIES, and the chance that the term by itself states them."""


class Lexicon(msgspec.Struct, frozen=True):
    """What one language's words say."""

    cues: dict[str, list[Cue]]
    complaints: TermWeights | None
    """None where the labels had too few complaints, or too few other reviews."""


class Logits(NamedTuple):
    """The outputs of the heads' graph, with a first axis of segments."""

    topics: Floats
    polarities: Floats
    """[segment, topic, polarity] log-probabilities."""
    traits: Floats


class Evidence(NamedTuple):
    """Each has a last axis of signals, of which the first is the heads' own log-odds."""

    topics: Floats
    praise: Floats
    complaint: Floats


class Blend(msgspec.Struct, frozen=True):
    """The weights of each signal of `Evidence`."""

    topics: tuple[float, float, float, float] = (1, 0, 0, 0)
    praise: tuple[float, float] = (1, 0)
    complaint: tuple[float, float, float, float] = (1, 0, 0, 0)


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


def evidence(lexicon: Lexicon, readings: Sequence[str], logits: Logits) -> Evidence:
    """Sets what the words of one window say beside what the heads do."""
    topics, polarities, traits = logits
    silent = np.ones((*topics.shape, len(DEFAULT_POLARITIES)), np.float32)
    for row, reading in enumerate(readings):
        for term in terms(reading):
            for topic, polarity, chance in lexicon.cues.get(term, ()):
                silent[row, topic, polarity] *= 1 - chance
    cued, stated = 1 - silent.prod(axis=2), np.log1p((1 - silent) / _POLARITY_FLOOR)
    wording = lexicon_log_odds(lexicon.complaints, " ".join(readings)) if lexicon.complaints else 0
    return Evidence(
        _signals(topics, cued, np.log1p(cued / _TOPIC_FLOOR), 1),
        _signals(polarities[..., 0] - polarities[..., 1], stated[..., 0] - stated[..., 1]),
        _signals(traits[:, Trait.COMPLAINT], traits[:, Trait.NEGATIVE].max(), wording, 1),
    )


def _signals(*signals: Floats | float) -> Floats:
    return np.stack(np.broadcast_arrays(*signals), axis=-1, dtype=np.float32)
