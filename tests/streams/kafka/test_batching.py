import asyncio

import pytest

from streams.kafka.batching import MAX_OVERTAKING, Batcher, BatchLimits
from streams.kafka.records import Record


def run(sizes, handle, done, **limits):
    """Feeds records of these sizes, and appends each finished batch's offsets to `done`."""

    async def main():
        batcher = Batcher(
            handle,
            lambda batch: done.append([record.offset for record in batch]),
            BatchLimits(**{"records": 3, "wait_seconds": 0.01, "concurrent": 3} | limits),
        )
        async with asyncio.TaskGroup() as tasks:
            running = tasks.create_task(batcher.run())
            for offset, size in enumerate(sizes):
                await batcher.put(Record("t", 0, offset, 0, None, b"x" * size))
            await batcher.drain()
            running.cancel()

    asyncio.run(main())
    return done


async def first_is_slowest(batch):
    await asyncio.sleep(0.1 if batch[0].offset == 0 else 0)


def test_batches_close_by_count_and_time_and_are_done_in_order():
    assert run([1] * 7, first_is_slowest, []) == [[0, 1, 2], [3, 4, 5], [6]]


def test_batches_close_by_bytes():
    assert run([1, 10, 10, 1], first_is_slowest, [], bytes=10) == [[0, 1], [2], [3]]


def test_nothing_after_a_failed_batch_is_done():
    async def second_fails_late(batch):
        if batch[0].offset == 3:
            await asyncio.sleep(0.05)
            raise RuntimeError

    done = []
    with pytest.raises(ExceptionGroup):
        run([1] * 9, second_fails_late, done)
    assert done == [[0, 1, 2]]


def test_later_batches_go_on_past_a_slow_one_but_not_without_bound():
    begun = []

    async def first_waits(batch):
        begun.append(batch[0].offset)
        if batch[0].offset == 0:
            await asyncio.sleep(0.5)
            assert len(begun) == 2 * MAX_OVERTAKING

    assert run([1] * 40, first_waits, [], records=1, concurrent=2) == [[n] for n in range(40)]
