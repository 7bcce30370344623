"""Turns what the reader yields into records for the reviews topic."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from insightnet.errors import InvalidReviewError
from insightnet.reading.rows import Row, as_json
from insightnet.review import Review, to_review
from streams.dead_letters import MAX_VALUE_BYTES
from streams.kafka.records import Outgoing


class Prepared(NamedTuple):
    record: Outgoing
    text_chars: int

    @property
    def size(self) -> int:
        return len(self.record.value or b"")


def prepare(item: Review | Row, topic: str) -> Prepared:
    """A review's versions share a key, so they keep their order even within one millisecond, while
    a popular product still spreads over all partitions.

    A bad row goes too, for a worker to dead-letter.
    """
    if isinstance(item, Review):
        key = msgspec.json.encode((item.product_id, item.review_id))
        return Prepared(Outgoing(topic, key, msgspec.json.encode(item)), item.text_chars)
    return Prepared(Outgoing(topic, None, _refusable(item)[: MAX_VALUE_BYTES + 1]), 0)


def _refusable(row: Row) -> bytes:
    """The row if a worker would refuse it too, and else a string that says what was wrong."""
    if isinstance(row.values, str):
        return row.values.encode(errors="backslashreplace")
    try:
        to_review(row.values)
    except InvalidReviewError:
        if isinstance(row.values, dict) and not row.is_cells:
            return as_json(row.values)
    return as_json(f"{row.place}: {row.problem}")


def in_chunks(
    records: Iterable[Prepared], limit: int, weigh: Callable[[Prepared], int]
) -> Iterator[list[Outgoing]]:
    """Groups records up to a total weight."""
    chunk: list[Outgoing] = []
    total = 0
    for prepared in records:
        weight = weigh(prepared)
        if chunk and total + weight > limit:
            yield chunk
            chunk, total = [], 0
        chunk.append(prepared.record)
        total += weight
    if chunk:
        yield chunk
