"""Micro-batches records by size and time, and reports them done in their order of arrival."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from streams.kafka.records import Record

Handler = Callable[[list[Record]], Awaitable[None]]
"""Must return only when all that comes of the records is safe in Kafka, and else raise."""

MAX_OVERTAKING = 8
"""For each handler, how many batches may be under way or waiting for an earlier one."""


@dataclass(frozen=True)
class BatchLimits:
    records: int
    wait_seconds: float
    concurrent: int
    bytes: int = 2**18
    """A batch closes once it is past this size, so long texts make neither it nor memory grow."""


class Batcher:
    """A batch closes when it is full, or when it has waited and a handler is free to take it."""

    def __init__(
        self, handle: Handler, on_done: Callable[[list[Record]], None], limits: BatchLimits
    ) -> None:
        self._handle = handle
        self._on_done = on_done
        self._limits = limits
        self._open: list[Record] = []
        self._open_bytes = 0
        self._started = asyncio.Event()
        self._full = asyncio.Event()
        self._taken = asyncio.Event()
        self._unfinished = 0
        self._idle = asyncio.Event()
        self._idle.set()
        self.moved_at = 0.0
        """When a batch was last done, or a record ended an idle spell."""

    @property
    def is_idle(self) -> bool:
        return self._idle.is_set()

    async def put(self, record: Record) -> None:
        """Takes the record at once, and then waits while the open batch is full."""
        self._open.append(record)
        self._open_bytes += len(record.value or b"")
        self._unfinished += 1
        if self.is_idle:
            self.moved_at = time.monotonic()
        self._idle.clear()
        self._started.set()
        if len(self._open) >= self._limits.records or self._open_bytes >= self._limits.bytes:
            self._taken.clear()
            self._full.set()
            await self._taken.wait()

    async def drain(self) -> None:
        await self._idle.wait()

    async def run(self) -> None:
        """Runs until cancelled. If a handler raises, so does this, and no later batch is done."""
        free = asyncio.Semaphore(self._limits.concurrent)
        unconfirmed = asyncio.Semaphore(self._limits.concurrent * MAX_OVERTAKING)
        previous = None
        async with asyncio.TaskGroup() as tasks:
            while True:
                await self._started.wait()
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._limits.wait_seconds):
                        await self._full.wait()
                await unconfirmed.acquire()
                await free.acquire()
                previous = tasks.create_task(self._finish(self._take(), previous, free))
                previous.add_done_callback(lambda _: unconfirmed.release())

    def _take(self) -> list[Record]:
        batch, self._open, self._open_bytes = self._open, [], 0
        self._started.clear()
        self._full.clear()
        self._taken.set()
        return batch

    async def _finish(
        self, batch: list[Record], previous: asyncio.Task[None] | None, free: asyncio.Semaphore
    ) -> None:
        await self._handle(batch)
        free.release()  # A short batch doesn't idle its handler until a long one before it is done.
        if previous:
            await previous
        self._on_done(batch)
        self._unfinished -= len(batch)
        self.moved_at = time.monotonic()
        if not self._unfinished:
            self._idle.set()
