"""Reads insight events from JSON Lines, as `analyze`, `tail` and `demo --out` write them."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from insightnet.errors import InsightNetError
from insightnet.events import InsightEvent
from insightnet.lines import read_lines

_DECODER = msgspec.json.Decoder(InsightEvent)


def read_events(path: Path) -> Iterator[InsightEvent]:
    """Every event in order, with repeats and deletions. `path` may be gzipped, or `-`."""
    return (_decode(path, number, line) for number, line in read_lines(path))


def latest_events(path: Path) -> Iterator[InsightEvent]:
    """The event that counts for each review, in order of product and review id.

    That is the one of highest rank, and the last of equals. A deleted review has none. The whole
    file is checked, and its winning lines are held, before the first event is given.
    """
    winners: dict[tuple[str, str], tuple[str, bytes | None]] = {}
    for number, line in read_lines(path):
        event = _decode(path, number, line)
        review = event.product_id, event.review_id
        if review not in winners or event.rank >= winners[review][0]:
            winners[review] = event.rank, None if event.deleted else line
    return (_DECODER.decode(won) for review in sorted(winners) if (won := winners[review][1]))


def _decode(path: Path, number: int, line: bytes) -> InsightEvent:
    try:
        return _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InsightNetError(
            f"{path}, line {number} is not an insight event: {error}. "
            "`insightnet analyze` and `insightnet tail insights` write such events"
        ) from error
