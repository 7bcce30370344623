"""JSON Lines, JSON documents with an array of reviews, and the App Store's Atom feed."""

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

import ijson

from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.mapping import parse_rules
from insightnet.reading import columns
from insightnet.reading.rows import ReadOptions, Row
from insightnet.reading.text import numbered_lines
from insightnet.review import MAX_NESTING, MAX_RECORD_BYTES, decode_record

_APP_ENTRY = "im:name"
"""The App Store's feed may open with an entry for the app itself, which has this key."""
_ITEM = "[]"
_OPENING, _CLOSING = ("start_map", "start_array"), ("end_map", "end_array")
_MAX_ITEM_CHARS = 4 * MAX_RECORD_BYTES


def json_rows(start: str, text: IO[str], options: ReadOptions, is_lines: bool) -> Iterator[Row]:
    start = start.lstrip("\ufeff \t\r\n")
    first_line, _, rest = start.partition("\n")
    if (_is_json(first_line) and rest.strip()) or (is_lines and not start.startswith("[")):
        return _lines(text)
    location = _locate(start, options)
    return _lines(text) if location is None else _items(text, location)


def _lines(text: IO[str]) -> Iterator[Row]:
    for number, line in numbered_lines(text):
        if line := line.strip():
            try:
                yield Row(number, "line", decode_record(line.encode(errors="surrogatepass")))
            except InvalidReviewError as problem:
                yield Row(number, "line", line, problem)


def _is_json(line: str) -> bool:
    with suppress(InvalidReviewError):
        decode_record(line.encode())
        return True
    return False


class _Location(NamedTuple):
    """Where a document's first reviews are. Others as deep with the same text key count too."""

    path: tuple[str, ...]
    text_keys: frozenset[str] = frozenset()


def _locate(start: str, options: ReadOptions) -> _Location | None:
    """None if `start` is no single document."""
    keys: dict[tuple[str, ...], set[str]] = {}
    walk = _Walk()
    with suppress(ijson.JSONError):
        for event, value in islice(
            ijson.basic_parse(io.BytesIO(start.encode()), buf_size=256), 20_000
        ):
            if event not in ("map_key", "start_array", "end_map", "end_array") and walk.path:
                keys.setdefault(tuple(walk.path[:-1]), set()).add(walk.path[-1])
            walk.step(event, value)
            if len(walk.path) > MAX_NESTING:
                break
    rules = [f"{field}={path.split('.')[0]}" for field, path in parse_rules(options.map).items()]
    # An array's items come before a lone object, and then the surest and the shallowest.
    ranked = [
        (path[-1:] == (_ITEM,) and strength > 1, strength, -len(path), path)
        for path, names in keys.items()
        if (strength := columns.recognised(names, rules)) and "metadata" not in path
    ]
    second_line = start.partition("\n")[2].strip().partition("\n")[0]
    if is_array := start.startswith("["):
        ranked = [rank for rank in ranked if rank[-1][-1] == _ITEM]
    if is_array and not ranked:
        return _Location((_ITEM,))
    if ranked and (is_array or not _is_json(second_line)):
        path = max(ranked)[-1]
        return _Location(path, frozenset(k for k in keys[path] if columns.recognised([k], rules)))
    return next((_Location(path) for path in keys if path[-1:] == (_ITEM,)), None)


class _Walk:
    """Follows a parser's events: the path to the next value, and what encloses it."""

    def __init__(self) -> None:
        self.path: list[str] = []
        self.scalars: list[dict[str, object]] = []

    def step(self, event: str, value: Any) -> None:
        if event in _OPENING:
            self.path.append(_ITEM)
            self.scalars.append({})
        elif event in _CLOSING:
            del self.path[-1], self.scalars[-1]
        elif event == "map_key":
            self.path[-1] = value
        elif self.path and columns.is_about_product(self.path[-1]):
            self.scalars[-1][self.path[-1]] = value


def _items(text: IO[str], location: _Location) -> Iterator[Row]:
    """A review inherits the product that an enclosing object names before it."""
    source, walk, number = _Metered(text), _Walk(), 0
    events = ijson.basic_parse(source, multiple_values=True)
    try:
        for event, value in events:
            if len(walk.path) != len(location.path) or event == "map_key" or event in _CLOSING:
                walk.step(event, value)
                continue
            item = _build(event, value, events)
            source.allowance = _MAX_ITEM_CHARS
            keys = item.keys() if isinstance(item, dict) else set()
            if (
                tuple(walk.path) == location.path or location.text_keys & keys
            ) and _APP_ENTRY not in keys:
                inherited = {name: v for scalars in walk.scalars for name, v in scalars.items()}
                number += 1
                yield Row(number, "item", inherited | item if isinstance(item, dict) else item)
    except ijson.JSONError as error:
        cause = str(error).partition("\n")[0]
        raise InsightNetError(f"its JSON breaks off after item {number}: {cause}") from error


def _build(event: str, value: object, events: Iterator[tuple[str, object]]) -> object:
    """The value that starts with this event. What nests too deeply for a review is cut short."""
    builder, depth = ijson.ObjectBuilder(), 0
    while True:
        depth += event in _OPENING
        if depth <= 2 * MAX_NESTING:
            builder.event(event, value)
        depth -= event in _CLOSING
        if not depth:
            return builder.value
        event, value = next(events)


class _Metered:
    """Feeds the parser, but no more for one item than a review can be."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self.allowance = _MAX_ITEM_CHARS

    def read(self, size: int) -> bytes:
        chunk = self._text.read(min(size, 2**12)).removeprefix("\ufeff")
        self.allowance -= len(chunk)
        if self.allowance < 0:
            raise ijson.JSONError(f"no review ends within {_MAX_ITEM_CHARS:,} characters")
        return chunk.encode(errors="surrogatepass")


def atom_rows(stream: IO[bytes]) -> Iterator[Row]:
    entries = (e for _, e in ElementTree.iterparse(stream) if e.tag.endswith("}entry"))
    try:
        for number, entry in enumerate(entries, 1):
            # Each review's content is there twice, as text and then as HTML.
            values: dict[str, Any] = {c.tag.rpartition("}")[2]: c.text for c in reversed(entry)}
            entry.clear()
            if "rating" in values or "name" not in values:
                yield Row(number, "item", values)
    except ElementTree.ParseError as error:
        raise InsightNetError(f"its XML breaks off: {error}") from error
