"""How each topic must be set up, and how an existing one may differ."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from insightnet.errors import InsightNetError
from streams.kafka.connection import MAX_MESSAGE_BYTES
from streams.settings import TopicSettings

_DAY_MS = 86_400_000


@dataclass(frozen=True)
class Layout:
    partitions: int
    replication: int


def wanted_configs(topics: TopicSettings) -> dict[str, dict[str, str]]:
    def kept_for(days: int) -> dict[str, str]:
        return {"cleanup.policy": "delete", "retention.ms": str(max(-1, days * _DAY_MS))}

    # The active segment is never compacted, and recovery has to read all of it.
    compacted = {"cleanup.policy": "compact", "segment.bytes": str(64 * 2**20)}
    return {
        topics.reviews_topic: kept_for(topics.reviews_retention_days),
        topics.insights_topic: kept_for(topics.retention_days),
        topics.dead_letters_topic: kept_for(topics.retention_days),
        topics.counts_topic: compacted,
        topics.changelog_topic: compacted,
        topics.corrections_topic: compacted,
        topics.alerts_topic: kept_for(topics.retention_days),
        topics.rollouts_topic: compacted,
    }


def by_product(topics: TopicSettings) -> tuple[str, ...]:
    """The topics in which a product has the same partition number."""
    return topics.insights_topic, topics.counts_topic, topics.changelog_topic


def raise_faults(
    topics: TopicSettings, existing: Mapping[str, Layout], configs: Mapping[str, Mapping[str, str]]
) -> None:
    if faults := list(_faults(topics, existing, configs)):
        raise InsightNetError("; ".join(faults))


def _faults(
    topics: TopicSettings, existing: Mapping[str, Layout], configs: Mapping[str, Mapping[str, str]]
) -> Iterator[str]:
    counts = {name: existing[name].partitions for name in by_product(topics) if name in existing}
    if counts and topics.partitions:
        counts["--partitions"] = topics.partitions
    if len(set(counts.values())) > 1:
        listed = ", ".join(f"{name} has {count}" for name, count in counts.items())
        yield f"partitions must be equal, but {listed}"
    for name, config in configs.items():
        if name == topics.reviews_topic:
            continue
        policy = wanted_configs(topics)[name]["cleanup.policy"]
        if config["cleanup.policy"] != policy:
            yield f"{name} has cleanup.policy={config['cleanup.policy']} and needs {policy}"
        if int(limit := config["max.message.bytes"]) < MAX_MESSAGE_BYTES:
            yield f"{name} has max.message.bytes={limit} and needs {MAX_MESSAGE_BYTES} or more"


def differences(
    topics: TopicSettings, name: str, layout: Layout, config: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    wanted_retention = wanted_configs(topics)[name].get("retention.ms")
    for what, wanted, found in (
        ("partitions", name != topics.rollouts_topic and topics.partitions, layout.partitions),
        ("replication", topics.replication, layout.replication),
        ("retention.ms", wanted_retention, config.get("retention.ms")),
    ):
        if wanted and found and wanted != found:
            yield {"setting": what, "wanted": wanted, "found": found}
