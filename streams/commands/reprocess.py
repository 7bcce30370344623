import dataclasses
import sys
import time
from collections import Counter

import click
from tqdm import tqdm

from insightnet.cli.options import settings
from insightnet.cli.settings import ModelSettings
from streams.commands.running import run_command
from streams.infer.agent import InferAgent
from streams.infer.scorer import load_scorer
from streams.kafka.connection import Connection
from streams.kafka.reader import open_reader
from streams.kafka.sender import open_sender
from streams.kafka.topics import partitions_of, prepare_topics
from streams.settings import BrokerSettings, InferSettings, TopicSettings


@click.command()
@settings(model=ModelSettings, infer=InferSettings, broker=BrokerSettings, topics=TopicSettings)
def reprocess(
    model: ModelSettings, infer: InferSettings, broker: BrokerSettings, topics: TopicSettings
) -> None:
    """Score all that the reviews topic holds again, beside the live workers.

    Each result replaces the older model's for the same record, and never a later edit or deletion.
    Give it the workers' --map, --no-event-text and --schema-registry. To resume a run, repeat its
    --generation.
    """
    if infer.generation is None:
        infer = dataclasses.replace(infer, generation=int(time.time()))
    click.echo(f"reprocessing with --generation {infer.generation}", err=True)
    records, refused = run_command(_reprocess(broker, topics, model, infer))
    scored = records - refused.total()
    skipped = "".join(f", {count:,} skipped as {reason}" for reason, count in refused.items())
    click.echo(f"scored {scored:,} reviews{skipped}", err=True)
    sys.exit(1 if refused["inference_failed"] or (refused and not scored) else 0)


async def _reprocess(
    broker: BrokerSettings, topics: TopicSettings, model: ModelSettings, infer: InferSettings
) -> tuple[int, Counter[str]]:
    """Bad records aren't dead-lettered here, since the live workers have done that."""
    partitions = await partitions_of(Connection(broker), topics.reviews_topic)
    connection = Connection(broker, patient=True)
    await prepare_topics(connection, topics, [topics.insights_topic])
    scorer = load_scorer(model, infer)
    read, refused = 0, Counter[str]()
    group = f"{topics.group}-reprocess-{infer.generation}"
    async with (
        open_reader(connection, partitions, group_id=group) as reader,
        open_sender(connection) as sender,
    ):
        agent = InferAgent(scorer, sender, topics, infer)
        ends = await reader.ends()
        total = sum(ends.values()) - sum((await reader.positions()).values())
        with tqdm(total=total, unit=" reviews", disable=None) as progress:
            async for records in reader.until(ends):
                refused.update(error.reason for _, error in await agent.emit_events(records))
                await reader.commit()
                read += len(records)
                progress.update(len(records))
    return read, refused
