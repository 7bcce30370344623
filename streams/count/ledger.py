"""One partition's state in RocksDB: each review's winning versions, and the windows' tallies.

It is a cache of the changelog, and may be deleted. Merging keeps the highest rank, so it may be
repeated and reordered at will. Each change is one atomic write that also marks its windows as due,
and a window stays due until its value is seen to equal the last one in the counts topic.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from rocksdict import WriteBatch

from insightnet.events import Origin, digest
from insightnet.taxonomy import Taxonomy
from streams.count.contributions import Contribution, Mention, counted, in_taxonomy, outranks
from streams.count.rocks import open_rocks
from streams.count.tallies import NEW, Cell, cells, window_counts
from streams.count.timeline import Timeline
from streams.count.windows import WindowSize, parse_key, window_key

# Key prefixes. They are followed by a review's ids, a window's key, or a topic's name.
_REVIEW, _TALLY, _DUE, _PUBLISHED, _POSITION = b"r", b"t", b"d", b"p", b"o"
_TAXONOMY, _RENAMED_TO = b"x", b"y"
"""Whole keys: the digest of the taxonomy to count by, and how far reviews have been moved to it."""

_WITH_NEW_TOPICS: Cell = ("with new topics", "", "", "")
"""Spares most windows the scan for their new topics, which costs far more than a lookup."""


class _Entry(NamedTuple):
    versions: dict[Origin, Contribution]
    renamed: tuple[Mention, ...] | None = None
    """The mentions that are in the tallies, where they are not the winning version's own."""

    @property
    def tallied(self) -> Contribution | None:
        winner = counted(self.versions)
        return replace(winner, mentions=self.renamed) if winner and self.renamed else winner


_encode = msgspec.msgpack.encode
_ENTRY = msgspec.msgpack.Decoder(_Entry)
_CELLS = msgspec.msgpack.Decoder(dict[Cell, int])


class Ledger:
    def __init__(self, folder: Path, sizes: tuple[WindowSize, ...], live_seconds: int = 0) -> None:
        self._sizes = sizes
        self._db = open_rocks(folder)
        self._taxonomy: Taxonomy | None = None
        self.timeline = Timeline(self._db, live_seconds)

    def close(self) -> None:
        self._db.close()

    def position(self, topic: str) -> int:
        """The offset up to which this partition of `topic` has been taken in."""
        return int(self._db.get(_POSITION + topic.encode()) or 0)

    def set_position(self, topic: str, offset: int) -> None:
        self._db.put(_POSITION + topic.encode(), str(offset).encode())

    def winners(self, contributions: Iterable[Contribution]) -> list[Contribution]:
        """Those that a merge would keep. Changes nothing."""
        best: dict[tuple[bytes, Origin], Contribution] = {}
        for new in sorted(contributions, key=lambda contribution: contribution.rank):
            best[_review_key(new), new.origin] = new
        return [new for (key, _), new in best.items() if outranks(new, self._entry(key).versions)]

    def merge(self, contributions: Iterable[Contribution]) -> tuple[list[Contribution], set[bytes]]:
        """Returns the contributions that were superseded, and the keys of the windows touched."""
        superseded = []
        changed: dict[bytes, tuple[_Entry, dict[Origin, Contribution]]] = {}
        for new in contributions:
            key = _review_key(new)
            stored, versions = changed.get(key) or (entry := self._entry(key), entry.versions)
            if outranks(new, versions):
                if new.origin in versions:
                    superseded.append(versions[new.origin])
                changed[key] = stored, versions | {new.origin: new}
        return superseded, self._write(WriteBatch(raw_mode=True), changed)

    def count_by(self, taxonomy: Taxonomy | None) -> None:
        """Must precede any merge. Reviews that are already here follow through `rename_some`."""
        self._taxonomy = taxonomy
        places = [(t.l1, t.l2, t.l3, t.id, t.formerly) for t in taxonomy.topics] if taxonomy else []
        if self._db.get(_TAXONOMY) != (fingerprint := digest(places).encode()):
            batch = WriteBatch(raw_mode=True)
            batch.put(_TAXONOMY, fingerprint)
            batch.put(_RENAMED_TO, b"")
            self._db.write(batch)

    @property
    def is_renaming(self) -> bool:
        return self._db.get(_RENAMED_TO) is not None

    def rename_some(self, limit: int) -> None:
        """Moves the next `limit` reviews to today's topics. Merges may come in between."""
        rows = list(islice(self._scan(_REVIEW, self._db.get(_RENAMED_TO)), limit))
        changed = {}
        for key, value in rows:
            entry = _ENTRY.decode(value)
            if self._entry_for(entry.versions) != entry:
                changed[key] = entry, entry.versions
        batch = WriteBatch(raw_mode=True)
        if len(rows) == limit:
            batch.put(_RENAMED_TO, rows[-1][0].removeprefix(_REVIEW) + b"\0")
        else:
            batch.delete(_RENAMED_TO)
        self._write(batch, changed)

    def note_published(self, published: Iterable[tuple[bytes, bytes | None, int]]) -> None:
        """Takes in (key, value, offset) records of the counts topic, whoever wrote them."""
        latest = {key: (offset, value) for key, value, offset in published}
        batch = WriteBatch(raw_mode=True)
        for key, (offset, value) in latest.items():
            place = offset.to_bytes(8)
            if place > (self._db.get(_PUBLISHED + key) or b"")[:8] and parse_key(key, self._sizes):
                batch.put(_PUBLISHED + key, place + _fingerprint(value))
                batch.put(_DUE + key, b"")
        self._db.write(batch)

    def due_windows(self, start: bytes, limit: int) -> list[bytes]:
        """The keys, from `start` on, of windows whose published value may be out of date."""
        return [key.removeprefix(_DUE) for key, _ in islice(self._scan(_DUE, start), limit)]

    def settle(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Returns the values that need publishing. The other windows are no longer due."""
        outdated = {}
        batch = WriteBatch(raw_mode=True)
        for key in keys:
            value = self.value(key)
            if (self._db.get(_PUBLISHED + key) or b"")[8:] == _fingerprint(value):
                batch.delete(_DUE + key)
            else:
                outdated[key] = value
        self._db.write(batch)
        return outdated

    def value(self, key: bytes) -> bytes:
        window = parse_key(key, self._sizes)
        assert window is not None, "only keys that parse are ever due"
        tally = self._tally(_TALLY + key)
        if _WITH_NEW_TOPICS in tally:
            for _, part in self._scan(_TALLY + key):
                tally |= _CELLS.decode(part)
        return msgspec.json.encode(window_counts(window, tally))

    def _entry(self, key: bytes) -> _Entry:
        stored = self._db.get(key)
        return _ENTRY.decode(stored) if stored else _Entry({})

    def _entry_for(self, versions: dict[Origin, Contribution]) -> _Entry:
        winner = counted(versions)
        moved = winner and in_taxonomy(winner, self._taxonomy)
        return _Entry(versions, moved.mentions if moved and moved is not winner else None)

    def _write(
        self, batch: WriteBatch, changed: Mapping[bytes, tuple[_Entry, dict[Origin, Contribution]]]
    ) -> set[bytes]:
        """Replaces each stored entry by one for its new versions. Returns the windows touched."""
        changes: dict[tuple[bytes, str], dict[Cell, int]] = defaultdict(dict)
        for key, (stored, versions) in changed.items():
            batch.put(key, _encode(entry := self._entry_for(versions)))
            self._add(changes, old := stored.tallied, -1)
            self._add(changes, new := entry.tallied, +1)
            self.timeline.replace(batch, old, new)
        for (window, part), change in changes.items():
            self._write_tally(batch, _TALLY + window + part.encode(), change)
            batch.put(_DUE + window, b"")
        self._db.write(batch)
        return {window for window, _ in changes}

    def _tally(self, key: bytes) -> dict[Cell, int]:
        stored = self._db.get(key)
        return _CELLS.decode(stored) if stored else {}

    def _add(
        self,
        changes: dict[tuple[bytes, str], dict[Cell, int]],
        contribution: Contribution | None,
        amount: int,
    ) -> None:
        if contribution is None:
            return
        touched = cells(contribution)
        if any(mention.is_new for mention in contribution.mentions):
            touched.add(_WITH_NEW_TOPICS)
        for size in self._sizes:
            window = window_key(contribution.product_id, size, contribution.time)
            for cell in touched:
                # New names have no bound, so each is stored apart, and costs other reviews nothing.
                change = changes[window, cell[2] if cell[0] == NEW else ""]
                change[cell] = change.get(cell, 0) + amount

    def _write_tally(self, batch: WriteBatch, key: bytes, change: dict[Cell, int]) -> None:
        tally = self._tally(key)
        for cell, amount in change.items():
            if total := tally.pop(cell, 0) + amount:
                tally[cell] = total
        if tally:
            batch.put(key, _encode(tally))
        else:
            batch.delete(key)

    def _scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        items: Iterator[tuple[bytes, bytes]] = self._db.items(from_key=prefix + start)
        return takewhile(lambda item: item[0].startswith(prefix), items)


def _review_key(contribution: Contribution) -> bytes:
    return _REVIEW + _encode((contribution.product_id, contribution.review_id))


def _fingerprint(value: bytes | None) -> bytes:
    return hashlib.blake2b(value or b"", digest_size=16).digest()
