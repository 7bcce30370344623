"""Reads and writes the rollouts topic, of which only partition 0 is used."""

import logging
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing

import msgspec

from insightnet.errors import InsightNetError
from insightnet.events import digest
from streams.kafka.connection import Connection
from streams.kafka.features import REFUSALS
from streams.kafka.reader import open_reader
from streams.kafka.records import Outgoing, Record
from streams.kafka.topics import partitions_of
from streams.rollouts.history import History, Report, Rollout

log = logging.getLogger(__name__)

_ENTRY: msgspec.json.Decoder[Rollout | Report] = msgspec.json.Decoder(Rollout | Report)


async def read_history(connection: Connection, topic: str) -> History:
    """Raises if the topic is missing or may not be read."""
    async with aclosing(follow_history(connection, topic)) as histories:
        return await anext(histories)


async def history_if_readable(connection: Connection, topic: str) -> History:
    """Empty if the topic is missing or may not be read."""
    try:
        return await read_history(connection, topic)
    except REFUSALS:
        return History()


async def follow_history(connection: Connection, topic: str) -> AsyncGenerator[History, None]:
    """Yields all that has happened so far, and again whenever more has."""
    history = History()
    async with open_reader(connection, (await partitions_of(connection, topic))[:1]) as reader:
        async for records in reader.until(await reader.ends()):
            history = history.after(_entries(records))
        yield history
        while True:
            if records := await reader.poll(wait_ms=5000):
                yield (history := history.after(_entries(records)))


def entry_record(topic: str, entry: Rollout | Report) -> Outgoing:
    """Compaction keeps every rollout, and each host's last report on each."""
    key = digest(entry if isinstance(entry, Rollout) else [entry.generation, entry.host])
    return Outgoing(topic, key.encode(), msgspec.json.encode(entry), partition=0)


def _entries(records: list[Record]) -> Iterator[Rollout | Report]:
    for record in records:
        try:
            yield _ENTRY.decode(record.value or b"")
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, InsightNetError):
            place = {"topic": record.topic, "offset": record.offset}
            log.warning("skipped a record that is no rollout", extra=place)
