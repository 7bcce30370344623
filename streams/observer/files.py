"""Loads files of events, and finds the alerts that the stream would have raised on them."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from time import time

import numpy as np
from msgspec.structs import replace
from tqdm import tqdm

from insightnet.errors import InsightNetError
from insightnet.event_files import read_events
from insightnet.lines import STANDARD_INPUT
from streams.alerts.finding import find_alerts, is_news, observation_of, time_order
from streams.alerts.records import Alert, Quote
from streams.alerts.rule import HISTORY_REVIEWS, MIN_HISTORY_REVIEWS
from streams.count.contributions import contribution_of, in_taxonomy
from streams.kafka.records import LAST_TIMESTAMP_MS
from streams.observer.store.alerts import save_alerts
from streams.observer.store.reviews import StoredReview
from streams.observer.store.store import Arrival, Store
from streams.observer.views.quotes import reviews_at

BATCH_EVENTS = 5000
_QUOTED_REVIEWS = 10
_STEP_REVIEWS = HISTORY_REVIEWS // 4


def load_events(store: Store, path: Path) -> str:
    """Says what it loaded. An undated review counts when the file was written."""
    written_at = int(time() if path == STANDARD_INPUT else path.stat().st_mtime)
    arrivals, loaded, undated = _arrivals(path, written_at), 0, 0
    with tqdm(unit=" events", disable=None, delay=2, leave=False) as progress:
        while batch := list(islice(arrivals, BATCH_EVENTS)):
            store.ingest(batch, last_of_equals=True)
            progress.update(len(batch))
            loaded += len(batch)
            undated += sum(not (e.created_at or e.source or e.deleted) for e, _ in batch)
    note = f"; {undated:,} have no date, and count on the file's" if undated else ""
    return f"Loaded {loaded:,} events from {path}{note}"


def _arrivals(path: Path, written_at: int) -> Iterator[Arrival]:
    for event in read_events(path):
        if not 0 <= contribution_of(event, written_at).time <= LAST_TIMESTAMP_MS // 1000:
            raise InsightNetError(f"{path}: the time of review {event.review_id!r} is out of range")
        yield Arrival(event, written_at)


def find_past_alerts(store: Store) -> None:
    """Replaces those of any earlier load. Nobody is paged for them."""
    rows = store.columns.rows
    live = np.flatnonzero(rows["live"])
    live = live[np.argsort(rows["product"][live], kind="stable")]
    by_product = np.split(live, np.flatnonzero(np.diff(rows["product"][live])) + 1)
    enough = (own for own in by_product if len(own) > MIN_HISTORY_REVIEWS)
    found = [alert for own in enough for alert in _alerts_of(store, reviews_at(store, own))]
    store.db.execute("DELETE FROM alerts WHERE from_file")
    save_alerts(store, found, from_file=True)


def _alerts_of(store: Store, reviews: Iterable[StoredReview]) -> list[Alert]:
    """Moves through one product's history with the look back that the stream has."""
    taxonomy = store.topics.taxonomy
    counted = sorted(filter(None, (review.winner for review in reviews)), key=time_order)
    seen = [observation_of(in_taxonomy(contribution, taxonomy)) for contribution in counted]
    alerts: list[Alert] = []
    for start in range(0, len(seen), _STEP_REVIEWS):
        end = start + _STEP_REVIEWS
        history, now = seen[max(end - HISTORY_REVIEWS, 0) : end], datetime.now(UTC)
        for alert, witnesses in find_alerts(counted[0].product_id, history, seen[start].time, now):
            if is_news(alert, alerts, taxonomy):
                quotes = [Quote(witness.review_id, "") for witness in witnesses[:_QUOTED_REVIEWS]]
                alerts.append(replace(alert, quotes=quotes))
    return alerts
