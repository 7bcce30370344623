"""All about one product, brand or category."""

from datetime import date

import msgspec
import numpy as np

from insightnet.taxonomy import DEFAULT_POLARITIES
from streams.observer.store.columns import Array, Mask
from streams.observer.store.store import Store
from streams.observer.store.topics import SIGNS, cell_number
from streams.observer.views import scope
from streams.observer.views.emerging import Emerging, emerging
from streams.observer.views.periods import periods
from streams.observer.views.queries import SubjectQuery, TopicKey, as_date
from streams.observer.views.quotes import Quote, few_quotes, quote_on, reviews_at
from streams.observer.views.scope import Mentions, Subject, TopicName, Totals
from streams.observer.views.statistics import MIN_MENTIONS, MIN_REVIEWS
from streams.observer.views.trend import Trend, trend

LISTED_TOPICS = 8
TRENDED_TOPICS = 3
LISTED_COMPLAINTS = 5
NEGLIGIBLE = 0.03
"""As a part of the leading topic's count."""


class ProductQuery(SubjectQuery, kw_only=True):
    trend: TopicKey | None = None
    """The topic whose trend to give. By default the most faulted ones."""


class Opinion(msgspec.Struct, kw_only=True):
    topic: TopicName
    positive: int
    negative: int
    quotes: list[Quote]


class StarCost(msgspec.Struct, kw_only=True):
    """Reviews that fault several topics count for each, so costs don't add up."""

    topic: TopicName
    reviews: int
    """The rated reviews that fault it."""
    stars_with: float
    stars_without: float
    cost: float
    """How much higher the mean rating is without those reviews."""


class Profile(msgspec.Struct, kw_only=True):
    subject: Subject
    totals: Totals
    too_few: bool
    first_day: date | None
    last_day: date | None
    strengths: list[Opinion]
    weaknesses: list[Opinion]
    trend: Trend
    star_costs: list[StarCost]
    complaints: list[Quote]
    emerging_since: date | None
    emerging: list[Emerging]


def profile(store: Store, query: ProductQuery) -> Profile:
    """Strengths, weaknesses, trends, costs in stars, complaints and emerging topics."""
    subject, selected = scope.select(store, query)
    mentions = scope.mentions_in(store, selected, "l3")
    counts = scope.count_cells(store, mentions).reshape(-1, SIGNS)
    strengths, weaknesses = _leading(counts, 0), _leading(counts, 1)
    rows_of = {cell: mentions.rows_of(cell) for cell in (*strengths, *weaknesses)}

    def opinion(cell: int) -> Opinion:
        positive, negative, _ = counts[cell // SIGNS].tolist()
        topic, quotes = (
            scope.topic_name(store, cell // SIGNS),
            few_quotes(store, rows_of[cell], cell, 1),
        )
        return Opinion(topic=topic, positive=positive, negative=negative, quotes=quotes)

    trended = {cell: rows_of[cell] for cell in weaknesses[:TRENDED_TOPICS]}
    totals, span = scope.totals(store, selected), scope.day_span(store, selected)
    both = periods(store, selected, span[1] if span else 0, None)
    complaints = np.flatnonzero(selected & store.columns.rows["complaint"])
    complaining = reviews_at(store, scope.newest(store, complaints, LISTED_COMPLAINTS))
    return Profile(
        subject=subject,
        totals=totals,
        too_few=totals.reviews < MIN_REVIEWS,
        first_day=as_date(span[0]) if span else None,
        last_day=as_date(span[1]) if span else None,
        strengths=list(map(opinion, strengths)),
        weaknesses=list(map(opinion, weaknesses)),
        trend=trend(store, selected, _chosen(store, selected, query.trend) or trended),
        star_costs=_star_costs(store, selected, mentions),
        complaints=[quote_on(store, review, None, "negative") for review in complaining],
        emerging_since=as_date(both.first_day) if span else None,
        emerging=emerging(store, both.now, both.earlier, with_known=True),
    )


def _leading(counts: Array, sign: int) -> list[int]:
    """The cells of the topics most often of this polarity. A strength is more often praised than
    faulted, while a problem is one however many others are content."""
    own = counts[:, sign] * (counts[:, 0] > counts[:, 1] if sign == 0 else 1)
    leading = scope.lowest(-own, LISTED_TOPICS)
    return [int(t * SIGNS + sign) for t in leading if own[t] > NEGLIGIBLE * own[leading[0]]]


def _chosen(store: Store, selected: Mask, key: str | None) -> dict[int, Array]:
    if key is None:
        return {}
    topic = scope.find_topic(store, key)
    mentions = scope.all_mentions(store, store.topics.counted[topic].level)
    rows_of = {c: mentions.rows_of(c) for c in (cell_number(topic, p) for p in DEFAULT_POLARITIES)}
    return {cell: rows[selected.take(rows)] for cell, rows in rows_of.items()}


def _star_costs(store: Store, selected: Mask, mentions: Mentions) -> list[StarCost]:
    ratings = store.columns.rows["rating"]
    is_rated = selected & ~np.isnan(ratings)
    all_rated, all_stars = (
        np.count_nonzero(is_rated),
        scope.picked(ratings, is_rated).sum(dtype=float),
    )
    is_negative = store.topics.cell_is_negative
    faulted = mentions.where(is_negative.take(mentions.cells) & is_rated.take(mentions.rows))
    rated = np.bincount(faulted.cells)
    cells = np.flatnonzero((rated >= MIN_MENTIONS) & (all_rated - rated >= MIN_MENTIONS))
    rated, stars = rated[cells], np.bincount(faulted.cells, ratings.take(faulted.rows))[cells]
    without = (all_stars - stars) / (all_rated - rated)
    costs = without - all_stars / max(all_rated, 1)
    return [
        StarCost(
            topic=scope.topic_name(store, cells[i] // SIGNS),
            reviews=int(rated[i]),
            stars_with=round(float(stars[i] / rated[i]), 3),
            stars_without=round(float(without[i]), 3),
            cost=round(float(costs[i]), 4),
        )
        for i in scope.lowest(-costs, LISTED_TOPICS)
        if costs[i] > 0
    ]
