"""Counts what delivered events hold, under labels of which there are few."""

from collections.abc import Sequence

from insightnet.events import InsightEvent
from streams.monitoring import metrics

_LANGUAGES = (
    "ar bg bn ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv ms nl no pl pt ro ru "
    "sk sl sr sv sw ta th tl tr uk ur vi zh"
)
LABELLED_LANGUAGES = frozenset(_LANGUAGES.split())
"""A review may name any language, so the rest share the label `other`."""


def count_delivered(events: Sequence[InsightEvent]) -> None:
    metrics.REVIEWS.inc(len(events))
    metrics.COMPLAINTS.inc(sum(event.complaint for event in events))
    metrics.SUGGESTIONS.inc(sum(len(event.suggestions) for event in events))
    metrics.observe_end_to_end("infer", events)
    for event in events:
        metrics.OUTCOMES.labels(_outcome(event)).inc()
        if (language := event.detected_language) or event.unsupported_language:
            label = language if language in LABELLED_LANGUAGES else "other"
            metrics.LANGUAGES.labels(label, "false" if event.unsupported_language else "true").inc()
        for insight in event.insights:
            metrics.INSIGHTS.labels(insight.status, insight.polarity).inc()
            if insight.status != "new":
                metrics.CONFIDENCE.observe(insight.confidence)


def _outcome(event: InsightEvent) -> str:
    if event.deleted:
        return "deleted"
    if event.unsupported_language:
        return "unsupported"
    if any(insight.status != "new" for insight in event.insights):
        return "covered"
    return "uncovered" if event.segments else "empty"
