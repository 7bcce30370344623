"""Turns a review into the heads' input. Training and serving both go through here."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from insightnet.languages.codes import ENGLISH, VIETNAMESE
from insightnet.languages.lexicon import terms
from insightnet.languages.vietnamese import lacks_diacritics, normalize_vietnamese
from insightnet.model.engine import Texts
from insightnet.model.windows import Floats, Ints
from insightnet.segmentation import Field, Segment, segment_fields

WINDOW_SEGMENTS = 48
"""The heads see this many segments of a review at once."""
FIELD_KINDS: dict[Field, int] = {"title": 0, "text": 0, "pros": 1, "cons": 2}


class HeadsInput(NamedTuple):
    """A row for each segment, in order."""

    features: Floats
    fields: Ints
    terms: Ints
    """[segment, term]: places in the vocabulary from 1, padded with 0."""
    reviews: Ints
    """Equal for the segments that are one another's context."""


def read_segments(fields: Texts, language: str) -> list[Segment]:
    """Their spans are in the text as it was sent, and their readings are normalised."""
    segments = segment_fields(fields, language)
    if language != VIETNAMESE:
        return [s._replace(reading=s.words.lower()) for s in segments]
    restore = lacks_diacritics(" ".join(s.words for s in segments))
    return [s._replace(reading=normalize_vietnamese(s.words, restore=restore)) for s in segments]


def tagged_terms(reading: str, language: str) -> list[str]:
    """English has none, so that the heads learn from it only what carries over to any language."""
    return [] if language == ENGLISH else [f"{language} {term}" for term in terms(reading)]


def term_places(reading: str, language: str, vocabulary: Mapping[str, int]) -> list[int]:
    return [vocabulary[term] for term in tagged_terms(reading, language) if term in vocabulary]


def padded(rows: Sequence[Sequence[int]]) -> Ints:
    array = np.zeros((len(rows), max(1, *map(len, rows))), np.int64)
    for index, row in enumerate(rows):
        array[index, : len(row)] = row
    return array
