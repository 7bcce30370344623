"""Maps a record of the user's own shape onto a review's fields.

A rule is `field=source`, where the source is one of:

    body.parts.0.text    a path into the record; numbers index lists
    :tent-2p             a constant
    @key                 the record's key, as text
    @key.order.id        a path into a key that is JSON

A field without a rule is read under its own name. `metadata.NAME=source` fills one entry.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from insightnet.errors import InsightNetError
from insightnet.review import REVIEW_FIELDS

KEY = "@key"
CONSTANT = ":"
_METADATA = "metadata."

KeyReader = Callable[[bool], object]
"""Returns the record's key: decoded to a structure if asked with True, else as one value."""


def parse_rules(rules: Iterable[str]) -> dict[str, str]:
    sources: dict[str, str] = {}
    for rule in rules:
        field, _, source = (part.strip() for part in rule.partition("="))
        if not source:
            raise InsightNetError(f"--map {rule}: write it as field=path")
        if field not in REVIEW_FIELDS and not field.startswith(_METADATA):
            known = ", ".join(sorted(REVIEW_FIELDS))
            raise InsightNetError(f"--map {rule}: a review has no {field}, only {known}")
        if field in sources:
            raise InsightNetError(f"--map names {field} twice")
        sources[field] = source
    return sources


class FieldMap:
    """A path that leads nowhere gives null. The key is read only if a rule names it."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources

    def apply(self, record: object, read_key: KeyReader) -> object:
        """The record, with the mapped fields put over its own."""
        if not self._sources:
            return record
        return self._fill(dict(record) if isinstance(record, Mapping) else {}, record, read_key)

    def pick(self, record: object) -> dict[str, Any]:
        """The mapped fields alone, of a record that has no key."""
        return self._fill({}, record, lambda _: None)

    def _fill(self, mapped: dict[str, Any], record: object, read_key: KeyReader) -> dict[str, Any]:
        entries = {}
        for field, source in self._sources.items():
            value = _resolve(source, record, read_key)
            if field.startswith(_METADATA):
                entries[field.removeprefix(_METADATA)] = value
            else:
                mapped[field] = value
        if entries:
            existing = mapped.get("metadata")
            mapped["metadata"] = (existing if isinstance(existing, dict) else {}) | entries
        return mapped


def _resolve(source: str, record: object, read_key: KeyReader) -> object:
    if isinstance(record, dict) and source in record and source[0] not in ":@":
        return record[source]
    if source.startswith(CONSTANT):
        return source.removeprefix(CONSTANT)
    if source == KEY:
        return read_key(False)
    if source.startswith(f"{KEY}."):
        return _follow(source.removeprefix(f"{KEY}."), read_key(True))
    return _follow(source, record)


def _follow(path: str, value: object) -> object:
    if isinstance(value, Mapping) and path in value:
        return value[path]
    step, _, rest = path.partition(".")
    if isinstance(value, Mapping):
        child = value.get(step)
    elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        child = value[int(step)]
    else:
        return None
    return _follow(rest, child) if rest else child
