"""Counts many events on Apache Kafka, and times the counter's recovery with and without its state.

The first part of the events is of one product, and the rest of many products over a year, which
gives nearly every review windows of its own.
"""

import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import click
from msgspec.structs import replace

from insightnet.api import InsightNet
from streams.infer.encoding import to_record
from streams.settings import TopicSettings
from tools.local_kafka import LocalKafka
from tools.outside_client import OutsideClient
from tools.worker_process import WorkerProcess, wait_for
from tools.workload import SAMPLES

TOPICS = TopicSettings()
STEPS = 10
ONE_PRODUCT_STEPS = 2
REVIEWS_FOR_EACH_PRODUCT = 8
PATIENCE_SECONDS = 3600


def _events(reviews: int) -> Iterator[tuple[bytes | None, bytes | None]]:
    """Real events of the sample reviews, under other ids and dates."""
    rng, samples = random.Random(1), InsightNet().analyze(SAMPLES)
    of_one_product = reviews * ONE_PRODUCT_STEPS // STEPS
    products = (reviews - of_one_product) // REVIEWS_FOR_EACH_PRODUCT
    for number in range(reviews):
        event = replace(
            rng.choice(samples),
            review_id=f"r{number}",
            product_id="popular" if number < of_one_product else f"p{rng.randrange(products)}",
            created_at=datetime(2025, 1, 1, tzinfo=UTC) + timedelta(365 * rng.random()),
        )
        record = to_record(TOPICS.insights_topic, event, with_text=True)
        yield record.key, record.value


def _count(worker: WorkerProcess, client: OutsideClient, reviews: int) -> None:
    events, step = _events(reviews), reviews // STEPS
    for total in range(step, reviews + 1, step):
        spent = worker.metric("process_cpu_seconds_total")
        while sum(client.ends(TOPICS.insights_topic).values()) < total:
            client.send_keyed(TOPICS.insights_topic, islice(events, min(step, 10_000)))
        _await_metric(worker, "insightnet_counted_events_total", total)
        microseconds = (worker.metric("process_cpu_seconds_total") - spent) / step * 1e6
        kind = "one product" if total <= step * ONE_PRODUCT_STEPS else "many products"
        click.echo(
            f"{total:>9,} counted ({kind}): {microseconds:.0f} µs of CPU each, "
            f"{worker.megabytes:.0f} MB"
        )


def _await_metric(worker: WorkerProcess, name: str, value: int) -> None:
    def is_reached() -> bool:
        time.sleep(0.5)  # Scraping more often would show in the worker's CPU time.
        return worker.metric(name) >= value

    wait_for(is_reached, name, PATIENCE_SECONDS)


@click.command(help=__doc__)
@click.option("--reviews", default=1_000_000)
def main(reviews: int) -> None:
    with tempfile.TemporaryDirectory(prefix="recovery-") as name, LocalKafka(Path(name)) as kafka:
        client, state = OutsideClient(kafka.address), Path(name) / "state"
        arguments = ("--broker", kafka.address, "--role", "count", "--state-dir", state)

        def counter() -> WorkerProcess:
            return WorkerProcess(
                Path(name) / "worker.log", *arguments, "--drain-seconds", PATIENCE_SECONDS
            )

        with counter() as worker:
            worker.wait_until_ready()
            _count(worker, client, reviews)
            worker.terminate(PATIENCE_SECONDS)
        on_disk = sum(file.stat().st_size for file in state.rglob("*")) / 1e6
        values = sum(client.ends(TOPICS.counts_topic).values())
        click.echo(f"{values:,} window values published, {on_disk:.0f} MB of state on disk")
        for case in ("with its state", "from Kafka alone"):
            started = time.monotonic()
            with counter() as worker:
                worker.wait_until_ready(PATIENCE_SECONDS)
                seconds = time.monotonic() - started
                click.echo(f"ready {case} in {seconds:.1f} s, with {worker.megabytes:.0f} MB")
                worker.terminate(PATIENCE_SECONDS)
            shutil.rmtree(state)
        again = sum(client.ends(TOPICS.counts_topic).values()) - values
        click.echo(f"{again:,} recovered windows differed from their published values")


if __name__ == "__main__":
    main()
