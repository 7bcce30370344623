"""Measures how many of the reviews' opinions have a topic, and how many have just one."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from export.taxonomy.checking.faults import Finding, Lines
from export.taxonomy.checking.overlap import Meanings
from export.taxonomy.opinions import Opinion
from export.taxonomy.vectors import embed
from export.taxonomy.words import is_weak, stem
from insightnet.segmentnet.matching import Signals, match, measure
from insightnet.segmentnet.sentences import SentenceEncoder
from insightnet.taxonomy import DEFAULT_POLARITIES, Topic

CLEAR_LEAD = 0.05
"""By how much an opinion's topic must lead every other, in the mean of SegmentNet's signals."""
SHOWN = 10
_CHUNK = 2048


class Gap(msgspec.Struct, frozen=True):
    """A word that recurs in opinions with no topic."""

    word: str
    opinions: int
    example: str


class Rivals(msgspec.Struct, frozen=True):
    topic: str
    other: str
    opinions: int


class Fit(msgspec.Struct, frozen=True):
    opinions: int
    """Positive and negative segments that are about something. A bare verdict isn't."""
    coverage: float | None
    review_coverage: float | None
    """Of the reviews with such an opinion, the share in which one has a topic."""
    exclusivity: float | None
    sizes: dict[str, int]
    rivals: list[Rivals]
    gaps: list[Gap]


def measure_fit(
    opinions: Sequence[Opinion],
    topics: Sequence[Topic],
    meanings: Meanings,
    encoder: SentenceEncoder,
) -> Fit:
    opinions = [opinion for opinion in opinions if opinion.subject]
    sizes = dict.fromkeys((topic.l3 for topic in topics), 0)
    rivals: Counter[tuple[int, int]] = Counter()
    covered: dict[int, int] = {}
    missed = []
    for opinion, topic, rival in _matches(opinions, topics, meanings, encoder):
        if topic is None:
            missed.append(opinion)
            continue
        sizes[topics[topic].l3] += opinion.copies
        covered[opinion.review] = opinion.copies
        if rival is not None:
            rivals[min(topic, rival), max(topic, rival)] += opinion.copies
    total, matched = sum(opinion.copies for opinion in opinions), sum(sizes.values())
    reviews = {opinion.review: opinion.copies for opinion in opinions}
    return Fit(
        total,
        _share(matched, total),
        _share(sum(covered.values()), sum(reviews.values())),
        _share(matched - rivals.total(), matched),
        sizes,
        [Rivals(topics[a].l3, topics[b].l3, count) for (a, b), count in rivals.most_common(SHOWN)],
        _gaps(missed),
    )


def unused_topics(topics: Lines, fit: Fit) -> Iterator[Finding]:
    for line, topic in topics.items():
        if fit.opinions and not fit.sizes[topic.l3]:
            yield Finding("orphan", [line], f"no opinion is on {topic.l3!r}", is_error=False)


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def _matches(
    opinions: Sequence[Opinion],
    topics: Sequence[Topic],
    meanings: Meanings,
    encoder: SentenceEncoder,
) -> Iterator[tuple[Opinion, int | None, int | None]]:
    """Each with the topic that SegmentNet gives it, and another that fits about as well."""
    allowed = {p: np.array([p in topic.polarities for topic in topics]) for p in DEFAULT_POLARITIES}
    for first in range(0, len(opinions), _CHUNK):
        chunk = opinions[first : first + _CHUNK]
        measured = measure(embed(encoder, [opinion.text for opinion in chunk]), *meanings)
        for opinion, scores in zip(chunk, np.stack(measured, axis=1), strict=True):
            signals = np.where(allowed[opinion.polarity], scores, -1)
            if not (found := match(Signals(*signals))):
                yield opinion, None, None
                continue
            means = signals.mean(axis=0)
            own, means[found.topic] = means[found.topic], -np.inf
            is_clear = own - means.max() >= CLEAR_LEAD
            yield opinion, found.topic, None if is_clear else int(means.argmax())


def _gaps(missed: list[Opinion]) -> list[Gap]:
    counts: Counter[str] = Counter()
    examples: dict[str, tuple[str, str]] = {}
    for opinion in sorted(missed, key=lambda o: (len(o.subject), abs(len(o.text) - 30), o.text)):
        for key, word in {stem(w): w for w in opinion.subject if not is_weak(w)}.items():
            counts[key] += opinion.copies
            examples.setdefault(key, (word, opinion.text))
    common = (pair for pair in counts.most_common(SHOWN) if pair[1] > 1)
    return [Gap(examples[key][0], count, examples[key][1]) for key, count in common]
