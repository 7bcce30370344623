"""Shows what a worker would do with an existing topic, writing and committing nothing."""

import sys
from collections.abc import AsyncIterator, Collection

import click
from aiokafka import errors
from aiokafka.protocol.produce import ProduceRequest

from insightnet.errors import InsightNetError
from insightnet.events import InsightEvent
from streams.infer.encoding import to_record
from streams.infer.scorer import load_scorer
from streams.kafka.connection import Connection
from streams.kafka.reader import open_reader
from streams.kafka.records import Record
from streams.kafka.topics import partitions_of, prepare_topics
from streams.worker import WorkerConfig

PREVIEW_RECORDS = 20
_NO_SUCH_PARTITION = 2**31 - 1


async def preview(connection: Connection, config: WorkerConfig) -> bool:
    """Events go to stdout and findings to stderr. Returns whether all is well."""
    existing = await prepare_topics(connection, config.topics, config.used_topics, dry_run=True)
    denied = [what async for what in _denied_access(connection, config, existing)]
    for what in denied:
        click.echo(f"no access: may not {what}", err=True)
    if denied:
        return False
    click.echo("access: ok", err=True)
    async for feature, cause in _blocked_features(connection, config):
        click.echo(f"{feature} would wait: {cause}", err=True)
    if not config.worker.infers or config.topics.reviews_topic not in existing:
        return True
    return _show_outcomes(config, await _sample(connection, config))


def _show_outcomes(config: WorkerConfig, records: list[Record]) -> bool:
    outcomes = load_scorer(config.model, config.infer).score(records)
    events = [outcome for outcome in outcomes if isinstance(outcome, InsightEvent)]
    for record, outcome in zip(records, outcomes, strict=True):
        if isinstance(outcome, InsightEvent):
            line = to_record("", outcome, with_text=config.infer.event_text).value or b""
            sys.stdout.buffer.write(line + b"\n")
        else:
            place = f"partition {record.partition}, offset {record.offset}"
            click.echo(f"{place}: dead letter ({outcome.reason}): {outcome}", err=True)
    empty = sum(not event.text_chars for event in events)
    click.echo(
        f"{len(records)} records: {len(events)} events, {empty} of them with no text; "
        f"{len(records) - len(events)} dead letters",
        err=True,
    )
    if records and empty == len(events):
        click.echo("no record gave any text: name the fields with --map", err=True)
        return False
    return True


async def _sample(connection: Connection, config: WorkerConfig) -> list[Record]:
    """The oldest records, or with --start-offset latest the newest."""
    partitions = await partitions_of(connection, config.topics.reviews_topic)
    records: list[Record] = []
    async with open_reader(connection, partitions) as reader:
        ends = await reader.ends()
        if config.worker.start_offset == "latest":
            starts = await reader.positions()
            reader.seek({tp: max(starts[tp], end - PREVIEW_RECORDS) for tp, end in ends.items()})
        async for batch in reader.until(ends):
            records += batch
            if len(records) >= PREVIEW_RECORDS:
                break
    return records[:PREVIEW_RECORDS]


async def _denied_access(
    connection: Connection, config: WorkerConfig, existing: Collection[str]
) -> AsyncIterator[str]:
    for topic in config.read_topics:
        if topic in existing and not await _may_read(connection, topic):
            yield f"read the topic {topic}"
    for topic in config.written_topics:
        if topic in existing and not await _may_write(connection, topic):
            yield f"write the topic {topic}"
    for role in ["infer"] * config.worker.infers + ["count"] * config.worker.counts:
        if not await _may_join(connection, group := f"{config.topics.group}-{role}"):
            yield f"use the group {group}"


async def _blocked_features(
    connection: Connection, config: WorkerConfig
) -> AsyncIterator[tuple[str, str]]:
    """The worker runs without these, so they fail no dry run."""
    topics, infers, counts = config.topics, config.worker.infers, config.worker.counts
    has_webhook = counts and bool(config.count.alert_webhook or config.count.alert_webhook_file)
    for feature, is_used, topic, writes, role in (
        ("rollouts", True, topics.rollouts_topic, infers, None),
        ("corrections", infers, topics.corrections_topic, False, "correct"),
        ("alerts", counts and config.count.alerts, topics.alerts_topic, True, None),
        ("the webhook", has_webhook, topics.alerts_topic, False, "webhook"),
    ):
        try:
            exists = is_used and await prepare_topics(connection, topics, [topic], dry_run=True)
        except InsightNetError as error:
            yield feature, str(error)
            continue
        if exists and not await _may_read(connection, topic):
            yield feature, f"may not read the topic {topic}"
        if exists and writes and not await _may_write(connection, topic):
            yield feature, f"may not write the topic {topic}"
        if is_used and role and not await _may_join(connection, group := f"{topics.group}-{role}"):
            yield feature, f"may not use the group {group}"


async def _may_read(connection: Connection, topic: str) -> bool:
    try:
        async with open_reader(connection, [(topic, 0)]) as reader:
            await reader.poll(wait_ms=1000)
    except errors.TopicAuthorizationFailedError:
        return False
    return True


async def _may_write(connection: Connection, topic: str) -> bool:
    """Kafka checks permission first, so an empty write to no partition tells without writing."""
    request = ProduceRequest(
        transactional_id=None,
        required_acks=1,
        timeout=1000,
        topics=[(topic, [(_NO_SUCH_PARTITION, b"")])],
    )
    async with connection.producer() as producer:
        response = await producer.client.send(producer.client.get_random_node(), request)
    return bool(response.topics[0][1][0][1] != errors.TopicAuthorizationFailedError.errno)


async def _may_join(connection: Connection, group: str) -> bool:
    try:
        async with connection.admin() as admin:
            await admin.find_coordinator(group)
    except errors.GroupAuthorizationFailedError:
        return False
    except errors.GroupCoordinatorNotAvailableError:
        pass  # A new cluster has no coordinator yet, and says so only after checking permission.
    return True
