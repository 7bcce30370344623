"""Runs the parts of a worker that it can do without, for as long as Kafka refuses them.

Corrections, rollouts and alerts have topics and groups of their own, which a deployment's ACLs
may not allow. That must stop neither inference nor counting.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from aiokafka.errors import KafkaError

from insightnet.errors import InsightNetError
from streams.monitoring import metrics

log = logging.getLogger(__name__)

REFUSALS = (KafkaError, InsightNetError)
FIRST_WAIT_SECONDS = 2
LONGEST_WAIT_SECONDS = 60
SOUND_AFTER_SECONDS = 5


class Feature(NamedTuple):
    name: str
    topic: str
    work: Callable[[], Awaitable[None]]
    """Runs until cancelled. It is started anew after a refusal, and must then miss nothing."""


async def keep_running(feature: Feature, prepare: Callable[[str], Awaitable[object]]) -> None:
    """`prepare` makes and checks the feature's topic, before each attempt."""
    blocked, wait = metrics.BLOCKED.labels(feature.name), FIRST_WAIT_SECONDS
    while True:
        recovery = asyncio.get_running_loop().call_later(SOUND_AFTER_SECONDS, blocked.set, 0)
        try:
            await prepare(feature.topic)
            await feature.work()
        except REFUSALS as error:
            blocked.set(1)
            log.warning("feature blocked", extra={"feature": feature.name, "cause": str(error)})
        finally:
            recovery.cancel()
        await asyncio.sleep(wait)
        wait = min(2 * wait, LONGEST_WAIT_SECONDS)
