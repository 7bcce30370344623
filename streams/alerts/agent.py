"""Looks at the products that have had a live negative review, and emits what is news.

It works beside the counter, on its state, and the counter never waits for it. The alerts topic is
its memory: it reads that to the end before it emits, so a new owner repeats no alert.
"""

import asyncio
import logging
import time
from collections import defaultdict
from datetime import UTC, datetime

from msgspec.structs import replace

from insightnet.errors import InsightNetError
from streams.alerts.finding import Finding, find_alerts, is_news
from streams.alerts.quotes import with_quotes
from streams.alerts.records import Alert, alert_record, read_alerts
from streams.alerts.rule import HISTORY_REVIEWS
from streams.count.agent import CountAgent
from streams.count.partition import CounterContext
from streams.kafka.reader import Reader, open_reader
from streams.kafka.topics import partitions_of
from streams.monitoring import metrics

log = logging.getLogger(__name__)

IDLE_SECONDS = 0.5
SEND_SECONDS = 20
"""A rebalance waits for an alert that is being sent, and must not wait for long."""
REST = 4
"""After each look it rests this many times as long. Under load, looks are rarer and see more."""


class AlertAgent:
    def __init__(self, context: CounterContext, counters: CountAgent) -> None:
        self._context = context
        self._counters = counters
        self._told: dict[str, dict[str, Alert]] = defaultdict(dict)
        """The last alert of each product and topic."""

    async def run(self) -> None:
        """Runs until cancelled. A product stays a suspect until its alerts are in Kafka."""
        connection = self._context.connection
        partitions = await partitions_of(connection, self._context.topics.alerts_topic)
        async with open_reader(connection, partitions) as told:
            while True:
                for partition in range(self._context.partitions):
                    await self._look_through(partition, told)
                await asyncio.sleep(IDLE_SECONDS)

    async def _look_through(self, partition: int, told: Reader) -> None:
        product_id: str | None = ""
        while (timeline := self._counters.timeline(partition)) and (
            product_id := timeline.next_suspect(product_id or "")
        ):
            started, news = time.thread_time(), []
            settled_at = time.time() - self._context.settings.alert_settle_seconds
            if timeline.backfilled_at(product_id) <= settled_at:
                reviews = timeline.last(product_id, HISTORY_REVIEWS)
                found = find_alerts(product_id, reviews, timeline.live_from, datetime.now(UTC))
                if not (news := [finding for finding in found if self._is_news(finding.alert)]):
                    timeline.clear(product_id)
            await asyncio.sleep(REST * (time.thread_time() - started))
            for finding in news:
                await self._emit(finding, partition, told)

    async def _emit(self, finding: Finding, partition: int, told: Reader) -> None:
        async for records in told.until(await told.ends()):
            for earlier in read_alerts(records):
                self._remember(earlier)
        if not self._is_news(finding.alert):
            return
        context = self._context
        place = context.topics.insights_topic, partition
        alert = await with_quotes(context.connection, place, finding, self._counters.taxonomy)
        async with self._counters.ownership:
            if not self._counters.timeline(partition):
                return
            await self._send(alert)
        self._remember(alert)
        metrics.ALERTS.inc()
        log.info("alert", extra={"alert_id": alert.alert_id})

    async def _send(self, alert: Alert) -> None:
        topic = self._context.topics.alerts_topic
        try:
            async with asyncio.timeout(SEND_SECONDS):
                await self._context.sender.send([alert_record(topic, alert)])
        except TimeoutError:
            raise InsightNetError(f"the topic {topic} takes no records") from None

    def _is_news(self, alert: Alert) -> bool:
        earlier = self._told.get(alert.product_id, {}).values()
        return is_news(alert, earlier, self._counters.taxonomy)

    def _remember(self, alert: Alert) -> None:
        told = self._told[alert.product_id]
        if alert.until >= told.get(alert.l3, alert).until:
            told[alert.l3] = replace(alert, quotes=[])
