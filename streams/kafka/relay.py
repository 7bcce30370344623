"""Shares a quiet topic among workers, and hands each record to one of them at least once."""

import logging
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from aiokafka import errors

from streams.kafka.connection import Connection, is_outage
from streams.kafka.reader import to_record
from streams.kafka.records import Record

log = logging.getLogger(__name__)

POLL_MS = 1000
_MOVED = (errors.CommitFailedError, errors.IllegalStateError, errors.RebalanceInProgressError)


class Relay(NamedTuple):
    connection: Connection
    topic: str
    group: str
    session_seconds: int

    async def run(self, handle: Callable[[list[Record]], Awaitable[bool]], batch: int) -> None:
        """Runs until cancelled. Records are committed if `handle` returns True, and else come
        again, perhaps to another worker."""
        async with self.connection.consumer(
            group_id=self.group,
            session_timeout_ms=self.session_seconds * 1000,
            heartbeat_interval_ms=self.session_seconds * 100,
        ) as consumer:
            consumer.subscribe([self.topic])
            while True:
                fetched = await consumer.getmany(timeout_ms=POLL_MS, max_records=batch)
                for place, records in fetched.items():
                    is_done = await handle(list(map(to_record, records)))
                    try:
                        if is_done:
                            await consumer.commit({place: records[-1].offset + 1})
                        else:
                            consumer.seek(place, records[0].offset)
                    except errors.KafkaError as error:
                        if not (isinstance(error, _MOVED) or is_outage(error)):
                            raise
                        log.warning("commit failed", extra={"error": type(error).__name__})
