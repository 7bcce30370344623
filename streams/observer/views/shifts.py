"""Finds the topics whose negative share has moved between two periods, and for whom."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streams.observer.store.columns import Array, Mask
from streams.observer.store.products import NO_GROUP, Kind
from streams.observer.store.store import Store
from streams.observer.store.topics import SIGNS
from streams.observer.views import scope, statistics
from streams.observer.views.periods import Periods
from streams.observer.views.scope import Mentions

_MOST_OF_A_KIND = 60


class Shift(NamedTuple):
    kind: Kind
    group: int
    cell: int
    negative: list[int]
    """Now, and before."""
    reviews: list[int]
    p: float
    significant: bool
    is_rise: bool


class _Tally(NamedTuple):
    """Each subject and topic that is faulted. `counts` has a row for now, and one for before."""

    groups: Array
    cells: Array
    counts: Array


def faults(store: Store, both: Periods) -> Mentions:
    mentions = scope.all_mentions(store, "l3")
    is_negative = store.topics.cell_is_negative.take(mentions.cells)
    return mentions.where((both.now | both.before).take(mentions.rows) & is_negative)


def find_shifts(store: Store, both: Periods, faulted: Mentions, kinds: list[Kind]) -> list[Shift]:
    """The surest first. `kinds` go from narrow to wide, and a wide subject is tested without what
    a narrower one has explained: one broken product is no news about its brand."""
    product, width = store.columns.rows["product"], len(store.topics) * SIGNS
    by_product = _by_product(product, faulted, both.before, width)
    sizes = [
        np.bincount(product[p], minlength=len(store.products)) for p in (both.now, both.before)
    ]
    unexplained = by_product.counts.copy()
    shifts: list[Shift] = []
    for kind in kinds:
        groups = store.products.groups(kind)
        reviews = np.array([np.bincount(groups, size) for size in sizes])
        if kind != "product":
            reviews[:, NO_GROUP : NO_GROUP + 1] = 0
        keys, place = _distinct(groups.take(by_product.groups) * np.int64(width) + by_product.cells)
        whole, left = (
            np.array([np.bincount(place, row, len(keys)) for row in counts])
            for counts in (by_product.counts, unexplained)
        )
        tally = _Tally(*np.divmod(keys, width), whole)
        p, is_significant = _test(left, reviews[:, tally.groups])
        shifts += _surest(kind, tally, left, reviews, p, is_significant)
        unexplained[:, is_significant.take(place)] = 0
    return sorted(shifts, key=lambda shift: (not shift.significant, shift.p))


def _test(counts: Array, reviews: Array) -> tuple[Array, Mask]:
    tested = np.flatnonzero(reviews.all(axis=0) & (counts.sum(axis=0) >= statistics.MIN_MENTIONS))
    (now, before), (size_now, size_before) = counts[:, tested], reviews[:, tested]
    p, is_significant = np.ones(counts.shape[1]), np.zeros(counts.shape[1], bool)
    p[tested] = statistics.p_values(statistics.evidence(now, size_now, before, size_before))
    is_significant[tested] = statistics.discoveries(p[tested])
    return p, is_significant


def _surest(
    kind: Kind, tally: _Tally, left: Array, reviews: Array, p: Array, is_significant: Mask
) -> Iterator[Shift]:
    """What is left unexplained must have moved the same way as the whole that is shown."""
    likely = np.flatnonzero(p <= statistics.FALSE_DISCOVERY_RATE)
    sizes = reviews[:, tally.groups[likely]]
    whole_fall, left_fall = (np.diff(n[:, likely] / sizes, axis=0)[0] for n in (tally.counts, left))
    for sign in (-1, 1):
        moved = likely[(whole_fall * sign > 0) & (left_fall * sign > 0)]
        for i in moved[scope.lowest(p[moved], _MOST_OF_A_KIND)]:
            yield Shift(
                kind=kind,
                group=int(tally.groups[i]),
                cell=int(tally.cells[i]),
                negative=tally.counts[:, i].astype(int).tolist(),
                reviews=reviews[:, tally.groups[i]].astype(int).tolist(),
                p=float(p[i]),
                significant=bool(is_significant[i]),
                is_rise=sign < 0,
            )


def _by_product(product: Array, faulted: Mentions, before: Mask, width: int) -> _Tally:
    pairs = product.take(faulted.rows) * np.int64(width) + faulted.cells
    keys, counts = np.unique(pairs * 2 + before.take(faulted.rows), return_counts=True)
    distinct, place = _distinct(keys >> 1)
    by_period = np.zeros((2, len(distinct)))
    by_period[keys & 1, place] = counts
    return _Tally(*np.divmod(distinct, width), by_period)


def _distinct(keys: Array) -> tuple[Array, Array]:
    """The distinct keys in order, and each key's place among them."""
    if (keys[1:] >= keys[:-1]).all():
        is_first = np.diff(keys, prepend=-1) > 0
        return keys[is_first], np.cumsum(is_first) - 1
    return np.unique(keys, return_inverse=True)
