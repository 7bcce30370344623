"""The catalogue of Prometheus metrics. No label holds a product, a topic name or any user text."""

import time
from collections.abc import Iterable

from prometheus_client import Counter, Gauge, Histogram, Info

from insightnet.events import InsightEvent

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1, 2.5, 5, 15, 60, 300, 3600)

REVIEWS = Counter("insightnet_reviews", "Reviews whose event has been delivered.")
INSIGHTS = Counter("insightnet_insights", "Insights in delivered events.", ["status", "polarity"])
DEAD_LETTERS = Counter("insightnet_dead_letters", "Records sent to dead letters.", ["reason"])
COUNTED = Counter(
    "insightnet_counted_events",
    "Events that reached the counter: applied, or ignored as a duplicate or an older version.",
    ["outcome"],
)
WINDOWS_PUBLISHED = Counter("insightnet_windows_published", "Values written to the counts topic.")
LAG = Gauge("insightnet_consumer_lag", "Records not yet handled.", ["role", "partition"])
RECOVERING = Gauge("insightnet_recovering_partitions", "Partitions whose state is catching up.")
BATCH_SIZE = Histogram(
    "insightnet_batch_size",
    "Records in a micro-batch.",
    ["role"],
    buckets=[2**power for power in range(11)],
)
STAGE_SECONDS = Histogram(
    "insightnet_stage_seconds", "Time that a batch spends in a stage.", ["stage"], buckets=_SECONDS
)
END_TO_END_SECONDS = Histogram(
    "insightnet_end_to_end_seconds",
    "Time from a review's timestamp until its event is delivered (infer) or counted (count).",
    ["role"],
    buckets=_SECONDS,
)
MODEL = Info("insightnet_model", "The model in use, and where it runs.")
TARGET_RATE = Gauge(
    "insightnet_target_reviews_per_second",
    "What this worker should reach at full load.",
    ["device"],
)
TARGET_LATENCY = Gauge(
    "insightnet_target_latency_seconds",
    "The aim for the time from publishing to the event, at half of full load.",
    ["device", "percentile"],
)
PAPER_RATE = Gauge(
    "insightnet_paper_reviews_per_second", "What the InsightNet paper reports.", ["device"]
)


def observe_stage(stage: str, seconds: float) -> None:
    STAGE_SECONDS.labels(stage).observe(seconds)


def observe_end_to_end(role: str, events: Iterable[InsightEvent]) -> None:
    histogram, now = END_TO_END_SECONDS.labels(role), time.time()
    for event in events:
        if event.source:
            histogram.observe(max(0, now - event.source.timestamp.timestamp()))
