import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import click

from insightnet.cli.options import FOLDER, INPUT_FILE, option, settings
from insightnet.cli.settings import ModelSettings
from streams.commands.running import run_command
from streams.count.windows import parse_sizes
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

SAMPLE_REVIEWS = Path(__file__).parents[1] / "demo" / "sample_reviews.jsonl"
_OUTPUTS = ("insights", "topic-counts", "dead-letters")


@click.command()
@click.argument("file", type=INPUT_FILE, default=SAMPLE_REVIEWS)
@option("out", "A folder for insights, topic-counts and dead-letters as JSON Lines.", type=FOLDER)
@settings(model=ModelSettings, infer=InferSettings, count=CountSettings, broker=BrokerSettings)
def demo(
    file: Path,
    out: Path | None,
    model: ModelSettings,
    infer: InferSettings,
    count: CountSettings,
    broker: BrokerSettings,
) -> None:
    """Run the reviews in FILE, or sample reviews, through a broker and a Faust worker.

    FILE is JSON Lines, gzipped or not, or -. The broker runs in this process unless --broker names
    one; there the demo makes topics of its own, and deletes them afterwards.
    """
    prefix = f"insightnet-demo-{uuid.uuid4().hex[:8]}-" if broker.broker else ""
    insights, counts, letters = outputs = [f"{prefix}{name}" for name in _OUTPUTS]
    topics = TopicSettings(f"{prefix}reviews", insights, counts, letters, group=f"{prefix}worker")
    longest_window = parse_sizes(count.windows)[-1].name
    with ExitStack() as stack:
        files: dict[str, BinaryIO] = {}
        if out:
            out.mkdir(parents=True, exist_ok=True)
            for topic, name in zip(outputs, _OUTPUTS, strict=True):
                if (path := out / f"{name}.jsonl").resolve() == file.resolve():
                    raise click.UsageError(f"--out would overwrite {file}")
                files[topic] = stack.enter_context(path.open("wb"))
        if not broker.broker:
            broker = BrokerSettings(stack.enter_context(in_process_broker()))
        state_dir = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="insightnet-")))
        config = WorkerConfig(WorkerSettings(state_dir=state_dir), topics, model, infer, count)
        report = Report(topics, longest_window, files)
        click.echo(f"Playing {file.name} through the broker at {broker.broker}", err=True)
        started = time.monotonic()
        played = run_command(_run(file, Connection(broker), config, report, bool(prefix)), "error")
        report.show(played, time.monotonic() - started)


async def _run(
    file: Path, connection: Connection, config: WorkerConfig, report: Report, delete_topics: bool
) -> int:
    worker = Worker(connection, config)
    try:
        async with worker.running():
            return await play(file, connection, config.topics, worker, report.add)
    finally:
        if delete_topics and worker.stages:
            async with connection.admin() as admin:
                await admin.delete_topics(config.used_topics)
