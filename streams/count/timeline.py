"""The part of a ledger that alerts read: each product's reviews in order of time.

It changes in the same atomic write as the counts, so it is as exact as they are.
"""

import time
from itertools import islice, takewhile
from typing import Any

import msgspec
from rocksdict import WriteBatch

from streams.alerts.finding import Observation, observation_of, time_order
from streams.count.contributions import Contribution

# Key prefixes, beside the ledger's. Each is followed by a product's id.
_OBSERVATION, _SUSPECT, _BACKFILLED = b"l", b"s", b"b"

_encode = msgspec.msgpack.encode
_OBSERVED = msgspec.msgpack.Decoder(Observation)


class Timeline:
    """A review is live for `live_seconds` from its own time."""

    def __init__(self, db: Any, live_seconds: int) -> None:
        self._db = db
        self._live_seconds = live_seconds

    @property
    def live_from(self) -> int:
        return int(time.time()) - self._live_seconds

    def replace(
        self, batch: WriteBatch, old: Contribution | None, new: Contribution | None
    ) -> None:
        """Puts what counts of a review now in the place of what did.

        Only a live review that is seen for the first time makes its product a suspect, and so no
        replay, edit or new score does.
        """
        if old:
            batch.delete(_key(old))
        if not new:
            return
        batch.put(_key(new), _encode(observation := observation_of(new)))
        if new.time >= self.live_from:
            if not old and observation.faults:
                batch.put(_SUSPECT + new.product_id.encode(), b"")
        elif not old or old.model != new.model:
            batch.put(_BACKFILLED + new.product_id.encode(), _encode(time.time()))

    def next_suspect(self, after: str) -> str | None:
        """The first product past `after` that has had a live negative review since its `clear`."""
        key: bytes = next(self._db.keys(from_key=_SUSPECT + after.encode() + b"\0"), b"")
        return key.removeprefix(_SUSPECT).decode() if key.startswith(_SUSPECT) else None

    def clear(self, product_id: str) -> None:
        self._db.delete(_SUSPECT + product_id.encode())

    def backfilled_at(self, product_id: str) -> float:
        """When the product's history last gained a review that is not live."""
        stored = self._db.get(_BACKFILLED + product_id.encode())
        return msgspec.msgpack.decode(stored, type=float) if stored else 0

    def last(self, product_id: str, count: int) -> list[Observation]:
        """The oldest first."""
        prefix = _OBSERVATION + _encode(product_id)
        items = self._db.items(backwards=True, from_key=prefix + b"\xff")
        own = takewhile(lambda item: item[0].startswith(prefix), items)
        return [_OBSERVED.decode(value) for _, value in islice(own, count)][::-1]


def _key(counted: Contribution) -> bytes:
    seconds, *rest = time_order(counted)
    place = seconds.to_bytes(8) + "/".join(rest).encode()
    return _OBSERVATION + _encode(counted.product_id) + place
