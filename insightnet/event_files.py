"""Reads insight events from JSON Lines, as `analyze`, `tail` and `demo --out` write them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec

from insightnet.corrections import corrected
from insightnet.errors import InsightNetError
from insightnet.events import InsightEvent, Origin
from insightnet.lines import read_lines

_DECODER = msgspec.json.Decoder(InsightEvent)


def read_events(path: Path) -> Iterator[InsightEvent]:
    """Every event in order, with repeats and deletions. `path` may be gzipped, or `-`."""
    return (_decode(path, number, line) for number, line in read_lines(path))


def latest_events(path: Path) -> Iterator[InsightEvent]:
    """The event that counts for each review, in order of product and review id.

    That is the model's of highest rank, and the last of equals, with an analyst's correction if
    one stands. A deleted review has none. The whole file is checked, and its winning lines are
    held, before the first event is given.
    """
    winners: dict[Origin, dict[tuple[str, str], tuple[str, bytes]]] = defaultdict(dict)
    for number, line in read_lines(path):
        event = _decode(path, number, line)
        review, rivals = (event.product_id, event.review_id), winners[event.origin]
        if review not in rivals or event.rank >= rivals[review][0]:
            rivals[review] = event.rank, line

    def counting() -> Iterator[InsightEvent]:
        for review, (_, line) in sorted(winners["model"].items()):
            if not (event := _DECODER.decode(line)).deleted:
                correction = winners["correction"].get(review)
                yield corrected(event, _DECODER.decode(correction[1]) if correction else None)

    return counting()


def _decode(path: Path, number: int, line: bytes) -> InsightEvent:
    try:
        return _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InsightNetError(
            f"{path}, line {number} is not an insight event: {error}. "
            "`insightnet analyze` and `insightnet tail insights` write such events"
        ) from error
