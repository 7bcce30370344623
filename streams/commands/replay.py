from collections.abc import Callable
from datetime import UTC, datetime

import click

from insightnet.cli.options import option, settings
from insightnet.events import digest
from streams.commands.running import run_command
from streams.dead_letters import REASONS, to_original
from streams.kafka.connection import Connection
from streams.kafka.reader import open_reader
from streams.kafka.records import Record
from streams.kafka.sender import open_sender
from streams.kafka.topics import partitions_of
from streams.settings import BrokerSettings, TopicSettings


@click.command()
@option(
    "reason",
    "Only letters with this reason. Repeatable.",
    type=click.Choice(REASONS),
    multiple=True,
)
@option("since", "Only letters written from this UTC time on.", type=click.DateTime())
@settings(broker=BrokerSettings, topics=TopicSettings)
def replay(
    reason: tuple[str, ...], since: datetime | None, broker: BrokerSettings, topics: TopicSettings
) -> None:
    """Send dead letters to the topics that they came from, once the cause is mended.

    A replayed record keeps its first rank, so it replaces no later edit, and replaying twice counts
    once. Letters that were cut to fit, or came from other topics than the ones set, are left out.
    """
    reasons = {name.encode() for name in reason or REASONS}
    since_ms = since.replace(tzinfo=UTC).timestamp() * 1000 if since else 0

    def is_chosen(letter: Record) -> bool:
        return letter.header("reason") in reasons and letter.timestamp_ms >= since_ms

    replayed, left_out = run_command(_replay(Connection(broker), topics, is_chosen))
    click.echo(f"replayed {replayed:,} records; left out {left_out:,} cut or foreign", err=True)


async def _replay(
    connection: Connection, topics: TopicSettings, is_chosen: Callable[[Record], bool]
) -> tuple[int, int]:
    # A record that fails again gets another letter, so the same origin can be there many times.
    seen: set[str] = set()
    left_out = 0
    sources = topics.reviews_topic, topics.insights_topic, topics.corrections_topic
    partitions = await partitions_of(connection, topics.dead_letters_topic)
    async with open_reader(connection, partitions) as reader, open_sender(connection) as sender:
        async for letters in reader.until(await reader.ends()):
            originals = []
            for original in map(to_original, filter(is_chosen, letters)):
                if not original or original.topic not in sources:
                    left_out += 1
                elif (origin := digest([original.topic, original.headers])) not in seen:
                    seen.add(origin)
                    originals.append(original)
            await sender.send(originals)
    return len(seen), left_out
