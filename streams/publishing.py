"""Turns the lines of a file into records for the reviews topic."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.lines import read_lines
from insightnet.review import decode_record, to_review
from streams.dead_letters import MAX_VALUE_BYTES
from streams.kafka.records import Outgoing


class Line(NamedTuple):
    number: int
    record: Outgoing
    problem: InvalidReviewError | None
    text_chars: int = 0

    @property
    def size(self) -> int:
        return len(self.record.value or b"")


def review_records(file: Path, topic: str) -> Iterator[Line]:
    """Every line as it stands, bad ones too: the worker dead-letters those with their reason.

    A review's versions share a key, so they keep their order even within one millisecond, while a
    popular product still spreads over all partitions.
    """
    for number, line in read_lines(file, MAX_VALUE_BYTES):
        try:
            review = to_review(decode_record(line))
        except InvalidReviewError as problem:
            yield Line(number, Outgoing(topic, None, line), problem)
        else:
            key = msgspec.json.encode((review.product_id, review.review_id))
            yield Line(number, Outgoing(topic, key, line), None, review.text_chars)


def in_chunks(
    lines: Iterator[Line], limit: int, weigh: Callable[[Line], int]
) -> Iterator[list[Line]]:
    """Groups lines up to a total weight. A file that breaks off still yields what it had."""
    chunk: list[Line] = []
    total = 0
    try:
        for line in lines:
            weight = weigh(line)
            if chunk and total + weight > limit:
                yield chunk
                chunk, total = [], 0
            chunk.append(line)
            total += weight
    except InsightNetError:
        yield chunk
        raise
    yield chunk
