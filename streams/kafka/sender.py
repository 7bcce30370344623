"""Sends records, and returns only when the broker has every one."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from aiokafka import AIOKafkaProducer
from aiokafka.structs import RecordMetadata

from streams.kafka.connection import Connection, is_outage
from streams.kafka.records import Outgoing


class Sender:
    """A retry may write a record twice or out of order. Nothing that we write minds either."""

    def __init__(self, connection: Connection, producer: AIOKafkaProducer) -> None:
        self._connection = connection
        self._producer = producer

    async def send(self, records: Sequence[Outgoing]) -> list[RecordMetadata]:
        """Returns where each record was written. Raises if Kafka refuses one."""
        results: dict[int, RecordMetadata] = {}
        while unsent := [index for index in range(len(records)) if index not in results]:
            deliveries = [
                await self._connection.retrying(partial(self._enqueue, records[index]))
                for index in unsent
            ]
            outcomes = await asyncio.gather(*deliveries, return_exceptions=True)
            outage = None
            for index, outcome in zip(unsent, outcomes, strict=True):
                if not isinstance(outcome, BaseException):
                    results[index] = outcome
                elif is_outage(outcome):
                    outage = outcome
                else:
                    raise outcome
            if outage:
                await self._connection.wait_after(outage)
        return [results[index] for index in range(len(records))]

    async def _enqueue(self, record: Outgoing) -> asyncio.Future[RecordMetadata]:
        topic, key, value, headers, partition = record
        delivery: asyncio.Future[RecordMetadata] = await self._producer.send(
            topic, value, key, partition, headers=list(headers)
        )
        return delivery


@asynccontextmanager
async def open_sender(connection: Connection) -> AsyncIterator[Sender]:
    async with connection.producer() as producer:
        yield Sender(connection, producer)
