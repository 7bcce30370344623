import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

import click

from insightnet.cli.options import POSITIVE, option, settings
from insightnet.cli.reading import FILE_OR_URL, ReadSettings, ReviewInput, with_progress
from insightnet.events import digest
from insightnet.reading.sources import is_url
from insightnet.review import Review
from streams.commands.running import run_command
from streams.kafka.connection import Connection
from streams.kafka.sender import open_sender
from streams.kafka.topics import prepare_topics
from streams.publishing import in_chunks, prepare
from streams.settings import BrokerSettings, TopicSettings

CHUNK_BYTES = 2**21
RECORD_OVERHEAD_BYTES = 200


@click.command()
@click.argument("source", type=FILE_OR_URL)
@option("watch", "Read the URL again and again, and send what is new.", default=False)
@option("interval", "Seconds between the readings of --watch.", default=900, type=POSITIVE)
@settings(reading=ReadSettings, broker=BrokerSettings, topics=TopicSettings)
def publish(
    source: str,
    watch: bool,
    interval: int,
    reading: ReadSettings,
    broker: BrokerSettings,
    topics: TopicSettings,
) -> None:
    """Send the reviews of SOURCE, which is anything that `convert` reads, to the reviews topic.

    Sending a file twice counts its reviews once. Bad rows are reported and kept in a file, with
    exit status 1.
    """
    if watch and not is_url(source):
        raise click.UsageError("--watch needs a URL")
    reviews = ReviewInput(source, reading)

    def send(some: Iterable[Review], *, patient: bool) -> None:
        sent = run_command(_publish(some, Connection(broker, patient=patient), topics))
        click.echo(f"sent {sent:,} reviews to {topics.reviews_topic}", err=True)

    published: set[str] = set()
    send(_unseen(reviews, published) if watch else reviews, patient=False)
    # Once it has worked, a watch outlasts outages of the site and of Kafka.
    if watch and (published or reviews.is_empty_page or not reviews.failed):
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(interval)
                send(_unseen(reviews, published), patient=True)
    reviews.exit()


def _unseen(reviews: Iterable[Review], seen: set[str]) -> Iterator[Review]:
    """An edit is new too."""
    for review in reviews:
        if (key := digest(review)) not in seen:
            seen.add(key)
            yield review


async def _publish(reviews: Iterable[Review], connection: Connection, topics: TopicSettings) -> int:
    await prepare_topics(connection, topics, [topics.reviews_topic])
    records = (prepare(review, topics.reviews_topic) for review in with_progress(reviews))
    chunks = in_chunks(records, CHUNK_BYTES, lambda record: record.size + RECORD_OVERHEAD_BYTES)
    sent = 0
    async with open_sender(connection) as sender:
        for chunk in chunks:
            await sender.send(chunk)
            sent += len(chunk)
    return sent
