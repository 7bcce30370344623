"""The command line with a planted fault: a batch is marked done before its results are sent."""

from typing import Any

from insightnet.cli import main
from streams.kafka.batching import Batcher, BatchLimits, Handler
from streams.kafka.records import Record

_sound_init = Batcher.__init__


def _faulty_init(self: Batcher, handle: Handler, on_done: Any, limits: BatchLimits) -> None:
    async def acknowledge_and_handle(batch: list[Record]) -> None:
        on_done(batch)
        await handle(batch)

    _sound_init(self, acknowledge_and_handle, lambda batch: None, limits)


if __name__ == "__main__":
    setattr(Batcher, "__init__", _faulty_init)  # noqa: B010
    main()
