"""Kafka records as they come in and go out."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from insightnet.events import Source
from insightnet.review import EPOCH

Headers = Sequence[tuple[str, bytes | None]]

ORIGIN_HEADER = "insightnet-origin"
"""On a replayed record: the `timestamp:partition:offset` that it first had."""
LAST_TIMESTAMP_MS = 10**14
"""The year 5138. A producer may set any 64-bit timestamp, but dates end with the year 9999."""

_ORIGIN = re.compile(rb"(\d{1,15}):(\d{1,6}):(\d{1,19})")


class Record(NamedTuple):
    topic: str
    partition: int
    offset: int
    timestamp_ms: int
    key: bytes | None
    value: bytes | None
    headers: Headers = ()

    def header(self, name: str) -> bytes | None:
        return next((value for key, value in self.headers if key == name), None)

    @property
    def origin(self) -> tuple[int, int, int]:
        """Timestamp, partition and offset, from before any replay, so that a replayed record can't
        outrank what came after it."""
        replayed = _ORIGIN.fullmatch(self.header(ORIGIN_HEADER) or b"")
        own = (self.timestamp_ms, self.partition, self.offset)
        timestamp_ms, partition, offset = map(int, replayed.groups()) if replayed else own
        return min(max(timestamp_ms, 0), LAST_TIMESTAMP_MS), partition, offset

    @property
    def source(self) -> Source:
        timestamp_ms, partition, offset = self.origin
        return Source(EPOCH + timedelta(milliseconds=timestamp_ms), partition, offset)


class Outgoing(NamedTuple):
    """With no `partition`, the key picks one by Java's murmur2 partitioner."""

    topic: str
    key: bytes | None
    value: bytes | None
    headers: Headers = ()
    partition: int | None = None
