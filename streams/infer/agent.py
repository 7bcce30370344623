"""What the infer agent does with a micro-batch of review records."""

import asyncio
import logging
import math
import time
from collections.abc import Callable

from insightnet.errors import InvalidReviewError
from insightnet.events import InsightEvent
from insightnet.timing import timed
from streams.dead_letters import send_dead_letters
from streams.infer.encoding import to_record
from streams.infer.scorer import Outcome, Scorer
from streams.kafka.connection import RETRY_SECONDS
from streams.kafka.records import Record
from streams.kafka.sender import Sender
from streams.monitoring import metrics
from streams.monitoring.delivered import count_delivered
from streams.settings import InferSettings, TopicSettings

log = logging.getLogger(__name__)


class InferAgent:
    """`scorer` is asked for each batch, since a rollout changes the answer."""

    def __init__(
        self,
        scorer: Callable[[], Scorer],
        sender: Sender,
        topics: TopicSettings,
        settings: InferSettings,
    ) -> None:
        self._scorer = scorer
        self._sender = sender
        self._topics = topics
        self._settings = settings
        self.outage_at = -math.inf
        """When the schema registry was last seen to be away, by the monotonic clock."""

    async def handle(self, records: list[Record]) -> None:
        """Each record ends as an event or as a dead letter, and Kafka has them all on return."""
        refused = await self.emit_events(records)
        await send_dead_letters(self._sender, self._topics.dead_letters_topic, refused)

    async def emit_events(self, records: list[Record]) -> list[tuple[Record, InvalidReviewError]]:
        """Returns the records that got no event."""
        outcomes = await self._score(records)
        events = [outcome for outcome in outcomes if isinstance(outcome, InsightEvent)]
        with timed(metrics.observe_stage, "send"):
            topic, with_text = self._topics.insights_topic, self._settings.event_text
            await self._sender.send([to_record(topic, e, with_text=with_text) for e in events])
        count_delivered(events)
        paired = zip(records, outcomes, strict=True)
        return [
            (record, error) for record, error in paired if isinstance(error, InvalidReviewError)
        ]

    async def _score(self, records: list[Record]) -> list[Outcome]:
        while True:
            try:
                return await asyncio.to_thread(self._scorer().score, records)
            except ConnectionError as outage:
                log.warning("waiting for the schema registry", extra={"cause": str(outage)})
            self.outage_at = time.monotonic()
            metrics.OUTAGES.inc()
            await asyncio.sleep(RETRY_SECONDS)
