"""Keeps an inferring worker on the rollout in force.

A bundle is loaded and tried in a thread, while the old one serves. The switch is one assignment:
a batch under way ends on the model that it began with, and no record waits.
"""

import asyncio
import logging
import socket
from contextlib import suppress
from datetime import UTC, datetime

from insightnet.errors import InsightNetError
from streams.infer.scorer import Scorer
from streams.kafka.features import FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS, REFUSALS
from streams.kafka.sender import Sender
from streams.monitoring import metrics
from streams.rollouts.history import History, Report, Rollout
from streams.rollouts.loading import Loader, Served, note_failure
from streams.rollouts.topic import entry_record

log = logging.getLogger(__name__)


class Switcher:
    def __init__(self, loader: Loader, served: Served, sender: Sender, topic: str) -> None:
        self._loader = loader
        self._sender = sender
        self._topic = topic
        self._history = History()
        self._changed = asyncio.Event()
        self._is_read = False
        self._is_announced = False
        self._serve(served)

    @property
    def scorer(self) -> Scorer:
        return self._served.scorer

    def follow(self, history: History) -> None:
        if not self._is_read or history.current != self._history.current:
            self._changed.set()
        self._history, self._is_read = history, True

    async def run(self) -> None:
        """Runs until cancelled. What fails is tried again: a bundle may yet reach its volume."""
        await self._changed.wait()
        wait = FIRST_WAIT_SECONDS
        while True:
            self._changed.clear()
            is_done = await (self._switch() if self._history.is_rolled_out else self._announce())
            wait = FIRST_WAIT_SECONDS if is_done else min(2 * wait, LONGEST_WAIT_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), None if is_done else wait)

    async def _announce(self) -> bool:
        """Tells the counters which taxonomy the workers began with, and a rollback what to."""
        own, known = self._served.rollout, self._history.current
        is_known = known and (known.release, known.generation) == (own.release, own.generation)
        self._is_announced = self._is_announced or is_known or await self._write(own)
        return self._is_announced

    async def _switch(self) -> bool:
        wanted, cause = self._history.stack[-1], None
        is_pending = wanted != self._served.rollout
        metrics.ROLLOUT_PENDING.set(is_pending)
        if is_pending:
            try:
                served = await asyncio.to_thread(self._loader.load, wanted)
            except InsightNetError as error:
                note_failure(wanted, error)
                cause = str(error)
            else:
                if wanted != self._history.current:
                    return True  # Overtaken while it loaded.
                self._serve(served)
                metrics.ROLLOUT_PENDING.set(0)
        await self._report(wanted, cause, is_pending)
        return cause is None

    def _serve(self, served: Served) -> None:
        self._served = served
        served.scorer.export_metrics()
        net, action = served.scorer.net, served.rollout.action
        log.info(
            "serving", extra={"model": net.model_id, "generation": net.generation, "by": action}
        )

    async def _report(self, rollout: Rollout, error: str | None, has_tried: bool) -> None:
        """A worker that merely starts on a rollout says nothing, or the topic would grow."""
        host = socket.gethostname()
        said = [report.error for report in self._history.reports if report.host == host]
        if said != [error] and (has_tried or said):
            now, generation = datetime.now(UTC), rollout.generation
            await self._write(
                Report(format=1, at=now, generation=generation, host=host, error=error)
            )

    async def _write(self, entry: Rollout | Report) -> bool:
        try:
            await self._sender.send([entry_record(self._topic, entry)])
        except REFUSALS as error:
            log.warning("can't write to the rollouts topic", extra={"cause": str(error)})
            return False
        return True
