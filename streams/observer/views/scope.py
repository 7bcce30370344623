"""What a view is about: a subject, a range of days, and the reviews that these select."""

from typing import NamedTuple

import msgspec
import numpy as np

from insightnet.errors import InsightNetError
from insightnet.taxonomy import POLARITIES, Polarity, topic_key
from streams.observer.store.columns import Array, Mask
from streams.observer.store.products import KINDS, Kind
from streams.observer.store.store import Store
from streams.observer.store.topics import LEVELS, SIGNS, Level
from streams.observer.views.queries import NotFoundError, SubjectQuery


class Subject(msgspec.Struct, frozen=True, kw_only=True):
    key: str
    kind: Kind
    name: str
    brand: str | None = None
    category: str | None = None


class TopicName(msgspec.Struct, frozen=True, kw_only=True):
    key: str
    level: Level
    name: str
    path: list[str]
    """The names above it, from L1 down."""
    is_new: bool
    """Whether it is outside the taxonomy."""


class Totals(msgspec.Struct, frozen=True, kw_only=True):
    reviews: int
    complaints: int
    stars: float | None
    """The mean rating of the reviews that have one."""


class Mentions(NamedTuple):
    """Each review once for each topic and polarity, as its row and the cell's number."""

    rows: Array
    cells: Array

    def where(self, wanted: Mask) -> "Mentions":
        places = np.flatnonzero(wanted)
        return Mentions(self.rows.take(places), self.cells.take(places))

    def rows_of(self, cell: int) -> Array:
        return picked(self.rows, self.cells == cell)


def picked(values: Array, wanted: Mask) -> Array:
    """As `values[wanted]`, and several times as fast where the wanted ones are scattered."""
    return values.take(np.flatnonzero(wanted))


def find_subject(store: Store, key: str) -> tuple[Subject, Mask]:
    """The subject, and which products it covers."""
    products = store.products
    kind, _, name = key.partition(":")
    number: int | None = 1 if key == "all" else None
    if kind == "product":
        number = products.numbers.get(name)
    elif kind in products.groupings and name.strip():
        number = products.groupings[kind].numbers.get(topic_key(name))
    if number is None:
        if kind not in KINDS[:-1]:
            raise InsightNetError("a subject is product:ID, brand:NAME, category:NAME or all")
        raise NotFoundError(f"there are no reviews of the {kind} {name!r}")
    found = KINDS[KINDS.index(kind)]
    return subject_of(store, found, number), products.groups(found) == number


def subject_of(store: Store, kind: Kind, number: int) -> Subject:
    products = store.products
    if kind == "all":
        return Subject(key=kind, kind=kind, name="All products")
    if kind == "product":
        _, brand, category = products.labels[number]
        key, name = f"{kind}:{products.ids[number]}", products.name(number)
        return Subject(key=key, kind=kind, name=name, brand=brand, category=category)
    name = products.groupings[kind].names[number]
    return Subject(key=f"{kind}:{name}", kind=kind, name=name)


def find_topic(store: Store, key: str) -> int:
    if key not in store.topics.by_key:
        raise NotFoundError(f"no review mentions the topic {key!r}")
    return store.topics.by_key[key]


def topic_name(store: Store, number: int) -> TopicName:
    topic = store.topics.counted[number]
    path = [topic.parent] if topic.parent else []
    if topic.kind in ("known", "l4"):
        place = store.topics.known.get(topic_key(topic.parent or topic.name))
        path = [place.l1, place.l2, *path] if place else path
    return TopicName(
        key=topic.key, level=topic.level, name=topic.name, path=path, is_new=topic.is_outside
    )


def polarity_of(cell: int) -> Polarity:
    return POLARITIES[cell % SIGNS]


def reviews_of(store: Store, products: Mask) -> Mask:
    rows = store.columns.rows
    live: Mask = rows["live"]
    return live if products.all() else live & products.take(rows["product"])


def within(store: Store, reviews: Mask, first: int, last: int) -> Mask:
    days = store.columns.rows["day"]
    return reviews & (days >= first) & (days <= last)


def select(store: Store, query: SubjectQuery) -> tuple[Subject, Mask]:
    """The subject, and its reviews in the range."""
    subject, products = find_subject(store, query.subject)
    return subject, within(store, reviews_of(store, products), *query.span)


def all_mentions(store: Store, level: Level) -> Mentions:
    entries = store.columns.entries[LEVELS.index(level)]
    return Mentions(entries["row"], entries["cell"])


def mentions_in(store: Store, reviews: Mask, level: Level) -> Mentions:
    mentions = all_mentions(store, level)
    return mentions.where(reviews.take(mentions.rows))


def count_cells(store: Store, mentions: Mentions) -> Array:
    return np.bincount(mentions.cells, minlength=len(store.topics) * SIGNS)


def day_span(store: Store, reviews: Mask) -> tuple[int, int] | None:
    days = picked(store.columns.rows["day"], reviews)
    return (int(days.min()), int(days.max())) if len(days) else None


def sums_by(store: Store, rows: Array, groups: Array, size: int) -> list[Array]:
    """For each group: its reviews, complaints, rated reviews, and the sum of their stars."""
    ratings = store.columns.rows["rating"].take(rows)
    is_rated = ~np.isnan(ratings)
    complaints = store.columns.rows["complaint"].take(rows)
    weights = (None, complaints, is_rated, np.where(is_rated, ratings, 0))
    return [np.bincount(groups, weight, size) for weight in weights]


def totals_of(reviews: float, complaints: float, rated: float, stars: float) -> Totals:
    mean = round(float(stars / rated), 3) if rated else None
    return Totals(reviews=int(reviews), complaints=int(complaints), stars=mean)


def totals(store: Store, reviews: Mask) -> Totals:
    rows = store.columns.rows
    rated = reviews & ~np.isnan(rows["rating"])
    counts = map(np.count_nonzero, (reviews, reviews & rows["complaint"], rated))
    reviewed, complaints, ratings = map(int, counts)
    return totals_of(reviewed, complaints, ratings, picked(rows["rating"], rated).sum(dtype=float))


def lowest(values: Array, count: int) -> Array:
    """The places of the lowest values, in order. Ties go by place, so that pages never overlap."""
    if not 0 < count < len(values):
        return np.argsort(values, kind="stable")[:count]
    bound = np.partition(values, count - 1)[count - 1]
    below = np.flatnonzero(values < bound)
    tied = np.flatnonzero(values == bound)[: count - len(below)]
    return np.concatenate([below[np.argsort(values[below], kind="stable")], tied])


def newest(store: Store, rows: Array, count: int) -> Array:
    return rows[lowest(-store.columns.rows["time"].take(rows), count)]
