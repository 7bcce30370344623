"""Creates the topics that are missing, and checks the ones that exist."""

import asyncio
import logging
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from insightnet.errors import InsightNetError
from streams.kafka.connection import MAX_MESSAGE_BYTES, Connection
from streams.settings import TopicSettings

log = logging.getLogger(__name__)

DEFAULT_PARTITIONS = 6
DEFAULT_REPLICATION = 3
_DAY_MS = 86_400_000


@dataclass(frozen=True)
class Layout:
    partitions: int
    replication: int


async def prepare_topics(
    connection: Connection, topics: TopicSettings, needed: Collection[str], *, dry_run: bool = False
) -> dict[str, Layout]:
    """Returns the layout of each needed topic that exists, which all do unless it is a dry run.

    A mismatch that would make counts wrong or lose records is an error; others are warnings.
    """

    async def attempt() -> dict[str, Layout]:
        async with connection.admin() as admin:
            existing = await _layouts(admin)
            missing = [name for name in needed if name not in existing]
            await _check(admin, topics, {n: existing[n] for n in needed if n in existing})
            if missing:
                await _create(admin, topics, missing, existing, dry_run)
            names = [name for name in needed if name in existing] if dry_run else list(needed)
            return await _await_leaders(admin, names)

    return await connection.retrying(attempt)


async def partitions_of(connection: Connection, *names: str) -> list[tuple[str, int]]:
    """The partitions of topics that must exist. Asking doesn't create them."""
    async with connection.admin() as admin:
        existing = await _layouts(admin)
    for name in names:
        if name not in existing:
            raise InsightNetError(f"there is no topic {name}, or this user may not see it")
    return [(name, number) for name in names for number in range(existing[name].partitions)]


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
    }


def _by_product(topics: TopicSettings) -> tuple[str, ...]:
    """The topics in which a product has the same partition number."""
    return topics.insights_topic, topics.counts_topic, topics.changelog_topic


async def _layouts(admin: AIOKafkaAdminClient, names: list[str] | None = None) -> dict[str, Layout]:
    return {
        topic["topic"]: Layout(len(parts), max(len(part["replicas"]) for part in parts))
        for topic in await admin.describe_topics(names)
        if (parts := topic["partitions"])
    }


async def _await_leaders(admin: AIOKafkaAdminClient, names: list[str]) -> dict[str, Layout]:
    for _ in range(50):
        layouts = await _layouts(admin, names) if names else {}
        if len(layouts) == len(names):
            return layouts
        await asyncio.sleep(0.1)
    raise errors.LeaderNotAvailableError


async def _create(
    admin: AIOKafkaAdminClient,
    topics: TopicSettings,
    missing: list[str],
    existing: Mapping[str, Layout],
    dry_run: bool,
) -> None:
    siblings = [existing[name].partitions for name in _by_product(topics) if name in existing]
    partitions = topics.partitions or next(iter(siblings), DEFAULT_PARTITIONS)
    cluster = await admin.describe_cluster()
    brokers = [broker["node_id"] for broker in cluster["brokers"]]
    if cluster["controller_id"] not in brokers:
        return  # librdkafka's broker has no controller, and makes a topic when asked about it.
    replication = topics.replication or min(DEFAULT_REPLICATION, len(brokers))
    durable = {"min.insync.replicas": "2"} if replication >= 3 else {}
    configs = wanted_configs(topics)
    requests = [
        NewTopic(name, partitions, replication, topic_configs=configs[name] | durable)
        for name in missing
    ]
    response = await admin.create_topics(requests, validate_only=dry_run)
    for name, code, message in response.topic_errors:
        if code and code != errors.TopicAlreadyExistsError.errno:
            reason = message or errors.for_code(code).__name__
            raise InsightNetError(f"the topic {name} is missing and can't be created: {reason}")
        if not code:
            log.info("would create topic" if dry_run else "created topic", extra={"topic": name})


async def _check(
    admin: AIOKafkaAdminClient, topics: TopicSettings, existing: Mapping[str, Layout]
) -> None:
    configs = await _configs(admin, existing)
    for name, layout in existing.items():
        for difference in _differences(topics, name, layout, configs.get(name, {})):
            log.warning("topic differs from the settings", extra={"topic": name, **difference})
    if faults := list(_faults(topics, existing, configs)):
        raise InsightNetError("; ".join(faults))


async def _configs(admin: AIOKafkaAdminClient, names: Collection[str]) -> dict[str, dict[str, str]]:
    try:
        responses = await admin.describe_configs(
            [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
        )
    except errors.IncompatibleBrokerVersion:
        return {}
    configs = {}
    for code, _, _, name, entries in (entry for r in responses for entry in r.resources):
        if code:
            log.warning("may not read the topic's configuration to check it", extra={"topic": name})
        else:
            configs[name] = {entry[0]: entry[1] for entry in entries}
    return configs


def _faults(
    topics: TopicSettings, existing: Mapping[str, Layout], configs: Mapping[str, Mapping[str, str]]
) -> Iterator[str]:
    counts = {name: existing[name].partitions for name in _by_product(topics) if name in existing}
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


def _differences(
    topics: TopicSettings, name: str, layout: Layout, config: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    wanted_retention = wanted_configs(topics)[name].get("retention.ms")
    for what, wanted, found in (
        ("partitions", topics.partitions, layout.partitions),
        ("replication", topics.replication, layout.replication),
        ("retention.ms", wanted_retention, config.get("retention.ms")),
    ):
        if wanted and found and wanted != found:
            yield {"setting": what, "wanted": wanted, "found": found}
