import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

import click
import msgspec

from insightnet.cli.options import option, settings
from insightnet.errors import InsightNetError
from insightnet.terminal import printable
from streams.commands.running import run_command
from streams.kafka.connection import Connection
from streams.kafka.sender import open_sender
from streams.kafka.topics import prepare_topics
from streams.rollouts.history import History, Release, Rollout
from streams.rollouts.topic import entry_record, read_history
from streams.settings import BrokerSettings, TopicSettings


@click.command()
@click.argument("bundle")
@settings(broker=BrokerSettings, topics=TopicSettings)
def rollout(bundle: str, broker: BrokerSettings, topics: TopicSettings) -> None:
    """Switch the workers to BUNDLE: a folder, `owner/name[@revision]` on the hub, or `shipped`.

    A folder must have the same path on the workers. The bundle is tried here first, and again by
    each worker, which keeps its old model if that fails. Workers that start later come up on it,
    whatever their --model.
    """
    from streams.rollouts.loading import try_out

    release = try_out(None if bundle == "shipped" else bundle)
    run_command(_roll_out(Connection(broker), topics, release))


@click.command()
@settings(broker=BrokerSettings, topics=TopicSettings)
def rollback(broker: BrokerSettings, topics: TopicSettings) -> None:
    """Switch the workers back to the model before the last rollout. Repeat to go further back.

    Reviews keep the results that they have, until `insightnet reprocess` scores them again.
    """
    run_command(_roll_back(Connection(broker), topics))


@click.command()
@option("json", "Print the records as JSON Lines.", default=False)
@settings(broker=BrokerSettings, topics=TopicSettings)
def status(json: bool, broker: BrokerSettings, topics: TopicSettings) -> None:
    """Show the rollouts, and which hosts have taken up the last. Exits 1 if one has failed to."""
    history = run_command(read_history(Connection(broker), topics.rollouts_topic))
    if json:
        for entry in (*history.rollouts, *history.reports):
            click.echo(msgspec.json.encode(entry))
    else:
        for line in _describe(history):
            click.echo(line)
    if any(report.error for report in history.reports):
        raise click.exceptions.Exit(1)


async def _roll_out(connection: Connection, topics: TopicSettings, release: Release) -> None:
    await prepare_topics(connection, topics, [topics.rollouts_topic])
    history = await read_history(connection, topics.rollouts_topic)
    if history.is_rolled_out and history.stack[-1].release == release:
        click.echo(f"{release.model} is already rolled out", err=True)
        return
    await _write(connection, topics, history, "rollout", release)
    if not history.current:
        click.echo(f"no worker of the group {topics.group} has announced itself yet", err=True)


async def _roll_back(connection: Connection, topics: TopicSettings) -> None:
    history = await read_history(connection, topics.rollouts_topic)
    if len(history.stack) < 2:
        raise InsightNetError("there is no earlier model to return to: roll out the one you want")
    await _write(connection, topics, history, "rollback", history.stack[-2].release)


async def _write(
    connection: Connection,
    topics: TopicSettings,
    history: History,
    action: Literal["rollout", "rollback"],
    release: Release,
) -> None:
    # The time puts it above every export and every `reprocess` so far.
    generation = max(int(time.time()), history.generation) + 1
    now = datetime.now(UTC)
    entry = Rollout(format=1, action=action, at=now, generation=generation, release=release)
    async with open_sender(connection) as sender:
        await sender.send([entry_record(topics.rollouts_topic, entry)])
    done = "rolled out" if action == "rollout" else "rolled back to"
    click.echo(
        f"{done} {release.model} as generation {generation}; "
        "`insightnet model status` shows the workers' answers",
        err=True,
    )


def _describe(history: History) -> Iterator[str]:
    for entry in history.rollouts:
        named = printable(f"{entry.release.model} ({entry.release.bundle or 'shipped'})")
        yield f"{entry.at:%Y-%m-%d %H:%M:%S}Z  {entry.action:8}  {entry.generation}  {named}"
    if not history.current:
        yield "no rollout, and no worker has announced its model"
        return
    yield f"in force: {printable(history.current.release.model)}"
    for report in history.reports:
        outcome = f"failed: {report.error}" if report.error else "switched"
        yield "  " + printable(f"{report.host}: {outcome}")
    if len(history.stack) > 1:
        yield f"a rollback returns to: {printable(history.stack[-2].release.model)}"
