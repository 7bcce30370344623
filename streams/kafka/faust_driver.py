"""Faust's Kafka consumer, changed where its defaults would lose records or stop in an outage.

What this relies on, in faust-streaming 0.15.3 and aiokafka 0.14.0:

- Faust acknowledges a message that it skips during a rebalance, and may commit past it. So its
  acknowledgements are off, and only `commit_offsets` commits.
- Around a rebalance Faust drops fetched messages, and seeks to the committed offsets to get them
  again. aiokafka's seek does nothing where there is no commit, or a commit of 0.
- Faust stops the app when a commit fails, and never looks at the coordinator's fatal errors.
"""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition, errors
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from streams.kafka.connection import Connection

log = logging.getLogger(__name__)

MAX_POLL_RECORDS = 256


@dataclass
class Membership:
    """A stage's place in its consumer group, shared between it and Faust's consumer thread."""

    connection: Connection
    group: str
    start_offset: str
    session_seconds: int
    fetch_min_bytes: int = 1
    """More makes a trickle of records come in fewer fetches, each up to 100 ms later."""
    positions: dict[TP, int] = field(default_factory=dict)
    """For each partition, the offset before which all work is done."""
    polled_at: float = field(default_factory=time.monotonic)


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    membership: Membership

    async def on_start(self) -> None:
        session_ms = self.membership.session_seconds * 1000
        self._consumer = await self.membership.connection.start_consumer(
            group_id=self.membership.group,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=session_ms // 10,
            # Time enough for every member to finish its batches in progress.
            rebalance_timeout_ms=max(60_000, session_ms),
            # Faust doesn't poll in a rebalance, and aiokafka won't rejoin once this has passed, so
            # a long outage would lock the two. A hung worker is for /healthz to find.
            max_poll_interval_ms=2**31 - 1,
            max_poll_records=MAX_POLL_RECORDS,
            # One fetch is in flight at a time, so an idle partition's wait holds up a busy one.
            fetch_max_wait_ms=100,
            fetch_min_bytes=self.membership.fetch_min_bytes,
        )
        self.time_started = time.monotonic()

    async def _fetch_records(self, consumer: AIOKafkaConsumer, *args: Any, **kwargs: Any) -> Any:
        consumer._coordinator.check_errors()
        return await super()._fetch_records(consumer, *args, **kwargs)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        offsets: dict[TP, int] = await self.call_thread(
            self.membership.connection.retrying, self._seek_to_committed_or_start
        )
        self.membership.positions.update(offsets)
        return offsets

    async def _seek_to_committed_or_start(self) -> dict[TP, int]:
        consumer = self._ensure_consumer()
        partitions = list(consumer.assignment())
        beginnings = await consumer.beginning_offsets(partitions)
        offsets = {}
        for partition in partitions:
            offset = await consumer.committed(partition)
            if offset is None and self.membership.start_offset == "latest":
                # Committed at once, or a restart would skip to a still later end.
                offset = (await consumer.end_offsets([partition]))[partition]
                await self._commit({partition: offset})
            if offset is not None and offset < beginnings[partition]:
                log.error("records expired before they were read", extra=partition._asdict())
            offsets[TP(*partition)] = max(offset or 0, beginnings[partition])
            consumer.seek(partition, offsets[TP(*partition)])
        return offsets

    async def _commit(self, offsets: Mapping[TP, int]) -> bool:
        consumer = self._ensure_consumer()
        owned = {TopicPartition(*tp): at for tp, at in offsets.items() if tp in self.assignment()}
        try:
            await consumer.commit(owned)
        except errors.KafkaError as error:
            # Whoever owns the partitions next repeats the work, which changes no result.
            log.warning("commit failed", extra={"error": type(error).__name__})
            return False
        return True

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's own stall warnings count on its acknowledgements; /healthz replaces them."""


class Consumer(driver.Consumer):
    def __init__(self, *args: Any, membership: Membership, **kwargs: Any) -> None:
        self._membership = membership
        self._assignment_in_force: object = None
        self._assignment_sought: object = None
        super().__init__(*args, **kwargs)

    def _new_consumer_thread(self) -> _ConsumerThread:
        thread = _ConsumerThread(self, loop=self.loop, beacon=self.beacon)
        thread.membership = self._membership
        return thread

    async def commit_offsets(self, offsets: Mapping[TP, int]) -> bool:
        return await self._commit(offsets)

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self._assignment_in_force = None
        self.stop_flow()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._assignment_in_force = object()
        if not assigned:
            self._assignment_sought = self._assignment_in_force  # Faust doesn't seek then.
        await super().on_partitions_assigned(assigned, generation_id)

    async def perform_seek(self) -> None:
        assignment = self._assignment_in_force
        await super().perform_seek()
        if assignment is self._assignment_in_force:
            self._assignment_sought = assignment

    def resume_flow(self) -> None:
        """Only after a seek for the assignment in force. Faust also resumes for a rebalance that
        has been overtaken, and could then deliver the messages after some that it dropped."""
        if self._assignment_in_force and self._assignment_sought is self._assignment_in_force:
            super().resume_flow()

    async def _wait_next_records(self, timeout: float) -> Any:  # noqa: ASYNC109
        self._membership.polled_at = time.monotonic()
        return await super()._wait_next_records(timeout)

    def on_buffer_full(self, tp: TP) -> None:
        """A full queue already holds up fetching. Pausing as well would idle for whole seconds."""


class Transport(driver.Transport):
    def __init__(self, *args: Any, membership: Membership, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._membership = membership

    def create_consumer(self, callback: Any, **kwargs: Any) -> Consumer:
        return Consumer(self, callback, membership=self._membership, loop=self.loop, **kwargs)
