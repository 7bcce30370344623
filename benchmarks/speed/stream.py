"""Times one worker of both roles on Apache Kafka, from outside."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import quantiles

import msgspec
from confluent_kafka import Consumer, Producer, TopicPartition
from msgspec.structs import replace

from insightnet.review import Review
from streams.settings import TopicSettings
from tools.local_kafka import LocalKafka
from tools.outside_client import OutsideClient
from tools.worker_process import WorkerProcess

TOPICS = TopicSettings()


class Stream:
    def __init__(self, broker: str, worker: WorkerProcess) -> None:
        self.worker = worker
        self._broker = broker
        self._client = OutsideClient(broker)
        self._sent = 0

    def seconds_for(self, reviews: Sequence[Review]) -> float:
        """From the first record's sending until the last one is counted."""
        records = [self._fresh(review) for review in reviews]
        started = time.perf_counter()
        for start in range(0, len(records), 20_000):
            self._client.send(TOPICS.reviews_topic, records[start : start + 20_000])
        while left := self._sent - self.worker.metric("insightnet_counted_events_total"):
            time.sleep(min(left / 1000, 2))  # Asking costs the worker time, so rarely at first.
        return time.perf_counter() - started

    def latencies_ms(self, reviews: Sequence[Review], rate: float) -> tuple[float, float]:
        """p50 and p99, from a review's publishing until a consumer has its event."""
        config = {"bootstrap.servers": self._broker, "log_level": 0}
        consumer = Consumer({**config, "group.id": "bench", "fetch.wait.max.ms": 100})
        ends = self._client.ends(TOPICS.insights_topic)
        consumer.assign([TopicPartition(TOPICS.insights_topic, *end) for end in ends.items()])
        producer = Producer({**config, "linger.ms": 0})
        producer.list_topics(TOPICS.reviews_topic)
        consumer.poll(1)
        records = dict(enumerate(map(self._fresh, reviews), self._sent))
        sent_at: dict[int, float] = {}

        def publish() -> None:
            started = time.perf_counter()
            for index, (number, record) in enumerate(records.items()):
                time.sleep(max(0, started + index / rate - time.perf_counter()))
                sent_at[number] = time.perf_counter()
                producer.produce(TOPICS.reviews_topic, record, str(number))
            producer.flush()

        threading.Thread(target=publish).start()
        waits: list[float] = []
        while len(waits) < len(records):
            if not (message := consumer.poll(60)):
                raise TimeoutError("an event did not come")
            number = int(msgspec.json.decode(message.value() or b"")["review_id"])
            waits.append(1000 * (time.perf_counter() - sent_at[number]))
        consumer.close()
        percentiles = quantiles(waits, n=100)
        return percentiles[49], percentiles[98]

    def _fresh(self, review: Review) -> bytes:
        """Under an id of its own, so that the counter has to count it."""
        self._sent += 1
        return msgspec.json.encode(replace(review, review_id=str(self._sent - 1)))


@contextmanager
def running_stream(folder: Path) -> Iterator[Stream]:
    with LocalKafka(folder / "kafka") as kafka:
        arguments = ("--broker", kafka.address, "--state-dir", folder / "state")
        with WorkerProcess(folder / "worker.log", *arguments) as worker:
            worker.wait_until_ready()
            yield Stream(kafka.address, worker)
