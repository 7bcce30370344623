"""This period and the last, counted back from the newest review and not from today."""

from typing import NamedTuple

import numpy as np

from streams.observer.store.columns import Mask
from streams.observer.store.store import Store
from streams.observer.views import scope

ENOUGH_REVIEWS = 10
USUAL_DAYS = (28, 14, 7, 1, 91, 364)
"""In order of preference. Whole weeks give both periods the same weekdays."""


class Periods(NamedTuple):
    days: int
    last_day: int
    now: Mask
    before: Mask
    earlier: Mask
    """All before `now`."""

    @property
    def first_day(self) -> int:
        return self.last_day - self.days + 1


def periods(store: Store, reviews: Mask, last_day: int, days: int | None) -> Periods:
    """With no `days`, the first usual length that gives both periods enough reviews."""
    tried = [_of_length(store, reviews, last_day, days or USUAL_DAYS[0])]
    for other in () if days else USUAL_DAYS[1:]:
        if _smaller(tried[-1]) < ENOUGH_REVIEWS:
            tried.append(_of_length(store, reviews, last_day, other))
    return max(tried, key=_smaller)


def _of_length(store: Store, reviews: Mask, last_day: int, days: int) -> Periods:
    first_day = last_day - days + 1
    earlier = reviews & (store.columns.rows["day"] < first_day)
    now = scope.within(store, reviews, first_day, last_day)
    before = scope.within(store, earlier, first_day - days, last_day)
    return Periods(days, last_day, now, before, earlier)


def _smaller(both: Periods) -> int:
    return int(min(np.count_nonzero(both.now), np.count_nonzero(both.before)))
