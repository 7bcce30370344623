"""Finds topics that mean the same, by their names and keywords."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from export.taxonomy.checking.faults import Finding, Lines
from export.taxonomy.keywords import ambiguous_pairs
from export.taxonomy.vectors import centre, embed
from export.taxonomy.words import name_stems
from insightnet.model.windows import Floats
from insightnet.segmentnet.sentences import SentenceEncoder
from insightnet.taxonomy import Topic

SAME_NAME = 0.8
SAME_KEYWORDS = 0.85
"""Between the centres of two topics' keywords."""


class Meanings(NamedTuple):
    """What SegmentNet compares a segment with."""

    names: Floats
    keywords: list[Floats]


def meanings_of(topics: Sequence[Topic], encoder: SentenceEncoder) -> Meanings:
    phrases = embed(encoder, [phrase for topic in topics for phrase in topic.phrases])
    ends = np.cumsum([len(topic.phrases) for topic in topics])
    return Meanings(embed(encoder, [topic.l3 for topic in topics]), np.split(phrases, ends[:-1]))


def find_overlap(topics: Lines, meanings: Meanings) -> Iterator[Finding]:
    """Two topics that share no polarity can't compete for an opinion."""
    lines, listed = list(topics), list(topics.values())
    reasons: dict[tuple[int, int], list[str]] = defaultdict(list)
    centres = np.array([centre(own) for own in meanings.keywords])
    for vectors, least, reason in (
        (meanings.names, SAME_NAME, "their names are near synonyms"),
        (centres, SAME_KEYWORDS, "they cover much the same"),
    ):
        for one, vector in enumerate(vectors):
            for other in np.flatnonzero(vectors[:one] @ vector >= least).tolist():
                reasons[other, one].append(reason)
    shared = defaultdict(list)
    for (one, first), (other, second) in ambiguous_pairs(meanings.keywords):
        if listed[one].keywords and listed[other].keywords:
            shared[one, other].append((listed[one].keywords[first], listed[other].keywords[second]))
    for pair, ((first_text, second_text), *more) in shared.items():
        rest = f", and {len(more)} more" if more else ""
        reasons[pair].append(f"the keyword {first_text!r} is like {second_text!r}{rest}")
    for (one, other), why in sorted(reasons.items()):
        a, b = listed[one], listed[other]
        if set(a.polarities) & set(b.polarities) and name_stems(a.l3) != name_stems(b.l3):
            message = f"{a.l3!r} and {b.l3!r}: {'; '.join(why)}"
            yield Finding("overlap", [lines[one], lines[other]], message, is_error=False)
