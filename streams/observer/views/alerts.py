"""The alerts that the stream has raised, or that its rule finds in a file."""

from datetime import datetime

import msgspec

from streams.alerts.records import Alert, Share
from streams.count.contributions import Mention, renamed
from streams.count.tallies import NEW
from streams.observer.store.alerts import newest_alerts, read_alert
from streams.observer.store.columns import DAY_SECONDS
from streams.observer.store.store import Store
from streams.observer.store.topics import Counted
from streams.observer.views import scope
from streams.observer.views.queries import PagedQuery
from streams.observer.views.quotes import FEW_QUOTES, Quote, quote_on
from streams.observer.views.scope import Subject, TopicName


class ShownAlert(msgspec.Struct, kw_only=True):
    alert_id: str
    subject: Subject
    topic: TopicName
    since: datetime
    until: datetime
    recent: Share
    baseline: Share
    quotes: list[Quote]
    """Of the reviews that the alert named, and that still say so."""


class Alerts(msgspec.Struct, kw_only=True):
    total: int
    alerts: list[ShownAlert]


def alerts(store: Store, query: PagedQuery) -> Alerts:
    """Jumps in a topic's negative share for a product, newest first."""
    _, products = scope.find_subject(store, query.subject)
    first, last = query.span
    ids = [
        alert_id
        for alert_id, product, time in newest_alerts(store)
        if products[product] and first <= time // DAY_SECONDS <= last
    ]
    page = ids[query.page]
    return Alerts(total=len(ids), alerts=[_shown(store, read_alert(store, id_)) for id_ in page])


def _shown(store: Store, alert: Alert) -> ShownAlert:
    given = Mention(alert.topic_id, alert.l1, alert.l2, alert.l3, alert.status == "new", "negative")
    now = renamed(given, store.topics.taxonomy)
    topic = Counted(NEW if now.is_new else "known", "", now.l3)
    path = [name for name in (now.l1, now.l2) if name]
    quoted = filter(None, (store.find(alert.product_id, q.review_id) for q in alert.quotes))
    saying = [
        review
        for review in quoted
        if review.text is not None
        and any((i.l3, i.polarity) == (now.l3, "negative") for i in store.shown(review).insights)
    ]
    return ShownAlert(
        alert_id=alert.alert_id,
        subject=scope.subject_of(store, "product", store.products.numbers[alert.product_id]),
        topic=TopicName(key=topic.key, level="l3", name=now.l3, path=path, is_new=now.is_new),
        since=alert.since,
        until=alert.until,
        recent=alert.recent,
        baseline=alert.baseline,
        quotes=[quote_on(store, review, topic, "negative") for review in saying[:FEW_QUOTES]],
    )
