"""Plays a file through a running worker, and reads back from Kafka all that comes of it."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from insightnet.reading.rows import Row
from insightnet.review import Review
from streams.demo.broker import RETAINED_BYTES
from streams.kafka.connection import Connection
from streams.kafka.reader import Offsets, Reader, open_reader
from streams.kafka.records import Record
from streams.kafka.sender import open_sender
from streams.kafka.topics import partitions_of
from streams.publishing import Prepared, in_chunks, prepare
from streams.settings import TopicSettings
from streams.worker import Worker

# The in-process broker drops old records, so the file is paced by the slowest reader: what is on
# its way would fit even if it all went to one partition.
CHUNKS_AHEAD = 3
CHUNK_BYTES = RETAINED_BYTES // (CHUNKS_AHEAD + 1)
POLL_SECONDS = 0.02


class Consumer(Protocol):
    def position(self, topic: str, partition: int, /) -> int:
        """The offset up to which it has handled the partition."""


class Audience(NamedTuple):
    """Another reader of the insights, which sets the pace too."""

    consumer: Consumer
    stay: Callable[[], Awaitable[None]]
    """Called once it has them all. The worker runs on until this returns."""


async def play(
    items: Iterable[Review | Row],
    connection: Connection,
    topics: TopicSettings,
    worker: Worker,
    on_records: Callable[[list[Record]], None],
    *,
    audience: Audience | None = None,
    chunk_bytes: int = CHUNK_BYTES,
) -> int:
    """Returns the number of records played, once `on_records` has had every result."""
    consumers = [worker.stages["count"], *([audience.consumer] if audience else [])]
    outputs = (topics.insights_topic, topics.counts_topic, topics.dead_letters_topic)
    partitions = await partitions_of(connection, *outputs)
    played = 0
    async with (
        # Never resetting makes a record that the broker has dropped an error, not a gap.
        open_reader(
            connection, partitions, auto_offset_reset="none", fetch_max_wait_ms=50
        ) as reader,
        open_sender(connection) as sender,
        asyncio.TaskGroup() as tasks,
    ):
        reader.seek(dict.fromkeys(reader.partitions, 0))
        reading = tasks.create_task(_read(reader, on_records))
        ahead: deque[Offsets] = deque()
        records = (prepare(item, topics.reviews_topic) for item in items)
        chunks = in_chunks(records, chunk_bytes, _result_bytes)
        # Reading may wait for a pipe or a site, and the worker shares this loop.
        while chunk := await asyncio.to_thread(next, chunks, None):
            if len(ahead) == CHUNKS_AHEAD:
                await _settle(ahead.popleft(), worker, consumers, reader, topics)
            written = await sender.send(chunk)
            ahead.append({place.topic_partition: place.offset + 1 for place in written})
            played += len(chunk)
        for ends in ahead:
            await _settle(ends, worker, consumers, reader, topics)
        if audience:
            await audience.stay()
        await worker.drain()
        await _catch_up(reader, await reader.ends())
        reading.cancel()
    return played


def _result_bytes(record: Prepared) -> int:
    """A generous guess at the size of the record's event, which adds spans and quotes to it."""
    return record.size + 1000 + 6 * record.text_chars


async def _read(reader: Reader, on_records: Callable[[list[Record]], None]) -> None:
    while True:
        on_records(await reader.poll())
        await asyncio.sleep(0)


async def _settle(
    reviews: Offsets,
    worker: Worker,
    consumers: Sequence[Consumer],
    reader: Reader,
    topics: TopicSettings,
) -> None:
    """Waits until these reviews have been inferred and counted, and their results read."""
    await _handled(worker.stages["infer"], reviews)
    ends = await reader.ends()
    events = {tp: end for tp, end in ends.items() if tp.topic == topics.insights_topic}
    for consumer in consumers:
        await _handled(consumer, events)
    await _catch_up(reader, ends)


async def _handled(consumer: Consumer, ends: Offsets) -> None:
    while any(consumer.position(*tp) < end for tp, end in ends.items()):  # noqa: ASYNC110
        await asyncio.sleep(POLL_SECONDS)


async def _catch_up(reader: Reader, ends: Offsets) -> None:
    while any(at < ends[tp] for tp, at in (await reader.positions()).items()):  # noqa: ASYNC110
        await asyncio.sleep(POLL_SECONDS)
