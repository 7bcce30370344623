"""Creates the topics that are missing, and checks the ones that exist."""

import asyncio
import logging
from collections.abc import Collection, Mapping

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from insightnet.errors import InsightNetError
from streams.kafka.connection import Connection
from streams.kafka.topic_rules import Layout, by_product, differences, raise_faults, wanted_configs
from streams.settings import TopicSettings

log = logging.getLogger(__name__)

DEFAULT_PARTITIONS = 6
DEFAULT_REPLICATION = 3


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
            layouts = await _await_leaders(admin, names)
            # Another worker may have been first, with other settings.
            raise_faults(topics, layouts, {})
            return layouts

    return await connection.retrying(attempt)


async def partitions_of(connection: Connection, *names: str) -> list[tuple[str, int]]:
    """The partitions of topics that must exist. Asking doesn't create them."""

    async def attempt() -> dict[str, Layout]:
        async with connection.admin() as admin:
            return await _layouts(admin)

    existing = await connection.retrying(attempt)
    for name in names:
        if name not in existing:
            raise InsightNetError(f"there is no topic {name}, or this user may not see it")
    return [(name, number) for name in names for number in range(existing[name].partitions)]


async def _layouts(admin: AIOKafkaAdminClient, names: list[str] | None = None) -> dict[str, Layout]:
    described = await admin.describe_topics(names)
    for topic in described:
        if topic["error_code"] == errors.TopicAuthorizationFailedError.errno:
            raise _hidden(topic["topic"])
    return {
        topic["topic"]: Layout(len(parts), max(len(part["replicas"]) for part in parts))
        for topic in described
        if (parts := topic["partitions"])
    }


def _hidden(name: str) -> InsightNetError:
    return InsightNetError(f"this user may not see the topic {name}")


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
    siblings = [existing[name].partitions for name in by_product(topics) if name in existing]
    partitions = topics.partitions or next(iter(siblings), DEFAULT_PARTITIONS)
    cluster = await admin.describe_cluster()
    brokers = [broker["node_id"] for broker in cluster["brokers"]]
    if cluster["controller_id"] not in brokers:
        return  # librdkafka's broker has no controller, and makes a topic when asked about it.
    replication = topics.replication or min(DEFAULT_REPLICATION, len(brokers))
    durable = {"min.insync.replicas": "2"} if replication >= 3 else {}
    configs = wanted_configs(topics)
    sizes = dict.fromkeys(missing, partitions) | {topics.rollouts_topic: 1}
    requests = [
        NewTopic(name, sizes[name], replication, topic_configs=configs[name] | durable)
        for name in missing
    ]
    response = await admin.create_topics(requests, validate_only=dry_run)
    for name, code, message in response.topic_errors:
        if code and code != errors.TopicAlreadyExistsError.errno:
            reason = message or errors.for_code(code).__name__
            raise InsightNetError(f"the topic {name} is missing and can't be created: {reason}")
        if code and dry_run:
            raise _hidden(name)
        if not code:
            log.info("would create topic" if dry_run else "created topic", extra={"topic": name})


async def _check(
    admin: AIOKafkaAdminClient, topics: TopicSettings, existing: Mapping[str, Layout]
) -> None:
    configs = await _configs(admin, existing)
    for name, layout in existing.items():
        for difference in differences(topics, name, layout, configs.get(name, {})):
            log.warning("topic differs from the settings", extra={"topic": name, **difference})
    raise_faults(topics, existing, configs)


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
