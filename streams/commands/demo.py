import tempfile
import time
import uuid
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import click

from insightnet.cli.options import FOLDER, option, settings
from insightnet.cli.reading import FILE_OR_URL, ReadSettings, ReviewInput, refuse_to_overwrite
from insightnet.cli.settings import ModelSettings
from streams.commands.running import run_command
from streams.count.windows import parse_sizes
from streams.demo import SAMPLE_REVIEWS
from streams.demo.broker import in_process_broker
from streams.demo.playback import play
from streams.demo.report import Report
from streams.kafka.connection import Connection
from streams.settings import (
    BrokerSettings,
    CountSettings,
    InferSettings,
    TopicSettings,
    WorkerSettings,
)
from streams.worker import Worker, WorkerConfig

_OUTPUTS = ("insights", "topic-counts", "dead-letters")


@click.command()
@click.argument("source", type=FILE_OR_URL, default=str(SAMPLE_REVIEWS))
@option("out", "A folder for insights, topic-counts and dead-letters as JSON Lines.", type=FOLDER)
@settings(
    model=ModelSettings,
    infer=InferSettings,
    reading=ReadSettings,
    count=CountSettings,
    broker=BrokerSettings,
)
def demo(
    source: str,
    out: Path | None,
    model: ModelSettings,
    infer: InferSettings,
    reading: ReadSettings,
    count: CountSettings,
    broker: BrokerSettings,
) -> None:
    """Run the reviews of SOURCE, or sample reviews, through a broker and a Faust worker.

    SOURCE is anything that `convert` reads. The broker runs in this process unless --broker names
    one; there the demo makes topics of its own, and deletes them afterwards.
    """
    if out and not reading.rejects:
        reading = replace(reading, rejects=out / "rejects.jsonl")
    reviews = ReviewInput(source, reading)
    infer = replace(infer, map=())  # The reader has done the mapping.
    prefix = f"insightnet-demo-{uuid.uuid4().hex[:8]}-" if broker.broker else ""
    insights, counts, letters = outputs = [f"{prefix}{name}" for name in _OUTPUTS]
    topics = TopicSettings(f"{prefix}reviews", insights, counts, letters, group=f"{prefix}worker")
    longest_window = parse_sizes(count.windows)[-1].name
    with ExitStack() as stack:
        files: dict[str, BinaryIO] = {}
        if out:
            out.mkdir(parents=True, exist_ok=True)
            for topic, name in zip(outputs, _OUTPUTS, strict=True):
                refuse_to_overwrite(source, path := out / f"{name}.jsonl", "--out")
                files[topic] = stack.enter_context(path.open("wb"))
        if not broker.broker:
            broker = BrokerSettings(stack.enter_context(in_process_broker()))
        state_dir = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="insightnet-")))
        config = WorkerConfig(WorkerSettings(state_dir=state_dir), topics, model, infer, count)
        report = Report(topics, longest_window, files)
        click.echo(
            f"Playing {Path(reviews.name).name} through the broker at {broker.broker}", err=True
        )
        started = time.monotonic()
        played = run_command(
            _run(reviews, Connection(broker), config, report, bool(prefix)), "error"
        )
        report.show(played, time.monotonic() - started)
    reviews.exit()


async def _run(
    reviews: ReviewInput,
    connection: Connection,
    config: WorkerConfig,
    report: Report,
    delete_topics: bool,
) -> int:
    worker = Worker(connection, config)
    try:
        async with worker.running():
            return await play(
                reviews.with_bad_rows(), connection, config.topics, worker, report.add
            )
    finally:
        if delete_topics and worker.stages:
            async with connection.admin() as admin:
                await admin.delete_topics(config.used_topics)
