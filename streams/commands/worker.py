import asyncio
import logging
import os
import signal
import sys
from typing import Any, NoReturn

import click

from insightnet.cli.options import option, settings
from insightnet.cli.settings import ModelSettings
from insightnet.errors import InsightNetError
from streams.commands.running import explained, run_command
from streams.dry_run import preview
from streams.kafka.connection import Connection
from streams.monitoring.logs import configure_logs, tame_hub
from streams.monitoring.server import serve
from streams.settings import (
    BrokerSettings,
    CountSettings,
    InferSettings,
    TopicSettings,
    WorkerSettings,
)
from streams.worker import Worker, WorkerConfig

log = logging.getLogger(__name__)


@click.command()
@option("dry_run", "Check access and preview 20 records, writing nothing.", default=False)
@settings(
    worker=WorkerSettings,
    broker=BrokerSettings,
    topics=TopicSettings,
    model=ModelSettings,
    infer=InferSettings,
    count=CountSettings,
)
def worker(dry_run: bool, broker: BrokerSettings, **groups: Any) -> None:
    """Turn reviews into insight events, windowed counts and alerts, until SIGTERM or SIGINT.

    Missing topics are created. Start more workers to share the partitions.
    """
    config = WorkerConfig(**groups, fetches_ahead=True)
    if dry_run:
        sys.exit(0 if run_command(preview(Connection(broker), config), "info") else 1)
    connection = Connection(broker, patient=True)
    configure_logs(config.worker.log_level)
    if config.worker.infers:
        tame_hub()
    asyncio.run(_serve(Worker(connection, config), config.worker))


async def _serve(worker: Worker, settings: WorkerSettings) -> None:
    loop, serving = asyncio.get_running_loop(), asyncio.current_task()
    stopping = asyncio.Event()

    def stop() -> None:
        log.info("draining")
        stopping.set()
        loop.call_later(settings.drain_seconds, _fail, InsightNetError("draining took too long"))
        if serving and not worker.stages:
            serving.cancel()  # Nothing has been read yet, and Kafka may be away for long.

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop)
    try:
        async with (
            serve(
                settings.http_host,
                settings.http_port,
                stalled=worker.why_stalled,
                unready=worker.why_unready,
            ),
            worker.running(),
        ):
            await stopping.wait()
            await worker.drain(publish_seconds=settings.drain_seconds / 3)
    except asyncio.CancelledError as error:
        if not stopping.is_set():
            _fail(error)
    except Exception as error:
        _fail(explained(error))
    log.info("stopped")


def _fail(error: BaseException) -> NoReturn:
    """Exits at once: a thread that hangs in the model must not keep a broken worker alive."""
    if isinstance(error, InsightNetError | OSError):
        log.error(str(error))
    else:
        log.error("the worker failed", exc_info=error)
    os._exit(1)
