"""What a worker does beside inferring and counting: rollouts, corrections and alerts."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from functools import partial

from streams.alerts.agent import AlertAgent
from streams.alerts.webhook import Webhook
from streams.corrections import forward_corrections
from streams.count.agent import CountAgent
from streams.count.partition import CounterContext
from streams.dead_letters import send_dead_letters
from streams.kafka.connection import Connection
from streams.kafka.features import REFUSALS, Feature, keep_running
from streams.kafka.records import Record
from streams.kafka.relay import Relay
from streams.kafka.sender import Sender
from streams.kafka.topics import prepare_topics
from streams.rollouts.history import History
from streams.rollouts.switcher import Switcher
from streams.rollouts.topic import follow_history
from streams.settings import TopicSettings

CORRECTIONS_AT_ONCE = 200
PREPARE_SECONDS = 15
"""The longest that these topics may hold up a worker's start."""


class SideJobs:
    def __init__(
        self, connection: Connection, sender: Sender, topics: TopicSettings, session_seconds: int
    ) -> None:
        self._connection = connection
        self._sender = sender
        self._topics = topics
        self._session_seconds = session_seconds
        self._switcher: Switcher | None = None
        self._followers: list[Callable[[History], None]] = []
        self._features = [Feature("rollouts", topics.rollouts_topic, self._follow_rollouts)]

    def beside_infer(self, switcher: Switcher) -> None:
        self._switcher = switcher
        self._followers.append(switcher.follow)
        topic = self._topics.corrections_topic
        forward = partial(self._relay(topic, "correct").run, self._forward, CORRECTIONS_AT_ONCE)
        self._features.append(Feature("corrections", topic, forward))

    def beside_count(
        self, context: CounterContext, counters: CountAgent, webhook: Webhook | None
    ) -> None:
        self._followers.append(lambda history: counters.count_by(history.taxonomy))
        topic = self._topics.alerts_topic
        if context.settings.alerts:
            self._features.append(Feature("alerts", topic, AlertAgent(context, counters).run))
        if webhook:
            post = partial(self._relay(topic, "webhook").run, webhook.deliver, 1)
            self._features.append(Feature("webhook", topic, post))

    async def start(self, tasks: asyncio.TaskGroup) -> list[asyncio.Task[None]]:
        """On return, the topics that may be created exist."""
        prepare = partial(prepare_topics, self._connection, self._topics)
        prepared = {feature.topic for feature in self._features}
        try:
            await asyncio.wait_for(prepare(prepared), PREPARE_SECONDS)
        except (*REFUSALS, TimeoutError):
            prepared = set()

        async def prepare_again(topic: str) -> None:
            if topic not in prepared:
                await prepare([topic])
            prepared.discard(topic)

        jobs = [keep_running(feature, prepare_again) for feature in self._features]
        jobs += [self._switcher.run()] if self._switcher else []
        return list(map(tasks.create_task, jobs))

    async def _follow_rollouts(self) -> None:
        topic = self._topics.rollouts_topic
        async with aclosing(follow_history(self._connection, topic)) as histories:
            async for history in histories:
                for follow in self._followers:
                    follow(history)

    async def _forward(self, records: list[Record]) -> bool:
        refused = await forward_corrections(self._sender, self._topics.insights_topic, records)
        await send_dead_letters(self._sender, self._topics.dead_letters_topic, refused)
        return True

    def _relay(self, topic: str, role: str) -> Relay:
        return Relay(self._connection, topic, f"{self._topics.group}-{role}", self._session_seconds)
