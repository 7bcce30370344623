"""Tumbling windows in UTC, and the key of one product's window."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from insightnet.errors import InsightNetError
from insightnet.review import EPOCH

_UNIT_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_FIRST_MONDAY = 4 * 86_400
_KEY = msgspec.json.Decoder(tuple[str, str, datetime])


class WindowSize(NamedTuple):
    name: str
    seconds: int

    def start_of(self, time: int) -> int:
        """Weeks start on Mondays. Other sizes are counted from the epoch."""
        anchor = _FIRST_MONDAY if self.name.endswith("w") else 0
        return time - (time - anchor) % self.seconds


class Window(NamedTuple):
    product_id: str
    size: WindowSize
    start: datetime

    @property
    def end(self) -> datetime:
        return self.start + timedelta(seconds=self.size.seconds)


def parse_sizes(names: str) -> tuple[WindowSize, ...]:
    """Reads a list such as "1h,1d,1w". The result is ordered by length."""
    sizes = set()
    for name in names.lower().replace(",", " ").split() or [""]:
        if not (match := re.fullmatch(r"([1-9]\d{0,3})([mhdw])", name)):
            raise InsightNetError(f"--windows: {name!r} is not a size such as 15m, 1h, 1d or 1w")
        sizes.add(WindowSize(name, int(match[1]) * _UNIT_SECONDS[match[2]]))
    return tuple(sorted(sizes, key=lambda size: (size.seconds, size.name)))


def window_key(product_id: str, size: WindowSize, time: int) -> bytes:
    """The key in the counts topic: `["tent-2p","1d","2026-03-01T00:00:00Z"]`."""
    start = EPOCH + timedelta(seconds=size.start_of(time))
    return msgspec.json.encode((product_id, size.name, start))


def parse_key(key: bytes, sizes: tuple[WindowSize, ...]) -> Window | None:
    """None unless `key` is one that `window_key` gives for one of `sizes`."""
    try:
        product_id, name, start = _KEY.decode(key)
        size = next(size for size in sizes if size.name == name)
        window = Window(product_id, size, start)
        is_ours = window_key(product_id, size, int(window.end.timestamp()) - 1) == key
    except (ValueError, OverflowError, StopIteration):
        return None
    return window if is_ours else None
