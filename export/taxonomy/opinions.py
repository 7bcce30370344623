"""Reads a sample's positive and negative segments, and what each is about."""

from collections.abc import Iterator
from dataclasses import dataclass

from tqdm import tqdm

from export.taxonomy.products import named_stems, product_stems
from export.taxonomy.sampling import Sample
from export.taxonomy.words import is_content, is_weak, stem, words_of
from insightnet.markup import strip_markup
from insightnet.model.decisions import sentiment
from insightnet.model.engine import Engine
from insightnet.taxonomy import Polarity
from insightnet.terminal import printable

_CHUNK_REVIEWS = 256


@dataclass(frozen=True, slots=True)
class Opinion:
    review: int
    """Its place in the sample."""
    copies: int
    polarity: Polarity
    text: str
    subject: tuple[str, ...]
    """Its words without grammar, verdicts and the product's names: "food" in "the food was great",
    and none in "I love this tent"."""


def read_opinions(sample: Sample, heads: Engine) -> list[Opinion]:
    segments = list(_segments(sample, heads))
    products = product_stems({text for _, _, text in segments})
    named = [named_stems(names) for names in sample.names]
    return [
        Opinion(at, sample.copies[at], polarity, text, subject_of(text, products, named[at]))
        for at, polarity, text in segments
        if polarity != "neutral"
    ]


def subject_of(text: str, *left_out: frozenset[str]) -> tuple[str, ...]:
    words = dict.fromkeys(filter(is_content, words_of(text)))
    subject = tuple(word for word in words if not any(stem(word) in own for own in left_out))
    return () if all(map(is_weak, subject)) else subject


def _segments(sample: Sample, heads: Engine) -> Iterator[tuple[int, Polarity, str]]:
    """A review that repeats a segment, as in its title, gives it once."""
    thresholds = heads.bundle.manifest.thresholds
    with tqdm(total=len(sample.texts), unit=" reviews", disable=None, leave=False) as progress:
        for first in range(0, len(sample.texts), _CHUNK_REVIEWS):
            readings = heads.read(sample.texts[first : first + _CHUNK_REVIEWS], None)
            for review, reading in enumerate(readings, first):
                found = {
                    printable(
                        strip_markup((reading.fields[s.field] or "")[s.start : s.end]).text
                    ): (sentiment(s, traits, thresholds))
                    for s, traits in reading.scored_segments
                }
                yield from ((review, polarity, text) for text, polarity in found.items())
            progress.update(len(readings))
