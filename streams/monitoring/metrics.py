"""The catalogue of Prometheus metrics. No label holds a product, a topic name or any user text."""

import time
from collections.abc import Iterable
from itertools import product
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram, Info

from insightnet.events import InsightEvent, Status
from insightnet.taxonomy import POLARITIES

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1, 2.5, 5, 15, 60, 300, 3600)

REVIEWS = Counter("insightnet_reviews", "Reviews whose event has been delivered.")
INSIGHTS = Counter("insightnet_insights", "Insights in delivered events.", ["status", "polarity"])
OUTCOMES = Counter(
    "insightnet_review_outcomes",
    "Delivered events, by whether a topic of the taxonomy was found (covered, uncovered), or by "
    "why nothing was read (unsupported, empty, deleted).",
    ["outcome"],
)
LANGUAGES = Counter(
    "insightnet_review_languages",
    "Reviews with text, by language and by whether the model serves it.",
    ["language", "supported"],
)
CONFIDENCE = Histogram(
    "insightnet_insight_confidence",
    "The confidence of insights on the taxonomy's topics.",
    buckets=(0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1),
)
COMPLAINTS = Counter("insightnet_complaints", "Delivered events that hold a complaint.")
SUGGESTIONS = Counter("insightnet_suggestions", "Suggestions in delivered events.")
CORRECTIONS = Counter("insightnet_corrections", "Corrections forwarded to the insights topic.")
ALERTS = Counter("insightnet_alerts", "Alerts written to the alerts topic.")
WEBHOOK_POSTS = Counter(
    "insightnet_webhook_posts",
    "Attempts to post an alert: delivered, failed and to be repeated, or dropped.",
    ["outcome"],
)
BLOCKED = Gauge(
    "insightnet_feature_blocked",
    "1 while a feature waits for a topic or a permission that Kafka refuses.",
    ["feature"],
)
DEAD_LETTERS = Counter("insightnet_dead_letters", "Records sent to dead letters.", ["reason"])
COUNTED = Counter(
    "insightnet_counted_events",
    "Events that reached the counter: applied, or ignored as a duplicate or an older version.",
    ["outcome"],
)
WINDOWS_PUBLISHED = Counter("insightnet_windows_published", "Values written to the counts topic.")
OUTAGES = Counter(
    "insightnet_outage_waits", "Times that Kafka or the schema registry was found to be away."
)
LAG = Gauge("insightnet_consumer_lag", "Records not yet handled.", ["role", "partition"])
RECOVERING = Gauge("insightnet_recovering_partitions", "Partitions whose state is catching up.")
BATCH_SIZE = Histogram(
    "insightnet_batch_size",
    "Records in a micro-batch.",
    ["role"],
    buckets=[2**power for power in range(11)],
)
BATCH_LIMIT = Gauge("insightnet_batch_limit", "The most records in a micro-batch.", ["role"])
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
ROLLOUT_FAILURES = Counter(
    "insightnet_rollout_failures", "Attempts to load a rolled-out bundle that failed."
)
ROLLOUT_PENDING = Gauge(
    "insightnet_rollout_pending", "1 while the model in use is not the one that is rolled out."
)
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

# A series that starts at 1 would show no increase.
for _outcome in ("covered", "uncovered", "unsupported", "empty", "deleted"):
    OUTCOMES.labels(_outcome)
for _outcome in ("delivered", "failed", "dropped"):
    WEBHOOK_POSTS.labels(_outcome)
for _status, _polarity in product(get_args(Status), POLARITIES):
    INSIGHTS.labels(_status, _polarity)


def observe_stage(stage: str, seconds: float) -> None:
    STAGE_SECONDS.labels(stage).observe(seconds)


def observe_end_to_end(role: str, events: Iterable[InsightEvent]) -> None:
    histogram, now = END_TO_END_SECONDS.labels(role), time.time()
    for event in events:
        if event.source:
            histogram.observe(max(0, now - event.source.timestamp.timestamp()))
