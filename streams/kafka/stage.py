"""One Faust agent in a consumer group of its own, which commits only what has been handled."""

import asyncio
import logging
import tempfile
from collections.abc import Awaitable, Callable
from typing import Any, cast

import faust
from faust.app import BootStrategy
from faust.types import TP, StreamT
from mode import CrashingSupervisor

from streams.kafka import faust_driver
from streams.kafka.batching import Batcher, BatchLimits, Handler
from streams.kafka.faust_driver import Membership
from streams.kafka.records import Record
from streams.monitoring import metrics

log = logging.getLogger(__name__)

TICK_SECONDS = 0.2
"""How often finished offsets are committed."""
STOP_SECONDS = 10

AssignmentListener = Callable[[set[int]], Awaitable[None]]
"""Is told the partitions now owned. No batch is in progress while it runs."""


class _ConsumerOnly(BootStrategy):
    # Faust's producer only logs a failed send, and its web server has no access control.
    enable_kafka_producer = False
    enable_web = False


class _App(faust.App):
    BootStrategy = _ConsumerOnly


class Stage:
    def __init__(
        self,
        role: str,
        topic: str,
        membership: Membership,
        handle: Handler,
        limits: BatchLimits,
        on_assignment: AssignmentListener | None = None,
    ) -> None:
        self._role = role
        self._membership = membership
        self._on_assignment = on_assignment
        self._batcher = Batcher(handle, self._mark_done, limits)
        metrics.BATCH_LIMIT.labels(role).set(limits.records)
        self._uncommitted: dict[TP, int] = {}
        self._committing = asyncio.Lock()
        self._accepting = True
        # Faust insists on a folder, and keeps nothing there without tables.
        self._scratch = tempfile.TemporaryDirectory(prefix="insightnet-faust-")
        self._app = app = _App(
            membership.group,
            datadir=self._scratch.name,
            topic_allow_declare=False,
            topic_disable_leader=True,
            stream_buffer_maxsize=faust_driver.MAX_POLL_RECORDS,
            stream_recovery_delay=0,
            stream_wait_empty=False,
            # These two bound only Faust's own waits, which have to outlast any outage.
            broker_request_timeout=2**30,
            broker_session_timeout=2**30,
        )
        app.transport = faust_driver.Transport(app.conf.broker, app, membership=membership)
        # Raw bytes: Faust drops a message that it can't decode.
        source = app.topic(
            topic, key_serializer="raw", value_serializer="raw", acks=False, allow_empty=True
        )
        app.agent(source, name=role, supervisor_strategy=CrashingSupervisor)(self._agent)
        app.on_partitions_revoked.connect(self._on_revoked)  # type: ignore[arg-type]
        app.on_partitions_assigned.connect(self._on_assigned)  # type: ignore[arg-type]

    async def _agent(self, stream: StreamT[bytes]) -> None:
        async for event in stream.events():
            if self._accepting:
                await self._batcher.put(_to_record(event.message))

    async def run(self) -> None:
        """Runs until cancelled. Raises if a handler or Faust fails: a restart in this process
        could skip records, while a new one starts from the last commit."""
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._batcher.run())
                tasks.create_task(self._app.start())
                while not self._app.crashed:
                    await asyncio.sleep(TICK_SECONDS)
                    await self._commit()
                    self._report_lag()
                raise self._app.crash_reason or RuntimeError("Faust stopped")
        finally:
            self._accepting = False
            # After a failure, Faust may be waiting in a rebalance for a batch that never ends.
            await asyncio.wait([asyncio.create_task(self._app.stop())], timeout=STOP_SECONDS)
            self._scratch.cleanup()

    async def drain(self) -> None:
        """Takes no more records, and finishes and commits those that it has."""
        self._accepting = False
        await self._finish_batches()

    @property
    def is_ready(self) -> bool:
        has_joined = self._app.tables.actives_ready and not self._app.rebalancing
        return self._accepting and has_joined

    @property
    def moved_at(self) -> float:
        """When the processing loop last finished a batch or, with none in hand, polled for one."""
        polled_at = self._membership.polled_at if self._batcher.is_idle else 0
        return max(self._batcher.moved_at, polled_at)

    def position(self, topic: str, partition: int) -> int:
        return self._membership.positions.get(TP(topic, partition), 0)

    def _mark_done(self, batch: list[Record]) -> None:
        done = {TP(record.topic, record.partition): record.offset + 1 for record in batch}
        self._uncommitted |= done
        self._membership.positions |= done
        metrics.BATCH_SIZE.labels(self._role).observe(len(batch))

    async def _finish_batches(self) -> None:
        await self._batcher.drain()
        await self._commit()

    async def _commit(self) -> None:
        async with self._committing:
            offsets, self._uncommitted = self._uncommitted, {}
            consumer = cast(faust_driver.Consumer, self._app.consumer)
            if offsets and not await consumer.commit_offsets(offsets):
                self._uncommitted = offsets | self._uncommitted

    async def _on_revoked(self, app: faust.App, revoked: set[TP], **signal: Any) -> None:
        await self._finish_batches()
        self._uncommitted.clear()
        self._membership.positions.clear()
        for tp in revoked:
            metrics.LAG.remove(self._role, str(tp.partition))
        if self._on_assignment:
            await self._on_assignment(set())

    async def _on_assigned(self, app: faust.App, assigned: set[TP], **signal: Any) -> None:
        partitions = {tp.partition for tp in assigned}
        log.info("assigned", extra={"role": self._role, "partitions": sorted(partitions)})
        if self._on_assignment:
            await self._on_assignment(partitions)

    def _report_lag(self) -> None:
        consumer = self._app.consumer
        for tp in consumer.assignment() if self.is_ready else ():
            if (end := consumer.highwater(tp)) is not None:
                lag = max(0, end - self.position(*tp))
                metrics.LAG.labels(self._role, str(tp.partition)).set(lag)


def _to_record(message: Any) -> Record:
    return Record(
        message.topic,
        message.partition,
        message.offset,
        round((message.timestamp or 0) * 1000),
        message.key,
        message.value,
        message.headers or (),
    )
