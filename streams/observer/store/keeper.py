"""Gives the store one thread, in which reads and writes take turns."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from streams.observer.store.store import Store

P = ParamSpec("P")
T = TypeVar("T")

SLICE_REVIEWS = 100
"""Long jobs go in slices of this many reviews, so that a view waits for one slice at most."""
TIDY_SECONDS = 1


class Keeper:
    """Each view sees one state. With threads side by side, every step of a view would also wait
    for the interpreter's lock, which ingestion holds for 5 ms at a time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, "observer-store")

    async def run(
        self, job: Callable[Concatenate[Store, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        work = partial(job, self._store, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def keep_tidy(self) -> None:
        while True:
            await self.run(Store.flush)
            if not await self.run(Store.recount, SLICE_REVIEWS):
                await asyncio.sleep(TIDY_SECONDS)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._store.flush()
