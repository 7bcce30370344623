"""What the count agent does with a micro-batch of insight events, and with its partitions."""

import asyncio
from collections import defaultdict

import msgspec
from aiokafka.partitioner import murmur2

from insightnet.errors import InvalidReviewError
from insightnet.events import InsightEvent
from insightnet.taxonomy import Taxonomy
from insightnet.timing import timed
from streams.count.contributions import Contribution, contribution_of
from streams.count.partition import CounterContext, PartitionCounter
from streams.count.timeline import Timeline
from streams.dead_letters import send_dead_letters
from streams.kafka.records import LAST_TIMESTAMP_MS, Record
from streams.monitoring import metrics

_EVENT = msgspec.json.Decoder(InsightEvent)


class CountAgent:
    """`tasks` runs each owned partition's counter, and fails with it."""

    def __init__(self, context: CounterContext, tasks: asyncio.TaskGroup) -> None:
        self._context = context
        self._tasks = tasks
        self._counters: dict[int, PartitionCounter] = {}
        self._running: list[asyncio.Task[None]] = []
        self.taxonomy: Taxonomy | None = None
        self.ownership = asyncio.Lock()
        """While it is held, no partition is let go of."""

    async def handle(self, records: list[Record]) -> None:
        """Each record ends in the changelog, as outranked, or as a dead letter."""
        by_partition: dict[int, list[Contribution]] = defaultdict(list)
        events, refused = [], []
        with timed(metrics.observe_stage, "count"):
            for record in records:
                try:
                    event, contribution = read_event(record, self._context.partitions)
                except InvalidReviewError as error:
                    refused.append((record, error))
                else:
                    events.append(event)
                    by_partition[record.partition].append(contribution)
            counting = (self._counters[p].count(batch) for p, batch in by_partition.items())
            applied = sum(await asyncio.gather(*counting))
        context = self._context
        await send_dead_letters(context.sender, context.topics.dead_letters_topic, refused)
        metrics.COUNTED.labels("applied").inc(applied)
        metrics.COUNTED.labels("ignored").inc(len(events) - applied)
        metrics.observe_end_to_end("count", events)

    async def own(self, partitions: set[int]) -> None:
        """Lets go of all partitions, and takes up these."""
        async with self.ownership:
            self._counters = {}
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        self._counters = {n: PartitionCounter(self._context, n, self.taxonomy) for n in partitions}
        self._running = [self._tasks.create_task(c.run()) for c in self._counters.values()]

    def count_by(self, taxonomy: Taxonomy | None) -> None:
        """Moves the counts, past and future, to the names and places of this taxonomy."""
        self.taxonomy = taxonomy
        for counter in self._counters.values():
            counter.count_by(taxonomy)

    def timeline(self, partition: int) -> Timeline | None:
        """Of a partition that is owned and up to date. It may be used until the next `await`."""
        counter = self._counters.get(partition)
        return counter.timeline if counter else None

    @property
    def recovered(self) -> bool:
        return all(counter.recovered.is_set() for counter in self._counters.values())

    async def flush(self) -> None:
        await asyncio.gather(*(counter.flush() for counter in self._counters.values()))


def partition_of(product_id: str, partitions: int) -> int:
    """Where Java's default partitioner puts a record with this key."""
    return int(murmur2(product_id.encode()) & 0x7FFFFFFF) % partitions


def read_event(record: Record, partitions: int) -> tuple[InsightEvent, Contribution]:
    """Raises InvalidReviewError for a record that must not be counted."""
    try:
        event = _EVENT.decode(record.value or b"")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise InvalidReviewError("invalid_event", "the record is not an insight event") from None
    # A product that is split over partitions would be counted in both.
    if (home := partition_of(event.product_id, partitions)) != record.partition:
        raise InvalidReviewError("misplaced_event", f"the event belongs in partition {home}")
    contribution = contribution_of(event, record.origin[0] // 1000, record.offset)
    if not 0 <= contribution.time <= LAST_TIMESTAMP_MS // 1000:
        raise InvalidReviewError("invalid_event", "the event's time is out of range")
    return event, contribution
