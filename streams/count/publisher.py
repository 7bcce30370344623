"""Publishes a ledger's due windows, each at most once a second."""

import asyncio
import time
from collections.abc import Sequence
from itertools import islice

from streams.count.ledger import Ledger
from streams.kafka.records import Outgoing
from streams.kafka.sender import Sender
from streams.monitoring import metrics

MIN_INTERVAL_SECONDS = 1.0
IDLE_SECONDS = 0.25
CHUNK_WINDOWS = 200
MAX_HURRIED = 20_000


class Publisher:
    def __init__(self, ledger: Ledger, sender: Sender, topic: str, partition: int) -> None:
        self._ledger = ledger
        self._sender = sender
        self._topic = topic
        self._partition = partition
        self._hurried: set[bytes] = set()
        self._sent_at: dict[bytes, float] = {}

    def hurry(self, windows: set[bytes]) -> None:
        """Puts live changes ahead of the backlog that a recovery leaves."""
        self._hurried.update(islice(windows, MAX_HURRIED - len(self._hurried)))

    async def flush(self) -> None:
        """Waits, beside `run`, until no window is due."""
        while self._ledger.due_windows(b"", 1):  # noqa: ASYNC110 (the ledger has no signal)
            await asyncio.sleep(IDLE_SECONDS / 5)

    async def run(self) -> None:
        """Sweeps the due windows in key order, again and again, until cancelled."""
        start = b""
        while True:
            swept = self._ledger.due_windows(start, CHUNK_WINDOWS)
            hurried = [self._hurried.pop() for _ in range(min(len(self._hurried), CHUNK_WINDOWS))]
            await self._publish(list({*swept, *hurried}))
            is_sweeping = len(swept) == CHUNK_WINDOWS
            start = swept[-1] + b"\0" if is_sweeping else b""
            await asyncio.sleep(0 if is_sweeping else IDLE_SECONDS)

    async def _publish(self, windows: Sequence[bytes]) -> None:
        long_ago = time.monotonic() - MIN_INTERVAL_SECONDS
        self._sent_at = {key: at for key, at in self._sent_at.items() if at > long_ago}
        outdated = self._ledger.settle([key for key in windows if key not in self._sent_at])
        written = await self._sender.send(
            [
                Outgoing(self._topic, *window, partition=self._partition)
                for window in outdated.items()
            ]
        )
        self._sent_at |= dict.fromkeys(outdated, time.monotonic())
        self._ledger.note_published(
            (key, value, place.offset)
            for (key, value), place in zip(outdated.items(), written, strict=True)
        )
        metrics.WINDOWS_PUBLISHED.inc(len(outdated))
