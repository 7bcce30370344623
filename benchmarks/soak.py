"""Feeds one worker steadily on Apache Kafka, and reports its memory over time."""

import random
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import median

import click

from streams.settings import TopicSettings
from tools.audit import audit
from tools.local_kafka import LocalKafka
from tools.outside_client import OutsideClient, Stored
from tools.worker_process import WorkerProcess
from tools.workload import fresh_reviews

TOPICS = TopicSettings()
PERIODS = 10


@click.command(help=__doc__)
@click.option("--minutes", default=20.0)
@click.option("--rate", default=100, help="New reviews a second.")
def main(minutes: float, rate: int) -> None:
    reviews = fresh_reviews(random.Random(1), products=10_000, days=365)
    sent: list[Stored] = []
    with tempfile.TemporaryDirectory(prefix="soak-") as name, LocalKafka(Path(name)) as kafka:
        client = OutsideClient(kafka.address)
        arguments = ("--broker", kafka.address, "--state-dir", Path(name) / "state")
        with WorkerProcess(Path(name) / "worker.log", *arguments) as worker:
            worker.wait_until_ready()
            started = time.monotonic()
            for period in range(1, PERIODS + 1):
                megabytes = []
                while (elapsed := time.monotonic() - started) < 60 * minutes * period / PERIODS:
                    due = islice(reviews, int(elapsed * rate) - len(sent))
                    sent += client.send(TOPICS.reviews_topic, due)
                    megabytes.append(worker.megabytes)
                    time.sleep(0.1)
                click.echo(
                    f"minute {elapsed / 60:4.1f}: {len(sent):,} reviews, "
                    f"median {median(megabytes):.0f} MB, peak {max(megabytes):.0f} MB"
                )
            checked = audit(client, TOPICS, sent)
    click.echo(checked)
    sys.exit(0 if checked.is_exact else 1)


if __name__ == "__main__":
    main()
