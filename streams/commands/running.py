"""Runs a command's coroutine, and reports Kafka's refusals as plain errors."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from aiokafka.errors import KafkaError

from insightnet.errors import InsightNetError
from streams.monitoring.logs import configure_logs

T = TypeVar("T")


def run_command(work: Coroutine[Any, Any, T], log_level: str = "warning") -> T:
    """For commands that a person watches: libraries' retries are left out of the logs."""
    configure_logs(log_level, libraries=logging.CRITICAL)
    try:
        return asyncio.run(work)
    except Exception as error:
        raise explained(error) from None


def explained(error: BaseException) -> BaseException:
    """The failure inside any task groups, as an InsightNetError where it is Kafka's."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return InsightNetError(f"Kafka refused: {error}") if isinstance(error, KafkaError) else error
