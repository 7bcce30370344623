"""Puts a worker together from its roles, runs it, and drains it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

from insightnet.cli.settings import ModelSettings
from streams.alerts.webhook import open_webhook
from streams.count.agent import CountAgent
from streams.count.partition import CounterContext
from streams.count.state_folder import claim_folder
from streams.count.windows import parse_sizes
from streams.infer.agent import InferAgent
from streams.kafka.batching import BatchLimits
from streams.kafka.connection import Connection
from streams.kafka.faust_driver import Membership
from streams.kafka.sender import open_sender
from streams.kafka.stage import Stage
from streams.kafka.topics import prepare_topics
from streams.rollouts.loading import Loader
from streams.rollouts.switcher import Switcher
from streams.rollouts.topic import history_if_readable
from streams.settings import CountSettings, InferSettings, TopicSettings, WorkerSettings
from streams.side_jobs import SideJobs

COUNT_BATCHES = BatchLimits(records=500, wait_seconds=0.25, concurrent=1, bytes=2**20)
"""Windows are published once a second at most, so a wait costs little and saves many requests."""


@dataclass(frozen=True)
class WorkerConfig:
    worker: WorkerSettings
    topics: TopicSettings
    model: ModelSettings
    infer: InferSettings
    count: CountSettings
    fetches_ahead: bool = False
    """A service downloads models as it starts, and a run over a file when it needs them."""

    @property
    def read_topics(self) -> list[str]:
        t = self.topics
        counted = [t.insights_topic, t.counts_topic, t.changelog_topic]
        return [t.reviews_topic] * self.worker.infers + counted * self.worker.counts

    @property
    def written_topics(self) -> list[str]:
        t = self.topics
        counted = [t.counts_topic, t.changelog_topic]
        inferred = [t.insights_topic]
        return [t.dead_letters_topic, *inferred * self.worker.infers, *counted * self.worker.counts]

    @property
    def used_topics(self) -> list[str]:
        """Those that it can't run without."""
        return sorted({*self.read_topics, *self.written_topics})


class Worker:
    def __init__(self, connection: Connection, config: WorkerConfig) -> None:
        self._connection = connection
        self._config = config
        self.stages: dict[str, Stage] = {}
        self._infer: InferAgent | None = None
        self._count: CountAgent | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Runs the agents beside the body. If one fails, the body is cancelled and this raises."""
        config = self._config
        connection, topics = self._connection, config.topics
        parse_sizes(config.count.windows)
        webhook = open_webhook(config.count) if config.worker.counts else None
        history = await history_if_readable(connection, topics.rollouts_topic)
        store = config.worker.state_dir / "bundles"
        loader = Loader(config.model, config.infer, store, config.fetches_ahead)
        served = await asyncio.to_thread(loader.first, history) if config.worker.infers else None
        layouts = await prepare_topics(connection, topics, config.used_topics)
        async with (
            open_sender(connection) as sender,
            AsyncExitStack() as held,
            asyncio.TaskGroup() as tasks,
        ):
            side_jobs = SideJobs(connection, sender, topics, config.worker.session_seconds)
            if served:
                switcher = Switcher(loader, served, sender, topics.rollouts_topic)
                agent = InferAgent(lambda: switcher.scorer, sender, topics, config.infer)
                self._add_infer(agent, switcher.scorer.net.threads)
                side_jobs.beside_infer(switcher)
                del served  # Or the first model would stay in memory after a rollout.
            if config.worker.counts:
                folder = held.enter_context(claim_folder(config.worker.state_dir))
                partitions = layouts[topics.insights_topic].partitions
                context = CounterContext(
                    connection, sender, topics, partitions, config.count, folder
                )
                self._add_count(counters := CountAgent(context, tasks))
                counters.count_by(history.taxonomy)
                side_jobs.beside_count(context, counters, webhook)
            running = await side_jobs.start(tasks)
            running += [tasks.create_task(stage.run()) for stage in self.stages.values()]
            running.append(tasks.create_task(self._look_for_outages()))
            yield
            for task in running:
                task.cancel()
            await asyncio.wait(running)
            if self._count:
                await self._count.own(set())

    async def drain(self, publish_seconds: float | None = None) -> None:
        """Finishes and commits the records in hand, and publishes their counts.

        Windows that are still due after `publish_seconds` are left to their next owner.
        """
        for stage in self.stages.values():
            await stage.drain()
        if self._count:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._count.flush(), publish_seconds)

    def why_stalled(self) -> str | None:
        limit = self._config.worker.stall_seconds
        for role, stage in self.stages.items():
            if self._stalled_seconds(stage) > limit:
                return f"the {role} agent has not moved for over {limit} s"
        return None

    def why_unready(self) -> str | None:
        if not self.stages:
            return "loading the model and reaching Kafka"
        for role, stage in self.stages.items():
            if not stage.is_ready:
                return f"the {role} agent is joining or leaving its group"
        if self._count and not self._count.recovered:
            return "recovering the counts"
        return None

    def _add_infer(self, agent: InferAgent, threads: int) -> None:
        config = self._config
        wait_seconds = config.infer.batch_wait_ms / 1000
        # Under a light load a batch is one thread's work, and one more is being parsed or sent.
        limits = BatchLimits(config.infer.batch_size, wait_seconds, concurrent=threads + 1)
        membership = self._membership("infer", config.worker.start_offset)
        self._infer = agent
        self.stages["infer"] = Stage(
            "infer", config.topics.reviews_topic, membership, agent.handle, limits
        )

    def _add_count(self, agent: CountAgent) -> None:
        topic = self._config.topics.insights_topic
        membership = self._membership("count", "earliest")
        membership.fetch_min_bytes = COUNT_BATCHES.bytes // 8
        self._count = agent
        self.stages["count"] = Stage(
            "count", topic, membership, agent.handle, COUNT_BATCHES, agent.own
        )

    def _stalled_seconds(self, stage: Stage) -> float:
        """Waiting for Kafka or the registry is no stall: a restart would not help."""
        outages = [part.outage_at for part in (self._connection, self._infer) if part]
        return time.monotonic() - max(stage.moved_at, *outages)

    async def _look_for_outages(self) -> None:
        """A client that waits for Kafka doesn't say so, so a still agent prompts a look."""
        limit = self._config.worker.stall_seconds
        while True:
            await asyncio.sleep(limit / 10)
            if max(map(self._stalled_seconds, self.stages.values())) > limit / 5:
                await self._connection.probe()

    def _membership(self, role: str, start_offset: str) -> Membership:
        group = f"{self._config.topics.group}-{role}"
        return Membership(
            self._connection, group, start_offset, self._config.worker.session_seconds
        )
