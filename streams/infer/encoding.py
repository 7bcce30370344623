"""Writes an insight event as a Kafka record that is sure to fit the broker's message limit."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from insightnet.events import NO_TEXT, InsightEvent, without_quotes
from streams.kafka.connection import MAX_MESSAGE_BYTES
from streams.kafka.records import Outgoing

MAX_EVENT_BYTES = MAX_MESSAGE_BYTES - 10_000
"""The rest is for the key, the headers and Kafka's framing."""
FIXED_HEADERS = {
    "ce_specversion": "1.0",
    "ce_source": "/insightnet",
    "ce_type": "insightnet.insight.v1",
    "content-type": "application/json",
}
_FEW_SPANS = 3


def to_record(topic: str, event: InsightEvent, *, with_text: bool) -> Outgoing:
    """Keyed by product, with CloudEvents binary-mode headers."""
    if not with_text:
        event = _without_text(event)
    value = msgspec.json.encode(event)
    for shrink in _SHRINKING:
        if len(value) > MAX_EVENT_BYTES:
            event = replace(shrink(event), truncated=True)
            value = msgspec.json.encode(event)
    headers = {**FIXED_HEADERS, "ce_id": event.event_id}
    if event.source:
        headers["ce_time"] = msgspec.to_builtins(event.source.timestamp)
    encoded = [(name, text.encode()) for name, text in headers.items()]
    return Outgoing(topic, event.product_id.encode(), value, encoded)


def _without_text(event: InsightEvent) -> InsightEvent:
    return replace(
        event,
        **NO_TEXT,
        insights=without_quotes(event.insights),
        suggestions=[replace(suggestion, text=None) for suggestion in event.suggestions],
    )


def _keep_spans(event: InsightEvent, count: int) -> InsightEvent:
    insights = [replace(i, verbatims=i.verbatims[:count]) for i in event.insights]
    return replace(event, insights=insights, suggestions=event.suggestions[:count])


# After the last step only the review is left, at half of the limit at most, and its topics.
_SHRINKING: tuple[Callable[[InsightEvent], InsightEvent], ...] = (
    lambda event: replace(event, segments=[]),
    lambda event: _keep_spans(event, _FEW_SPANS),
    lambda event: _keep_spans(event, 0),
)
