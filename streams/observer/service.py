"""Puts the Observer together: the store, its source and the site."""

import asyncio
import signal
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from insightnet.errors import InsightNetError
from streams.kafka.connection import Connection
from streams.observer.catalogue import read_catalogue
from streams.observer.follower import Follower
from streams.observer.settings import SiteSettings
from streams.observer.store.database import open_database
from streams.observer.store.keeper import Keeper
from streams.observer.store.store import Store
from streams.observer.views.suggestions import phrase_vectors
from streams.observer.web.app import build_app
from streams.observer.web.security import Guard
from streams.settings import TopicSettings


@dataclass(frozen=True)
class Observer:
    url: str
    keeper: Keeper
    follower: Follower | None


@contextmanager
def open_store(database: Path, catalogue: Path | None = None) -> Iterator[Store]:
    listed = read_catalogue(catalogue) if catalogue else {}
    with open_database(database) as db:
        yield Store(db, listed)


@asynccontextmanager
async def serving(
    store: Store, site: SiteSettings, kafka: tuple[Connection, TopicSettings] | None
) -> AsyncIterator[Observer]:
    """Serves beside the body, which must leave the store to the keeper. A failed write ends it."""
    guard = Guard(site)
    await asyncio.to_thread(phrase_vectors)  # Or the first to open a product would wait for it.
    with closing(Keeper(store)) as keeper:
        follower = Follower(*kafka, keeper) if kafka else None
        app = build_app(keeper, follower, guard)
        async with _listening(app, site) as url, asyncio.TaskGroup() as tasks:
            running = [tasks.create_task(keeper.keep_tidy())]
            running += [tasks.create_task(follower.run())] if follower else []
            yield Observer(url, keeper, follower)
            for task in running:
                task.cancel()


async def until_stopped() -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    await stopping.wait()


@asynccontextmanager
async def _listening(app: web.Application, site: SiteSettings) -> AsyncIterator[str]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, site.host, site.port).start()
        except OSError as error:
            raise InsightNetError(
                f"can't listen on {site.host}:{site.port} ({error.strerror}): set --port, 0 for any"
            ) from error
        host, port = runner.addresses[0][:2]
        yield f"http://{f'[{host}]' if ':' in host else host}:{port}"
    finally:
        await runner.cleanup()
