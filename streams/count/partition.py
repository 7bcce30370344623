"""The counter of one partition, for as long as this worker owns it.

Kafka doesn't fence a former owner, which may thaw and write on. So the owner follows both of its
topics for good: any changelog row is safe to merge, and a stale count is published over.
"""

import asyncio
import logging
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from insightnet.taxonomy import Taxonomy
from streams.count import changelog
from streams.count.contributions import Contribution
from streams.count.ledger import Ledger
from streams.count.publisher import Publisher
from streams.count.state_folder import open_ledger
from streams.count.timeline import Timeline
from streams.kafka.connection import Connection
from streams.kafka.reader import Offsets, Reader, open_reader
from streams.kafka.records import Record
from streams.kafka.sender import Sender
from streams.monitoring import metrics
from streams.settings import CountSettings, TopicSettings

log = logging.getLogger(__name__)

RENAMED_AT_ONCE = 500
REST = 4
"""After each step of a renaming, a partition rests this many times as long."""


@dataclass(frozen=True)
class CounterContext:
    connection: Connection
    sender: Sender
    topics: TopicSettings
    partitions: int
    settings: CountSettings
    folder: Path


class PartitionCounter:
    def __init__(self, context: CounterContext, partition: int, taxonomy: Taxonomy | None) -> None:
        self._taxonomy = taxonomy
        self._taxonomy_changed = asyncio.Event()
        self._context = context
        self._partition = partition
        self._changelog = context.topics.changelog_topic
        self._counts = context.topics.counts_topic
        self._opened = asyncio.Event()
        self._ledger: Ledger
        self._publisher: Publisher
        self.recovered = asyncio.Event()

    async def count(self, contributions: list[Contribution]) -> int:
        """Returns how many were new, once they are safe in the changelog.

        It needn't wait for recovery, since the order of merges doesn't matter.
        """
        await self._opened.wait()
        sender, place = self._context.sender, (self._changelog, self._partition)
        winners = self._ledger.winners(contributions)
        # The changelog comes first, so the ledger never holds what a next owner wouldn't get.
        await sender.send([changelog.to_row(*place, winner) for winner in winners])
        superseded, windows = self._ledger.merge(winners)
        self._publisher.hurry(windows)
        await sender.send([changelog.to_tombstone(*place, old) for old in superseded])
        return len(winners)

    def count_by(self, taxonomy: Taxonomy | None) -> None:
        self._taxonomy = taxonomy
        self._taxonomy_changed.set()

    @property
    def timeline(self) -> Timeline | None:
        """None while it lacks reviews, or has one topic under two names."""
        is_whole = self.recovered.is_set() and not self._is_renaming
        return self._ledger.timeline if is_whole else None

    @property
    def _is_renaming(self) -> bool:
        return self._taxonomy_changed.is_set() or self._ledger.is_renaming

    async def flush(self) -> None:
        """Waits until what has been counted is published, which is never before recovery ends."""
        await self.recovered.wait()
        while self._is_renaming:  # noqa: ASYNC110 (the ledger has no signal)
            await asyncio.sleep(0.05)
        await self._publisher.flush()

    async def run(self) -> None:
        """Recovers, and then follows and publishes until cancelled."""
        context, partition = self._context, self._partition
        started = time.monotonic()
        followed = [(self._changelog, partition), (self._counts, partition)]
        async with open_reader(context.connection, followed) as reader:
            header = await changelog.read_header(
                reader, context.sender, self._changelog, partition, context.partitions
            )
            ends = await reader.ends()
            ledger = open_ledger(context.folder, partition, header, context.settings, ends)
            with closing(ledger) as self._ledger:
                self._publisher = Publisher(self._ledger, context.sender, self._counts, partition)
                ledger.count_by(self._taxonomy)
                self._opened.set()
                await self._recover(reader, ends)
                seconds = round(time.monotonic() - started, 1)
                log.info("recovered", extra={"partition": partition, "seconds": seconds})
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._publisher.run())
                    tasks.create_task(self._follow_taxonomy())
                    while True:
                        await self._take_in(await reader.poll(wait_ms=5000))

    async def _follow_taxonomy(self) -> None:
        """Counting and publishing go on while the history moves to its new names."""
        while True:
            if self._taxonomy_changed.is_set():
                self._taxonomy_changed.clear()
                self._ledger.count_by(self._taxonomy)
            if self._ledger.is_renaming:
                started = time.thread_time()
                self._ledger.rename_some(RENAMED_AT_ONCE)
                await asyncio.sleep(REST * (time.thread_time() - started))
            else:
                await self._taxonomy_changed.wait()

    async def _recover(self, reader: Reader, ends: Offsets) -> None:
        reader.seek({place: self._ledger.position(place.topic) for place in ends})
        with metrics.RECOVERING.track_inprogress():
            async for records in reader.until(ends):
                await self._take_in(records)
        self.recovered.set()

    async def _take_in(self, records: list[Record]) -> None:
        ledger = self._ledger
        ledger.merge(changelog.from_rows(r for r in records if r.topic == self._changelog))
        ledger.note_published(
            (r.key, r.value, r.offset) for r in records if r.topic == self._counts and r.key
        )
        for topic, offset in {record.topic: record.offset for record in records}.items():
            ledger.set_position(topic, offset + 1)
        await asyncio.sleep(0)  # A poll with records at hand doesn't yield to the event loop.
