"""Writes and reads topics as a user's program would: through librdkafka, not our own client."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition


class Stored(NamedTuple):
    partition: int
    offset: int
    timestamp_ms: int
    key: bytes | None
    value: bytes | None
    headers: dict[str, Any]

    @property
    def json(self) -> Any:
        return json.loads(self.value or b"null")


def _stored(message: Message) -> Stored:
    return Stored(
        message.partition() or 0,
        message.offset() or 0,
        message.timestamp()[1],
        message.key(),
        message.value(),
        dict(message.headers() or ()),
    )


class OutsideClient:
    def __init__(self, broker: str) -> None:
        self._config: dict[str, Any] = {"bootstrap.servers": broker, "log_level": 0}
        self._producer = Producer(
            {
                **self._config,
                "partitioner": "murmur2_random",
                "enable.idempotence": True,
                "message.max.bytes": 1_048_000,
                "sticky.partitioning.linger.ms": 0,
            }
        )

    def send(self, topic: str, values: Iterable[object], **options: Any) -> list[Stored]:
        """Anything but bytes and None goes as JSON. Returns the records, in order, once written."""
        raw = (v if v is None or isinstance(v, bytes) else json.dumps(v).encode() for v in values)
        return self.send_keyed(topic, ((options.get("key"), value) for value in raw), **options)

    def send_keyed(
        self, topic: str, records: Iterable[tuple[bytes | None, bytes | None]], **options: Any
    ) -> list[Stored]:
        sent: list[Stored] = []
        errors: list[KafkaError] = []

        def report(index: int, error: KafkaError | None, message: Message) -> None:
            errors.extend([error] if error else [])
            # The in-process broker reports a made-up timestamp, and stores the one that was sent.
            sent[index] = _stored(message)._replace(timestamp_ms=sent[index].timestamp_ms)

        for index, (key, value) in enumerate(records):
            sent.append(Stored(0, 0, now := time.time_ns() // 10**6, key, value, {}))
            options |= {"key": key, "timestamp": now, "on_delivery": partial(report, index)}
            self._producer.produce(topic, value, **options)
        self._producer.flush()
        if errors:
            raise KafkaException(errors[0])
        return sent

    def ends(self, topic: str) -> dict[int, int]:
        """A broker that has just started takes a moment to lead its partitions."""
        deadline = time.monotonic() + 60
        while True:
            try:
                return self._ends(topic)
            except KafkaException as error:
                is_early = error.args[0].code() == KafkaError.NOT_LEADER_FOR_PARTITION
                if not is_early or time.monotonic() > deadline:
                    raise
            time.sleep(0.2)

    def _ends(self, topic: str) -> dict[int, int]:
        consumer = self._consumer("outside")
        try:
            partitions = consumer.list_topics(topic, timeout=60).topics[topic].partitions
            return {
                number: consumer.get_watermark_offsets(TopicPartition(topic, number), 60)[1]
                for number in partitions
            }
        finally:
            consumer.close()

    def read(self, topic: str, starts: Mapping[int, int] | None = None) -> Iterator[Stored]:
        """All that the topic has now, or all from `starts` on."""
        starts = starts or {}
        left = {number for number, end in self.ends(topic).items() if end > starts.get(number, 0)}
        consumer = self._consumer("outside")
        consumer.assign([TopicPartition(topic, number, starts.get(number, 0)) for number in left])
        try:
            while left:
                for message in consumer.consume(1000, 0.05):
                    if not (error := message.error()):
                        yield _stored(message)
                    elif error.code() == KafkaError._PARTITION_EOF:
                        left.discard(message.partition() or 0)
        finally:
            consumer.close()

    def lag(self, group: str, topic: str) -> int:
        """Records after the group's committed offsets."""
        ends = self.ends(topic)
        consumer = self._consumer(group)
        try:
            committed = consumer.committed([TopicPartition(topic, n) for n in ends], timeout=60)
        finally:
            consumer.close()
        return sum(ends[place.partition] - max(place.offset, 0) for place in committed)

    def _consumer(self, group: str) -> Consumer:
        return Consumer(
            {
                **self._config,
                "group.id": group,
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "auto.offset.reset": "earliest",
                "fetch.wait.max.ms": 20,
            }
        )
