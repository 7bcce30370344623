"""The alert, as the alerts topic and the webhook carry it."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal

import msgspec

from streams.kafka.records import Outgoing, Record

_Time = Annotated[datetime, msgspec.Meta(tz=True)]


class Share(msgspec.Struct, frozen=True):
    """How many of some reviews are negative about a topic."""

    reviews: Annotated[int, msgspec.Meta(gt=0)]
    negative: int

    @property
    def ratio(self) -> float:
        return self.negative / self.reviews


class Quote(msgspec.Struct, frozen=True):
    review_id: str
    text: str


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    """A topic's negative share for a product has jumped. An episode has one alert."""

    format: Literal[1]
    alert_id: str
    """A redelivery repeats it."""
    product_id: str
    product_name: str | None = None
    l1: str | None
    l2: str | None
    l3: str
    topic_id: str | None
    status: Literal["known", "new"]
    model: str
    """The model that read both the recent reviews and the baseline."""
    raised_at: _Time
    since: _Time
    """The time of the first review of the rise."""
    until: _Time
    """The time of the review that set off the alert."""
    recent: Share
    """From `since` to `until`."""
    baseline: Share
    """The product's reviews before `since`, but for those of earlier episodes."""
    quotes: list[Quote] = []
    """The newest first. Empty where events have no text."""


_ALERT = msgspec.json.Decoder(Alert)


def alert_record(topic: str, alert: Alert) -> Outgoing:
    return Outgoing(topic, alert.product_id.encode(), msgspec.json.encode(alert))


def read_alerts(records: Iterable[Record]) -> list[Alert]:
    """Records that are no alerts are left out."""
    alerts = []
    for record in records:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            alerts.append(_ALERT.decode(record.value or b""))
    return alerts
