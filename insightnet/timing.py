"""Reports how long each stage of the work takes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

StageObserver = Callable[[str, float], None]
"""Is told a stage's name and the seconds that it took. Called from any thread."""


@contextmanager
def timed(observe: StageObserver | None, stage: str) -> Iterator[None]:
    started = perf_counter()
    yield
    if observe:
        observe(stage, perf_counter() - started)
