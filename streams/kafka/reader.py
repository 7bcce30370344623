"""Reads whole topics or chosen partitions, outside any group's rebalancing."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from streams.kafka.connection import Connection
from streams.kafka.records import Record

POLL_MS = 200
MAX_RECORDS = 500

Offsets = Mapping[TopicPartition, int]


class Reader:
    """Starts at the beginning of each partition, or where its group has committed."""

    def __init__(
        self, connection: Connection, consumer: AIOKafkaConsumer, partitions: list[TopicPartition]
    ) -> None:
        self.partitions = partitions
        self._connection = connection
        self._consumer = consumer
        consumer.assign(partitions)

    async def ends(self) -> Offsets:
        ask = partial(self._consumer.end_offsets, self.partitions)
        return dict(await self._connection.retrying(ask))

    async def positions(self) -> Offsets:
        return {tp: await self._consumer.position(tp) for tp in self.partitions}

    def seek(self, offsets: Offsets) -> None:
        for partition, offset in offsets.items():
            self._consumer.seek(partition, offset)

    async def poll(self, *partitions: TopicPartition, wait_ms: int = POLL_MS) -> list[Record]:
        """The next records of `partitions`, or of all; none if `wait_ms` passes first."""
        fetched = await self._consumer.getmany(
            *partitions, timeout_ms=wait_ms, max_records=MAX_RECORDS
        )
        return [to_record(record) for records in fetched.values() for record in records]

    async def until(self, ends: Offsets) -> AsyncIterator[list[Record]]:
        """Yields records until each partition has reached its end, and perhaps a few beyond it."""
        while behind := [tp for tp, at in (await self.positions()).items() if at < ends.get(tp, 0)]:
            yield await self.poll(*behind)

    async def commit(self) -> None:
        await self._connection.retrying(self._consumer.commit)


def to_record(r: ConsumerRecord) -> Record:
    return Record(r.topic, r.partition, r.offset, r.timestamp, r.key, r.value, r.headers)


@asynccontextmanager
async def open_reader(
    connection: Connection, partitions: Iterable[tuple[str, int]], **options: Any
) -> AsyncIterator[Reader]:
    async with connection.consumer(**options) as consumer:
        yield Reader(connection, consumer, [TopicPartition(*pair) for pair in partitions])
