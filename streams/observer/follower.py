"""Keeps the store in step with Kafka. Its place in each topic is committed with what it read."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import NamedTuple

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from insightnet.corrections import Correction
from insightnet.errors import InsightNetError, InvalidReviewError
from streams.alerts.records import read_alerts
from streams.corrections import correction_record, read_correction
from streams.count.agent import read_event
from streams.kafka.connection import Connection
from streams.kafka.reader import Reader, open_reader
from streams.kafka.records import Record
from streams.kafka.sender import Sender, open_sender
from streams.kafka.topics import partitions_of
from streams.observer.store.alerts import save_alerts
from streams.observer.store.keeper import SLICE_REVIEWS, Keeper
from streams.observer.store.store import Arrival, Store
from streams.rollouts.topic import follow_history
from streams.settings import TopicSettings

log = logging.getLogger(__name__)

RETRY_SECONDS = 2
PROBE_SECONDS = 10
SEND_SECONDS = 10
_BROKER = "the broker"
"""In a topic's place among the problems. No topic has a space in its name."""

Take = Callable[[Store, Sequence[Record], int], None]
"""Writes the records of a topic that has so many partitions, and commits."""


class KafkaAwayError(InsightNetError):
    pass


class _Position(NamedTuple):
    offset: int
    timestamp_ms: int


class Follower:
    """Each topic is followed apart, so one that is missing or forbidden holds up no other."""

    def __init__(self, connection: Connection, topics: TopicSettings, keeper: Keeper) -> None:
        self._connection = connection
        self._topics = topics
        self._keeper = keeper
        self._reached: dict[tuple[str, int], int] = {}
        self._problems: dict[str, str] = {}
        self._held = AsyncExitStack()
        self._sender: Sender | None = None
        self._sending = asyncio.Lock()

    @property
    def problems(self) -> list[str]:
        """What keeps reviews from coming in."""
        found = (self._problems.get(name) for name in (self._topics.insights_topic, _BROKER))
        return list(filter(None, found))[:1]

    @property
    def alerts_problem(self) -> str | None:
        return None if self.problems else self._problems.get(self._topics.alerts_topic)

    def position(self, topic: str, partition: int) -> int:
        return self._reached.get((topic, partition), 0)

    async def run(self) -> None:
        topics = self._topics
        # Corrections are read at their source too, which keeps them when `insights` has not.
        takers: dict[str, Take] = {
            topics.insights_topic: _take_events,
            topics.corrections_topic: _take_corrections,
            topics.alerts_topic: lambda store, records, _: save_alerts(store, read_alerts(records)),
        }
        jobs: dict[str, Callable[[], Awaitable[None]]]
        jobs = {topic: partial(self._follow, topic, take) for topic, take in takers.items()}
        jobs[topics.rollouts_topic] = self._follow_taxonomy
        async with self._held, asyncio.TaskGroup() as tasks:
            for topic, job in jobs.items():
                tasks.create_task(self._keep_trying(topic, job))
            tasks.create_task(self._look_for_outages())

    async def send(self, correction: Correction) -> None:
        record = correction_record(self._topics.corrections_topic, correction)
        try:
            async with asyncio.timeout(SEND_SECONDS), self._sending:
                if self._sender is None:
                    await partitions_of(self._connection, record.topic)  # Sending might create it.
                    self._sender = await self._held.enter_async_context(
                        open_sender(self._connection)
                    )
                await self._sender.send([record])
        except (TimeoutError, KafkaError, InsightNetError) as error:
            reason = str(error) or "it didn't answer"
            raise KafkaAwayError(f"Kafka has not confirmed the correction: {reason}") from error

    async def _keep_trying(self, topic: str, job: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                await job()
            except (InsightNetError, KafkaError, OSError) as error:
                problem = f"{topic}: {error}" if isinstance(error, KafkaError) else str(error)
                if problem not in self._problems.values():
                    log.warning("waiting for Kafka", extra={"problem": problem})
                self._problems[topic] = problem
                await asyncio.sleep(RETRY_SECONDS)

    async def _look_for_outages(self) -> None:
        """A consumer that waits for Kafka doesn't say so, and the site must not look current."""
        while True:
            await asyncio.sleep(PROBE_SECONDS)
            started = time.monotonic()
            await self._connection.probe()
            self._problems.pop(_BROKER, None)
            if self._connection.outage_at >= started:
                self._problems[_BROKER] = "Kafka doesn't answer"

    async def _follow_taxonomy(self) -> None:
        async for history in follow_history(self._connection, self._topics.rollouts_topic):
            self._problems.pop(self._topics.rollouts_topic, None)
            if history.taxonomy:
                await self._keeper.run(Store.adopt, history.taxonomy)

    async def _follow(self, topic: str, take: Take) -> None:
        partitions = await partitions_of(self._connection, topic)
        async with open_reader(self._connection, partitions) as reader:
            last = await self._keeper.run(_positions, topic)
            unchecked = await self._resume(reader, last)
            self._problems.pop(topic, None)
            while True:
                records = _still_ours(reader, await reader.poll(wait_ms=1000), unchecked)
                if topic == self._topics.insights_topic:
                    self._warn_of_gaps(records, last)
                for start in range(0, len(records), SLICE_REVIEWS):
                    some = records[start : start + SLICE_REVIEWS]
                    await self._keeper.run(_commit, take, some, len(partitions))
                    self._reached |= {(topic, r.partition): r.offset + 1 for r in some}

    def _warn_of_gaps(self, records: list[Record], last: dict[int, _Position]) -> None:
        for partition, offset in {r.partition: r.offset for r in reversed(records)}.items():
            is_first = not self.position(records[0].topic, partition)
            if is_first and offset > (last[partition].offset + 1 if partition in last else 0):
                log.warning(
                    "older events have expired unread: `insightnet reprocess` brings them back",
                    extra={"partition": partition},
                )

    async def _resume(self, reader: Reader, last: dict[int, _Position]) -> dict[int, _Position]:
        """Starts at the last record that was read, to see that it is still the same one."""
        ends = await reader.ends()
        resumed = {tp: at for tp in ends if (at := last.get(tp.partition)) and at.offset < ends[tp]}
        reader.seek({tp: at.offset for tp, at in resumed.items()})
        return {tp.partition: at for tp, at in resumed.items()}


def _still_ours(
    reader: Reader, records: list[Record], unchecked: dict[int, _Position]
) -> list[Record]:
    """A topic that was made anew has other records at our offsets, and is read from its start."""
    anew = set()
    for record in records:
        last = unchecked.pop(record.partition, None)
        if last and last != (record.offset, record.timestamp_ms):
            anew.add(TopicPartition(record.topic, record.partition))
    reader.seek(dict.fromkeys(anew, 0))
    return [record for record in records if (record.topic, record.partition) not in anew]


def _positions(store: Store, topic: str) -> dict[int, _Position]:
    query = "SELECT partition, offset, timestamp_ms FROM positions WHERE topic = ?"
    return {partition: _Position(*at) for partition, *at in store.db.execute(query, (topic,))}


def _commit(store: Store, take: Take, records: Sequence[Record], partitions: int) -> None:
    last = {record.partition: record[:4] for record in records}
    store.db.executemany("INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?)", last.values())
    take(store, records, partitions)


def _take_events(store: Store, records: Sequence[Record], partitions: int) -> None:
    """What the counter refuses is left out here too, and it is the counter that reports it."""
    arrivals = []
    for record in records:
        with suppress(InvalidReviewError):
            event, contribution = read_event(record, partitions)
            arrivals.append(Arrival(event, contribution.time))
    store.ingest(arrivals)


def _take_corrections(store: Store, records: Sequence[Record], _: int) -> None:
    arrivals = []
    for record in records:
        with suppress(InvalidReviewError):
            arrivals.append(Arrival(read_correction(record.value or b""), 0))
    store.ingest(arrivals)
