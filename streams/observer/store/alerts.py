"""Keeps alerts, without the words that they quote."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from streams.alerts.records import Alert
from streams.observer.store.store import Store


def save_alerts(store: Store, alerts: Iterable[Alert], *, from_file: bool = False) -> None:
    with store.transaction():
        for alert in alerts:
            bare = replace(alert, quotes=[replace(quote, text="") for quote in alert.quotes])
            product = store.products.number(alert.product_id)
            time, stored = int(alert.until.timestamp()), msgspec.json.encode(bare).decode()
            store.db.execute(
                "INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?)",
                (alert.alert_id, product, time, from_file, stored),
            )


def newest_alerts(store: Store) -> list[tuple[str, int, int]]:
    """The id, product and time of each."""
    query = "SELECT alert_id, product, time FROM alerts ORDER BY time DESC, alert_id"
    return store.db.execute(query).fetchall()


def read_alert(store: Store, alert_id: str) -> Alert:
    (stored,) = store.db.execute(
        "SELECT alert FROM alerts WHERE alert_id = ?", (alert_id,)
    ).fetchone()
    return msgspec.json.decode(stored, type=Alert)
