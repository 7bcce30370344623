"""librdkafka's in-process broker, which speaks Kafka's protocol and needs no Java."""

from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import Producer

RETAINED_BYTES = 5 * 2**20
"""It silently drops the oldest records of a partition that grows past this."""


@contextmanager
def in_process_broker() -> Iterator[str]:
    """Yields its loopback address. It lives as long as the client that it was started for."""
    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = host.list_topics(timeout=10).brokers.values()
    try:
        yield f"{broker.host}:{broker.port}"
    finally:
        host.close()
