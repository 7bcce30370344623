import sys
from contextlib import suppress

import click

from insightnet.cli.options import option, settings
from streams.commands.running import run_command
from streams.json_lines import as_json_line
from streams.kafka.connection import Connection
from streams.kafka.reader import open_reader
from streams.kafka.records import Record
from streams.kafka.topics import partitions_of
from streams.settings import BrokerSettings


@click.command()
@click.argument("topic")
@option("history", "Start with the records that the topic already has.", default=True)
@option("follow", "Wait for more records, until interrupted.", default=True)
@settings(broker=BrokerSettings)
def tail(topic: str, history: bool, follow: bool, broker: BrokerSettings) -> None:
    """Print the values in TOPIC as JSON Lines, and dead letters with their reasons."""
    with suppress(KeyboardInterrupt):
        run_command(_tail(Connection(broker), topic, history, follow))


async def _tail(connection: Connection, topic: str, history: bool, follow: bool) -> None:
    async with open_reader(connection, await partitions_of(connection, topic)) as reader:
        ends = await reader.ends()
        if not history:
            reader.seek(ends)
        async for records in reader.until(ends):
            _print(records)
        while follow:
            _print(await reader.poll())


def _print(records: list[Record]) -> None:
    sys.stdout.buffer.writelines(map(as_json_line, records))
    sys.stdout.buffer.flush()
