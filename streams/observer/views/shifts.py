"""Finds the topics whose negative share has moved between two periods, and for whom."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streams.observer.store.columns import Array, Mask
from streams.observer.store.products import NO_GROUP, Kind
from streams.observer.store.store import Store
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
    is_common = scope.count_cells(store, faulted) >= statistics.MIN_MENTIONS
    if not len(cells := np.flatnonzero(is_common)):
        return []
    # Cells are numbered anew, without the many that are rare, so that tables of them are small.
    common, width = faulted.where(is_common.take(faulted.cells)), len(cells)
    product = store.columns.rows["product"]
    pairs = product.take(common.rows) * np.int64(width) + (is_common.cumsum() - 1).take(
        common.cells
    )
    pairs, counts = _by_period(pairs, both.before.take(common.rows))
    products, places = np.divmod(pairs, width)
    periods = (scope.picked(product, period) for period in (both.now, both.before))
    sizes = [np.bincount(period, minlength=len(store.products)) for period in periods]
    unexplained = counts.copy()
    shifts: list[Shift] = []
    for kind in kinds:
        groups = store.products.groups(kind)
        reviews = np.array([np.bincount(groups, size) for size in sizes])
        if kind != "product":
            reviews[:, NO_GROUP : NO_GROUP + 1] = 0
        keys, slot = _slots(groups.take(products) * np.int64(width) + places)
        left = np.array([np.bincount(slot, row, len(keys)) for row in unexplained])
        tested = np.flatnonzero(left[0] + left[1] >= statistics.MIN_MENTIONS)
        tested = scope.picked(tested, reviews.all(axis=0).take(keys[tested] // width))
        whole = np.array([np.bincount(slot, row, len(keys)).take(tested) for row in counts])
        tally, left = (
            _Tally(keys[tested] // width, cells[keys[tested] % width], whole),
            left[:, tested],
        )
        now, before = reviews.take(tally.groups, axis=1)
        p = statistics.p_values(statistics.evidence(left[0], now, left[1], before))
        is_significant = statistics.discoveries(p)
        shifts += _surest(kind, tally, left, reviews, p, is_significant)
        is_explained = np.zeros(len(keys), bool)
        is_explained[tested] = is_significant
        unexplained[:, np.flatnonzero(is_explained.take(slot))] = 0
    return sorted(shifts, key=lambda shift: (not shift.significant, shift.p))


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


def _by_period(keys: Array, is_before: Mask) -> tuple[Array, Array]:
    """The distinct keys, and how often each occurs now and before."""
    marked = np.sort(keys * 2 + is_before)
    firsts = np.flatnonzero(np.diff(marked >> 1, prepend=-1) > 0)
    before = np.add.reduceat(marked & 1, firsts)
    now = np.diff(firsts, append=len(marked)) - before
    return marked.take(firsts) >> 1, np.array([now, before], float)


def _slots(keys: Array) -> tuple[Array, Array]:
    """A table with each of the keys once, and their places in it. Sorting is the last resort."""
    if (keys[1:] > keys[:-1]).all():
        return keys, np.arange(len(keys))
    if keys.max() < len(keys):
        return np.arange(keys.max() + 1), keys
    return np.unique(keys, return_inverse=True)
