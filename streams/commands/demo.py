import asyncio
import tempfile
import time
import uuid
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import click

from insightnet.cli.options import FOLDER, POSITIVE, option, settings
from insightnet.cli.reading import FILE_OR_URL, ReadSettings, ReviewInput, refuse_to_overwrite
from insightnet.cli.settings import ModelSettings
from insightnet.reading.rows import Row
from insightnet.review import Review
from streams.commands.running import run_command
from streams.count.windows import parse_sizes
from streams.demo import SAMPLE_REVIEWS
from streams.demo.broker import in_process_broker
from streams.demo.playback import CHUNK_BYTES, Audience, play
from streams.demo.report import Report
from streams.demo.story import STORY_RATE, age_hours, paced, story
from streams.kafka.connection import Connection
from streams.observer.settings import SiteSettings
from streams.settings import (
    BrokerSettings,
    CountSettings,
    InferSettings,
    TopicSettings,
    WorkerSettings,
)
from streams.worker import Worker, WorkerConfig

_OUTPUTS = ("insights", "topic-counts", "dead-letters")
_PACED_CHUNK_BYTES = 20_000
"""About ten of the samples."""


@click.command()
@click.argument("source", type=FILE_OR_URL, default=str(SAMPLE_REVIEWS))
@option("out", "A folder for insights, topic-counts and dead-letters as JSON Lines.", type=FOLDER)
@option("serve", "Show the Observer filling, and stay up until interrupted.", default=False)
@option("rate", f"Reviews a second; {STORY_RATE} for the samples with --serve.", type=POSITIVE)
@settings(
    model=ModelSettings,
    infer=InferSettings,
    reading=ReadSettings,
    count=CountSettings,
    broker=BrokerSettings,
    site=SiteSettings,
)
def demo(
    source: str,
    out: Path | None,
    serve: bool,
    rate: int | None,
    model: ModelSettings,
    infer: InferSettings,
    reading: ReadSettings,
    count: CountSettings,
    broker: BrokerSettings,
    site: SiteSettings,
) -> None:
    """Run the reviews of SOURCE, or sample reviews, through a broker and a Faust worker.

    SOURCE is anything that `convert` reads. The broker runs in this process unless --broker names
    one; there the demo makes topics of its own, and deletes them afterwards. With --serve, the
    Observer's database and any corrections go too.
    """
    if out and not reading.rejects:
        reading = replace(reading, rejects=out / "rejects.jsonl")
    reviews = ReviewInput(source, reading)
    items: Iterable[Review | Row] = reviews.with_bad_rows()
    if serve and source == str(SAMPLE_REVIEWS):
        items, rate = (told := story()), rate or STORY_RATE
        # Made-up alerts are for the site, and never for a webhook that the environment names.
        count = CountSettings(count.windows, count.alerts, age_hours(told), alert_settle_seconds=0)
    items = paced(items, rate) if rate else items
    chunk_bytes = _PACED_CHUNK_BYTES if rate else CHUNK_BYTES
    infer = replace(infer, map=())  # The reader has done the mapping.
    prefix = f"insightnet-demo-{uuid.uuid4().hex[:8]}-" if broker.broker else ""
    topics = TopicSettings().prefixed(prefix)
    longest_window = parse_sizes(count.windows)[-1].name
    with ExitStack() as stack:
        files: dict[str, BinaryIO] = {}
        if out:
            out.mkdir(parents=True, exist_ok=True)
            for name in _OUTPUTS:
                refuse_to_overwrite(source, path := out / f"{name}.jsonl", "--out")
                files[prefix + name] = stack.enter_context(path.open("wb"))
        if not broker.broker:
            broker = BrokerSettings(stack.enter_context(in_process_broker()))
        state_dir = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="insightnet-")))
        config = WorkerConfig(WorkerSettings(state_dir=state_dir), topics, model, infer, count)
        show = _Show(
            Connection(broker),
            config,
            Report(topics, longest_window, files),
            chunk_bytes,
            bool(prefix),
        )
        click.echo(
            f"Playing {Path(reviews.name).name} through the broker at {broker.broker}", err=True
        )
        run_command(show.serve(items, site) if serve else show.run(items), "error")
    reviews.exit()


@dataclass(frozen=True)
class _Show:
    connection: Connection
    config: WorkerConfig
    report: Report
    chunk_bytes: int
    deletes_topics: bool

    async def run(self, items: Iterable[Review | Row]) -> None:
        started = time.monotonic()
        async with self._worker() as worker:
            played = await play(
                items,
                self.connection,
                self.config.topics,
                worker,
                self.report.add,
                chunk_bytes=self.chunk_bytes,
            )
        self.report.show(played, time.monotonic() - started)

    async def serve(self, items: Iterable[Review | Row], site: SiteSettings) -> None:
        from streams.observer.service import open_store, serving, until_stopped

        kafka = self.connection, self.config.topics
        stopped, is_full = asyncio.create_task(until_stopped()), asyncio.Event()

        async def stay() -> None:
            click.echo("All reviews are in. The Observer stays up until Ctrl-C", err=True)
            is_full.set()
            await stopped

        with open_store(self.config.worker.state_dir / "observer.db", site.catalogue) as store:
            async with (
                self._worker() as worker,
                serving(store, site, kafka) as observer,
                asyncio.TaskGroup() as tasks,
            ):
                assert observer.follower, "it was given Kafka"
                click.echo(f"The Observer is at {observer.url}", err=True)
                audience = Audience(observer.follower, stay)
                playing = tasks.create_task(
                    play(
                        items,
                        *kafka,
                        worker,
                        self.report.add,
                        audience=audience,
                        chunk_bytes=self.chunk_bytes,
                    )
                )
                await stopped
                if not is_full.is_set():
                    playing.cancel()

    @asynccontextmanager
    async def _worker(self) -> AsyncIterator[Worker]:
        worker = Worker(self.connection, self.config)
        try:
            async with worker.running():
                yield worker
        finally:
            if self.deletes_topics and worker.stages:
                async with self.connection.admin() as admin:
                    await admin.delete_topics(list(self.config.topics.names))
