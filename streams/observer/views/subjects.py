"""What there is to look at: the state of the data, and a search of its subjects."""

from datetime import date

import msgspec
import numpy as np

from insightnet.taxonomy import topic_key
from streams.observer.store.columns import Array
from streams.observer.store.products import KINDS, NO_GROUP, Kind
from streams.observer.store.store import Store
from streams.observer.views import scope
from streams.observer.views.queries import Limit, Query, SubjectKey, as_date
from streams.observer.views.scope import Subject
from streams.observer.views.statistics import MIN_REVIEWS

MAX_SEARCH_WORDS = 8


class Status(msgspec.Struct, kw_only=True):
    reviews: int
    products: int
    corrected: int
    alerts: int
    first_day: date | None
    last_day: date | None
    min_reviews: int
    """The fewest reviews with which a comparison is tested."""
    changes: int
    """Differs whenever the data may."""
    live: bool = False
    """Whether Kafka is being followed."""
    problems: list[str] = []
    """What keeps reviews from coming in."""
    alerts_problem: str | None = None


class SearchQuery(Query, kw_only=True):
    q: str = ""
    """Words that must all occur in the name, or in a product's id, brand or category."""
    kind: Kind | None = None
    within: SubjectKey = "all"
    limit: Limit = 20


class Match(msgspec.Struct, kw_only=True):
    subject: Subject
    reviews: int
    products: int


def status(store: Store, _: Query) -> Status:
    """How much there is, and whether it is current."""
    rows = store.columns.rows
    span = scope.day_span(store, rows["live"])
    return Status(
        reviews=len(store.columns),
        products=int(np.count_nonzero(_reviews_by_product(store))),
        corrected=int(np.count_nonzero(rows["live"] & rows["is_corrected"])),
        alerts=store.db.execute("SELECT count(*) FROM alerts").fetchone()[0],
        first_day=as_date(span[0]) if span else None,
        last_day=as_date(span[1]) if span else None,
        min_reviews=MIN_REVIEWS,
        changes=store.changes,
    )


def search(store: Store, query: SearchQuery) -> list[Match]:
    """Products, brands and categories: an exact name first, and then the most reviewed."""
    products, wanted = store.products, topic_key(query.q)
    reviews = _reviews_by_product(store) * scope.find_subject(store, query.within)[1]
    matches: list[tuple[bool, int, int, Match]] = []
    for kind in KINDS[:-1]:
        if query.kind not in (None, kind):
            continue
        texts = products.search_texts if kind == "product" else products.groupings[kind].keys
        groups = products.groups(kind)
        sizes = np.bincount(groups, reviews, len(texts))
        members = np.bincount(groups, reviews > 0, len(texts))
        numbers = np.flatnonzero(sizes).tolist()
        for word in wanted.split()[:MAX_SEARCH_WORDS]:
            numbers = [number for number in numbers if word in texts[number]]
        if kind == "product":
            exact = products.numbers.get(query.q.strip())
        else:
            numbers = [number for number in numbers if number != NO_GROUP]
            exact = products.groupings[kind].numbers.get(wanted)
        found = np.array(numbers, int)
        for n in found[scope.lowest(np.where(found == exact, -np.inf, -sizes[found]), query.limit)]:
            subject = scope.subject_of(store, kind, n)
            match = Match(subject=subject, reviews=int(sizes[n]), products=int(members[n]))
            matches.append((n != exact, -match.reviews, len(matches), match))
    return [match for *_, match in sorted(matches)[: query.limit]]


def _reviews_by_product(store: Store) -> Array:
    rows = store.columns.rows
    return np.bincount(rows["product"][rows["live"]], minlength=len(store.products))
