import sys
from pathlib import Path

import click
from tqdm import tqdm

from insightnet.cli.options import INPUT_FILE, settings
from streams.commands.running import run_command
from streams.kafka.connection import Connection
from streams.kafka.sender import open_sender
from streams.kafka.topics import prepare_topics
from streams.publishing import in_chunks, review_records
from streams.settings import BrokerSettings, TopicSettings

CHUNK_BYTES = 2**21
RECORD_OVERHEAD_BYTES = 200


@click.command()
@click.argument("file", type=INPUT_FILE)
@settings(broker=BrokerSettings, topics=TopicSettings)
def publish(file: Path, broker: BrokerSettings, topics: TopicSettings) -> None:
    """Send the reviews in FILE (JSON Lines, gzipped or not, or -) to the reviews topic.

    Sending a file twice counts its reviews once. A line that is not a review is reported, and sent
    all the same for the worker to map or dead-letter; the exit status is then 1.
    """
    sent, bad = run_command(_publish(file, Connection(broker), topics))
    click.echo(f"sent {sent:,} records to {topics.reviews_topic}, {bad:,} not valid", err=True)
    sys.exit(1 if bad else 0)


async def _publish(file: Path, connection: Connection, topics: TopicSettings) -> tuple[int, int]:
    await prepare_topics(connection, topics, [topics.reviews_topic])
    sent = bad = 0
    async with open_sender(connection) as sender:
        with tqdm(unit=" reviews", disable=None, delay=2) as progress:
            lines = review_records(file, topics.reviews_topic)
            for chunk in in_chunks(
                lines, CHUNK_BYTES, lambda line: line.size + RECORD_OVERHEAD_BYTES
            ):
                await sender.send([line.record for line in chunk])
                sent += len(chunk)
                progress.update(len(chunk))
                for line in chunk:
                    if line.problem:
                        bad += 1
                        progress.write(f"{file}, line {line.number}: {line.problem}", sys.stderr)
    return sent, bad
