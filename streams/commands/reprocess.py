import dataclasses
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import click
from msgspec.structs import replace
from tqdm import tqdm

from insightnet.cli.options import settings
from insightnet.cli.settings import ModelSettings
from insightnet.errors import InsightNetError
from streams.commands.running import run_command
from streams.corrections import forward_corrections
from streams.infer.agent import InferAgent
from streams.infer.scorer import Scorer
from streams.kafka.connection import Connection
from streams.kafka.features import REFUSALS
from streams.kafka.reader import open_reader
from streams.kafka.sender import Sender, open_sender
from streams.kafka.topics import partitions_of, prepare_topics
from streams.rollouts.history import History
from streams.rollouts.loading import Loader
from streams.rollouts.topic import history_if_readable
from streams.settings import BrokerSettings, InferSettings, TopicSettings


@click.command()
@settings(model=ModelSettings, infer=InferSettings, broker=BrokerSettings, topics=TopicSettings)
def reprocess(
    model: ModelSettings, infer: InferSettings, broker: BrokerSettings, topics: TopicSettings
) -> None:
    """Score all that the reviews topic holds again, beside the live workers.

    It uses the workers' model unless --model names one. Each result replaces the older model's for
    the same record, and never a later edit, a deletion or a correction. Give it the workers' --map,
    --no-event-text and --schema-registry. To resume a run, repeat its --generation.
    """
    history = run_command(history_if_readable(Connection(broker), topics.rollouts_topic))
    if infer.generation is None:
        generation = max(int(time.time()), history.generation + 1)
        infer = dataclasses.replace(infer, generation=generation)
    with tempfile.TemporaryDirectory(prefix="insightnet-") as store:
        scorer = _scorer(Loader(model, infer, Path(store)), history)
        click.echo(
            f"reprocessing by {scorer.net.model_id} with --generation {infer.generation}", err=True
        )
        records, refused = run_command(_reprocess(broker, topics, scorer, infer))
    scored = records - refused.total()
    skipped = "".join(f", {count:,} skipped as {reason}" for reason, count in refused.items())
    click.echo(f"scored {scored:,} reviews{skipped}", err=True)
    failed = refused["inference_failed"] + refused["model_unavailable"]
    sys.exit(1 if failed or (refused and not scored) else 0)


def _scorer(loader: Loader, history: History) -> Scorer:
    """History must not be scored by a model that a rollout has replaced."""
    current = history.current
    if current and not loader.model.model and loader.model.engine == "t5":
        return loader.load(replace(current, generation=loader.infer.generation)).scorer
    scorer = loader.own().scorer
    if current and history.is_rolled_out and scorer.net.model_id != current.release.model:
        raise InsightNetError(
            f"{current.release.model} is rolled out, and not {scorer.net.model_id}: leave out "
            "--model and --engine, or roll that bundle out first"
        )
    return scorer


async def _reprocess(
    broker: BrokerSettings, topics: TopicSettings, scorer: Scorer, infer: InferSettings
) -> tuple[int, Counter[str]]:
    """Bad records aren't dead-lettered here, since the live workers have done that."""
    partitions = await partitions_of(Connection(broker), topics.reviews_topic)
    connection = Connection(broker, patient=True)
    await prepare_topics(connection, topics, [topics.insights_topic])
    read, refused = 0, Counter[str]()
    group = f"{topics.group}-reprocess-{infer.generation}"
    async with (
        open_reader(connection, partitions, group_id=group) as reader,
        open_sender(connection) as sender,
    ):
        agent = InferAgent(lambda: scorer, sender, topics, infer)
        await _forward_corrections_again(connection, sender, topics)
        ends = await reader.ends()
        total = sum(ends.values()) - sum((await reader.positions()).values())
        with tqdm(total=total, unit=" reviews", disable=None) as progress:
            async for records in reader.until(ends):
                refused.update(error.reason for _, error in await agent.emit_events(records))
                await reader.commit()
                read += len(records)
                progress.update(len(records))
    return read, refused


async def _forward_corrections_again(
    connection: Connection, sender: Sender, topics: TopicSettings
) -> None:
    """For a consumer that starts after the insights topic has dropped them."""
    try:
        partitions = await partitions_of(connection, topics.corrections_topic)
        async with open_reader(connection, partitions) as reader:
            async for records in reader.until(await reader.ends()):
                await forward_corrections(sender, topics.insights_topic, records)
    except REFUSALS as error:
        click.echo(f"corrections are not sent again: {error}", err=True)
