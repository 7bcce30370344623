"""One partition's state in RocksDB: each review's winning versions, and the windows' tallies.

It is a cache of the changelog, and may be deleted. Merging keeps the highest rank, so it may be
repeated and reordered at will. Each change is one atomic write that also marks its windows as due,
and a window stays due until its value is seen to equal the last one in the counts topic.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import msgspec
from rocksdict import BlockBasedIndexType, BlockBasedOptions, Cache, Options, Rdict, WriteBatch

from insightnet.events import Origin
from streams.count.contributions import Contribution, counted, outranks
from streams.count.tallies import NEW, Cell, cells, window_counts
from streams.count.windows import WindowSize, parse_key, window_key

# Key prefixes. They are followed by a review's ids, a window's key, or a topic's name.
_REVIEW, _TALLY, _DUE, _PUBLISHED, _POSITION = b"r", b"t", b"d", b"p", b"o"

_WITH_NEW_TOPICS: Cell = ("with new topics", "", "", "")
"""Spares most windows the scan for their new topics, which costs far more than a lookup."""

_SHARED_CACHE = Cache(32 * 2**20)
_WRITE_BUFFER_BYTES = 4 * 2**20

_encode = msgspec.msgpack.encode
_VERSIONS = msgspec.msgpack.Decoder(dict[Origin, Contribution])
_CELLS = msgspec.msgpack.Decoder(dict[Cell, int])


class Ledger:
    def __init__(self, folder: Path, sizes: tuple[WindowSize, ...]) -> None:
        self._sizes = sizes
        self._db: Any = Rdict(str(folder), _options())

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
        return [new for (key, _), new in best.items() if outranks(new, self._versions(key))]

    def merge(self, contributions: Iterable[Contribution]) -> tuple[list[Contribution], set[bytes]]:
        """Returns the contributions that were superseded, and the keys of the windows touched."""
        superseded = []
        changed: dict[bytes, dict[Origin, Contribution]] = {}
        changes: dict[tuple[bytes, str], dict[Cell, int]] = defaultdict(dict)
        for new in contributions:
            key = _review_key(new)
            versions = changed.get(key) or self._versions(key)
            if outranks(new, versions):
                if new.origin in versions:
                    superseded.append(versions[new.origin])
                changed[key] = versions | {new.origin: new}
                self._add(changes, counted(versions), -1)
                self._add(changes, counted(changed[key]), +1)

        batch = WriteBatch(raw_mode=True)
        for key, versions in changed.items():
            batch.put(key, _encode(versions))
        for (window, part), change in changes.items():
            self._write_tally(batch, _TALLY + window + part.encode(), change)
            batch.put(_DUE + window, b"")
        self._db.write(batch)
        return superseded, {window for window, _ in changes}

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

    def _versions(self, key: bytes) -> dict[Origin, Contribution]:
        stored = self._db.get(key)
        return _VERSIONS.decode(stored) if stored else {}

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


def _options() -> Options:
    """Memory is two write buffers for each partition, and one cache for all, indexes included."""
    table = BlockBasedOptions()
    table.set_block_cache(_SHARED_CACHE)
    table.set_cache_index_and_filter_blocks(True)
    # In small parts, or each miss in the cache would load a whole file's index or filter.
    table.set_index_type(BlockBasedIndexType.two_level_index_search())
    table.set_partition_filters(True)
    table.set_pin_top_level_index_and_filter(True)
    table.set_pin_l0_filter_and_index_blocks_in_cache(True)
    table.set_bloom_filter(10, block_based=False)
    options = Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(table)
    options.set_write_buffer_size(_WRITE_BUFFER_BYTES)
    options.set_max_write_buffer_number(2)
    options.set_target_file_size_base(4 * _WRITE_BUFFER_BYTES)
    options.set_max_open_files(64)
    options.set_keep_log_file_num(2)
    return options
