"""Sets subjects side by side, topic by topic (Opinion Observer, section 3.2)."""

from collections.abc import Iterator
from itertools import combinations
from typing import Annotated, Literal

import msgspec
import numpy as np

from streams.observer.store.columns import Array, Mask
from streams.observer.store.store import Store
from streams.observer.store.topics import SIGNS, Level
from streams.observer.views import scope, statistics
from streams.observer.views.queries import RangeQuery, SubjectKey
from streams.observer.views.scope import Subject, TopicName, Totals
from streams.observer.views.statistics import MIN_REVIEWS

MAX_SUBJECTS = 8
MIN_TESTED_MENTIONS = 5
"""Rarer topics could hardly be significant, and would only raise the bar for the others."""
_OPINIONS = slice(0, 2)
"""Positive and negative, of the three polarities."""


class CompareQuery(RangeQuery, kw_only=True):
    subject: Annotated[list[SubjectKey], msgspec.Meta(min_length=1, max_length=MAX_SUBJECTS)]
    level: Literal["l1", "l2", "l3"] = "l3"
    under: Annotated[
        list[str], msgspec.Meta(max_length=3, description="The names above, from L1 down.")
    ] = msgspec.field(default_factory=list)
    sort: Literal["mentions", "difference", "positive", "negative", "name"] = "mentions"
    limit: Annotated[int, msgspec.Meta(ge=1, le=5000)] = 500


class Sample(msgspec.Struct, kw_only=True):
    subject: Subject
    totals: Totals
    too_few: bool
    """Whether it has too few reviews to be tested."""


class Difference(msgspec.Struct, kw_only=True):
    """A significant one. The subjects are given by their places in `samples`."""

    higher: int
    lower: int
    p: float


class ComparedTopic(msgspec.Struct, kw_only=True):
    """Each list has the number of reviews for each of `samples`."""

    topic: TopicName
    positive: list[int]
    negative: list[int]
    neutral: list[int]
    difference: float
    """The widest gap between two subjects' shares, positive or negative."""
    positive_differs: Difference | None
    negative_differs: Difference | None


class Comparison(msgspec.Struct, kw_only=True):
    samples: list[Sample]
    topics: list[ComparedTopic]
    omitted: int


def compare(store: Store, query: CompareQuery) -> Comparison:
    """How many reviews of each subject praise and fault each topic."""
    subjects, covered = zip(*(scope.find_subject(store, key) for key in query.subject), strict=True)
    # Subjects may overlap. Products that belong to the same ones form a part, counted in one pass.
    bits = sum(products.astype(np.uint8) << place for place, products in enumerate(covered))
    patterns, part_of_product = np.unique(bits, return_inverse=True)
    has_part: Mask = (patterns >> np.arange(len(subjects))[:, None] & 1).astype(bool)
    selected = scope.within(store, scope.reviews_of(store, np.any(covered, 0)), *query.span)
    part_of_row = part_of_product.astype(np.uint8).take(store.columns.rows["product"])
    topics, part_counts = _count(store, selected, part_of_row, len(patterns), query.level)
    part_totals = _part_totals(store, selected, part_of_row, len(patterns))

    differences = _differences(has_part, part_totals[0], part_counts[:, :, _OPINIONS])
    counts = np.tensordot(has_part.astype(int), part_counts, 1)
    samples = [_sample(*pair) for pair in zip(subjects, has_part @ part_totals.T, strict=True)]
    sizes = has_part @ part_totals[0]
    shares = counts / np.maximum(sizes, 1)[:, None, None]
    trusted = sizes >= (MIN_REVIEWS if np.count_nonzero(sizes >= MIN_REVIEWS) > 1 else 1)
    gaps = np.ptp(shares[trusted | ~trusted.any()][:, :, _OPINIONS], axis=0).max(axis=1)

    weights = {
        "difference": gaps,
        "positive": shares[:, :, 0].sum(axis=0),
        "negative": shares[:, :, 1].sum(axis=0),
    }.get(query.sort, counts.sum(axis=(0, 2)))
    names = [store.topics.counted[number].name for number in topics.tolist()]
    order = np.array(sorted(range(len(names)), key=names.__getitem__), int)
    if query.sort != "name":
        order = order[np.argsort(-weights[order], kind="stable")]
    places = order.tolist()
    if query.under:
        paths = (scope.topic_name(store, topics[place]).path for place in places)
        kept = (path[: len(query.under)] == query.under for path in paths)
        places = [place for place, is_kept in zip(places, kept, strict=True) if is_kept]
    compared = [
        ComparedTopic(
            topic=scope.topic_name(store, topics[place]),
            positive=counts[:, place, 0].tolist(),
            negative=counts[:, place, 1].tolist(),
            neutral=counts[:, place, 2].tolist(),
            difference=round(float(gaps[place]), 6),
            positive_differs=differences.get((place, 0)),
            negative_differs=differences.get((place, 1)),
        )
        for place in places[: query.limit]
    ]
    return Comparison(samples=samples, topics=compared, omitted=len(places) - len(compared))


def _count(
    store: Store, selected: Mask, part_of_row: Array, parts: int, level: Level
) -> tuple[Array, Array]:
    """The topics that are mentioned, and counts by part, topic and polarity."""
    mentions = scope.mentions_in(store, selected, level)
    keys = mentions.cells * np.int64(parts) + part_of_row.take(mentions.rows)
    shape = len(store.topics), SIGNS, parts
    counts = np.bincount(keys, minlength=int(np.prod(shape))).reshape(shape)
    topics = np.flatnonzero(counts.any(axis=(1, 2)))
    return topics, counts[topics].transpose(2, 0, 1)


def _part_totals(store: Store, selected: Mask, part_of_row: Array, parts: int) -> Array:
    """Rows of reviews, complaints, rated reviews and stars, with a column for each part."""
    rows = np.flatnonzero(selected)
    part = part_of_row.take(rows).astype(np.intp)
    return np.array(scope.sums_by(store, rows, part, parts))


def _sample(subject: Subject, sums: Array) -> Sample:
    totals = scope.totals_of(*sums)
    return Sample(subject=subject, totals=totals, too_few=totals.reviews < MIN_REVIEWS)


def _differences(has_part: Mask, sizes: Array, counts: Array) -> dict[tuple[int, int], Difference]:
    """For each topic and polarity that has one, the pair of subjects that differs most surely.

    All of a level's topics are one family of tests, so that drilling down changes no mark.
    """
    pairs = list(_testable_pairs(has_part, sizes))
    topics, signs = np.nonzero(counts.sum(axis=0) >= MIN_TESTED_MENTIONS)
    if not pairs or not len(topics):
        return {}
    hits = counts[:, topics, signs]
    sides = np.array([(a, b) for _, _, a, b in pairs], float)
    total_a, total_b = (sides @ sizes).T[:, :, None]
    hits_a, hits_b = (sides @ hits).transpose(1, 0, 2)
    evidence = statistics.evidence(hits_a, total_a, hits_b, total_b)
    best = evidence.argmax(axis=0)
    p = np.minimum(statistics.p_values(evidence.max(axis=0)) * len(pairs), 1)
    a_is_higher = hits_a * total_b > hits_b * total_a
    found = {}
    for test in np.flatnonzero(statistics.discoveries(p)):
        a, b = pairs[best[test]][:2]
        higher, lower = (a, b) if a_is_higher[best[test], test] else (b, a)
        found[topics[test], signs[test]] = Difference(higher=higher, lower=lower, p=float(p[test]))
    return found


def _testable_pairs(has_part: Mask, sizes: Array) -> Iterator[tuple[int, int, Mask, Mask]]:
    """No review is on both sides: a product is set against the rest of its brand."""
    for a, b in combinations(range(len(has_part)), 2):
        only_a, only_b = has_part[a] & ~has_part[b], has_part[b] & ~has_part[a]
        if only_a @ sizes or only_b @ sizes:
            side_a = only_a if only_a @ sizes else has_part[a]
            side_b = only_b if only_b @ sizes else has_part[b]
            if min(side_a @ sizes, side_b @ sizes) >= MIN_REVIEWS:
                yield a, b, side_a, side_b
