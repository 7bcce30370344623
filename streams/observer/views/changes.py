"""The home page: this period against the last."""

from datetime import UTC, date, datetime
from typing import Annotated

import msgspec
import numpy as np

from streams.observer.store.columns import Mask
from streams.observer.store.products import KINDS
from streams.observer.store.store import Store
from streams.observer.store.topics import SIGNS
from streams.observer.views import scope
from streams.observer.views.emerging import Emerging, emerging
from streams.observer.views.periods import periods
from streams.observer.views.queries import Day, Query, SubjectKey, as_date, day_number
from streams.observer.views.quotes import Quote, few_quotes
from streams.observer.views.scope import Mentions, Subject, TopicName, Totals
from streams.observer.views.shifts import Shift, faults, find_shifts

MAX_RISING = 12
MAX_EASING = 6

Days = Annotated[
    int, msgspec.Meta(ge=1, le=3660, description="A period's length. By default chosen to fit.")
]


class ChangesQuery(Query, kw_only=True):
    subject: SubjectKey = "all"
    days: Days | None = None
    last: Day | None = msgspec.field(default=None, name="to")


class Period(msgspec.Struct, kw_only=True):
    first: date = msgspec.field(name="from")
    last: date = msgspec.field(name="to")
    totals: Totals


class Share(msgspec.Struct, kw_only=True):
    negative: int
    reviews: int


class Contributor(msgspec.Struct, kw_only=True):
    subject: Subject
    negative: int


class Change(msgspec.Struct, kw_only=True):
    """A move in the share of a subject's reviews that fault a topic."""

    subject: Subject
    topic: TopicName
    now: Share
    before: Share
    p: float
    significant: bool
    """False where, among so many products and topics, it could be chance."""
    mostly: Contributor | None
    """For a group: the product that has a third of the faults or more."""
    quotes: list[Quote]


class Changes(msgspec.Struct, kw_only=True):
    subject: Subject
    days: int
    now: Period
    before: Period
    rising: list[Change]
    easing: list[Change]
    new_topics: list[Emerging]


def changes(store: Store, query: ChangesQuery) -> Changes:
    """Rising problems and new topics, in the period that ends with the subject's newest review."""
    subject, products = scope.find_subject(store, query.subject)
    reviews = scope.reviews_of(store, products)
    span = scope.day_span(store, reviews)
    newest = span[1] if span else day_number(datetime.now(UTC).date())
    both = periods(store, reviews, day_number(query.last) if query.last else newest, query.days)
    faulted = faults(store, both)
    # A group that reaches beyond the subject would be shown with only a part of its reviews.
    kinds = [kind for kind in KINDS if subject.kind in (kind, "all") or kind == "product"]
    shifts = _without_echoes(find_shifts(store, both, faulted, kinds))
    rising = [shift for shift in shifts if shift.is_rise][:MAX_RISING]
    easing = [shift for shift in shifts if not shift.is_rise][:MAX_EASING]

    def period(last_day: int, selected: Mask) -> Period:
        first, last = as_date(last_day - both.days + 1), as_date(last_day)
        return Period(first=first, last=last, totals=scope.totals(store, selected))

    return Changes(
        subject=subject,
        days=both.days,
        now=period(both.last_day, both.now),
        before=period(both.first_day - 1, both.before),
        rising=[_change(store, shift, faulted, both.now) for shift in rising],
        easing=[_change(store, shift, faulted, both.before) for shift in easing],
        new_topics=emerging(store, both.now, both.earlier, with_known=False),
    )


def _without_echoes(shifts: list[Shift]) -> list[Shift]:
    """A doubtful shift is listed only if no surer one has its topic and direction."""
    firsts: dict[tuple[int, bool], Shift] = {}
    return [s for s in shifts if firsts.setdefault((s.cell, s.is_rise), s) is s or s.significant]


def _change(store: Store, shift: Shift, faulted: Mentions, period: Mask) -> Change:
    product, rows = store.columns.rows["product"], faulted.rows_of(shift.cell)
    groups = store.products.groups(shift.kind).take(product.take(rows))
    rows = scope.picked(rows, period.take(rows) & (groups == shift.group))
    by_product = np.bincount(product.take(rows))
    top = scope.subject_of(store, "product", int(by_product.argmax()))
    is_mostly = shift.kind != "product" and 3 * by_product.max() >= len(rows)
    now, before = (
        Share(negative=n, reviews=of) for n, of in zip(shift.negative, shift.reviews, strict=True)
    )
    return Change(
        subject=scope.subject_of(store, shift.kind, shift.group),
        topic=scope.topic_name(store, shift.cell // SIGNS),
        now=now,
        before=before,
        p=shift.p,
        significant=shift.significant,
        mostly=Contributor(subject=top, negative=int(by_product.max())) if is_mostly else None,
        quotes=few_quotes(store, rows, shift.cell),
    )
