"""Picks the quotes from which a topic's keywords and examples come."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from export.taxonomy.opinions import Opinion
from export.taxonomy.vectors import centre
from export.taxonomy.words import name_stems
from insightnet.model.windows import Floats
from insightnet.segmentnet.sentences import SentenceEncoder
from insightnet.taxonomy import DEFAULT_POLARITIES

_TRIED = 40
"""For each polarity."""
_USUAL_CHARS = 22
_REPEAT_COST = 0.02
_SUBJECT_WEIGHT = 0.2
_BARE = re.compile(r"((a|an|my|our|the) )?\S+")


class Quotes(NamedTuple):
    texts: list[str]
    vectors: Floats


def typical_quotes(
    opinions: Sequence[Opinion], subjects: Floats, encoder: SentenceEncoder
) -> Quotes:
    """Those most like the others, and like the subject, come first. Polarities take turns."""
    middle = centre(subjects)
    sides = []
    for polarity in DEFAULT_POLARITIES:
        own = (
            p for p in zip(opinions, subjects @ middle, strict=True) if p[0].polarity == polarity
        )
        if texts := _short_and_varied(own):
            vectors = encoder.embed(texts)
            scores = vectors @ (centre(vectors) + _SUBJECT_WEIGHT * middle)
            sides.append([(texts[at], vectors[at]) for at in np.argsort(-scores, kind="stable")])
    quotes = dict(quote for turn in zip_longest(*sides) for quote in turn if quote)
    return Quotes(list(quotes), np.array(list(quotes.values())))


def _short_and_varied(nearness: Iterable[tuple[Opinion, float]]) -> list[str]:
    """A bare word comes last: it shows no opinion."""
    repeats: Counter[frozenset[str]] = Counter()
    scores: dict[str, float] = {}
    for opinion, near in sorted(nearness, key=lambda pair: (len(pair[0].text), pair[0].text)):
        if (text := opinion.text.replace("|", " ").lower()) not in scores:
            repeats[subject := name_stems(" ".join(opinion.subject))] += 1
            odd = abs(len(text) - _USUAL_CHARS) / 200 + bool(_BARE.fullmatch(text))
            scores[text] = near - odd - _REPEAT_COST * repeats[subject]
    ranked = sorted(scores, key=lambda text: -scores[text])[:_TRIED]
    return [text for text in ranked if not _BARE.fullmatch(text)] or ranked
