"""Counts over time, in days, weeks, months or years: whichever keeps the chart readable."""

from datetime import date
from typing import Literal

import msgspec
import numpy as np

from insightnet.taxonomy import Polarity
from streams.count.windows import parse_sizes
from streams.observer.store.columns import DAY_SECONDS, Array, Mask
from streams.observer.store.store import Store
from streams.observer.store.topics import SIGNS
from streams.observer.views import scope
from streams.observer.views.queries import as_date
from streams.observer.views.scope import TopicName, Totals

MAX_POINTS = 40
Unit = Literal["day", "week", "month", "quarter", "year"]
_MONTHS: dict[Unit, int] = {"month": 1, "quarter": 3, "year": 12}
(_WEEK,) = parse_sizes("1w")


class Series(msgspec.Struct, kw_only=True):
    topic: TopicName
    polarity: Polarity
    reviews: list[int]


class Trend(msgspec.Struct, kw_only=True):
    unit: Unit
    starts: list[date]
    totals: list[Totals]
    series: list[Series]


def trend(store: Store, selected: Mask, rows_of_cells: dict[int, Array]) -> Trend:
    first, last = scope.day_span(store, selected) or (0, -1)
    unit, starts = _buckets(first, last)
    bucket_of_day = np.searchsorted(starts, np.arange(first, last + 1), side="right") - 1

    def buckets(rows: Array) -> Array:
        return bucket_of_day.take(store.columns.rows["day"].take(rows) - first)

    rows = np.flatnonzero(selected)
    sums = scope.sums_by(store, rows, buckets(rows), len(starts))
    series = [
        Series(
            topic=scope.topic_name(store, cell // SIGNS),
            polarity=scope.polarity_of(cell),
            reviews=np.bincount(buckets(rows), minlength=len(starts)).tolist(),
        )
        for cell, rows in rows_of_cells.items()
    ]
    totals = [scope.totals_of(*column) for column in zip(*sums, strict=True)]
    return Trend(unit=unit, starts=list(map(as_date, starts)), totals=totals, series=series)


def _buckets(first: int, last: int) -> tuple[Unit, Array]:
    """Weeks are those of the counts topic."""
    choices: dict[Unit, Array] = {
        "day": np.arange(first, last + 1),
        "week": np.arange(_WEEK.start_of(first * DAY_SECONDS) // DAY_SECONDS, last + 1, 7),
    }
    first_month, last_month = np.array([first, last], "M8[D]").astype("M8[M]").astype(int)
    for unit, step in _MONTHS.items():
        months = np.arange(first_month - first_month % step, last_month + 1, step)
        choices[unit] = months.astype("M8[M]").astype("M8[D]").astype(int)
    fitting = (choice for choice in choices.items() if len(choice[1]) <= MAX_POINTS)
    return next(fitting, ("year", choices["year"]))
