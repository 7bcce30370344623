"""Reads and writes our own JSON Lines, such as labels. Users' exports go through `reading`."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import msgspec

from insightnet.errors import InsightNetError

STANDARD_INPUT = Path("-")
_BLOCK_BYTES = 2**16


def read_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Yields (line number, bytes) for each line that isn't blank. The file may be gzipped."""
    opener = gzip.open if path.suffix.lower() == ".gz" else io.open
    try:
        with (
            nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else opener(path, "rb") as file
        ):
            for number, line in enumerate(file, 1):
                if content := line.removeprefix(codecs.BOM_UTF8).strip():
                    yield number, content
    except (OSError, EOFError, zlib.error) as error:
        raise InsightNetError(f"can't read {path}: {error}") from error


def write_lines(values: Iterable[object], file: BinaryIO) -> None:
    """Writes in blocks, also where standard output is unbuffered."""
    encoder, block = msgspec.json.Encoder(), bytearray()
    try:
        for value in values:
            encoder.encode_into(value, block, -1)
            block += b"\n"
            if len(block) >= _BLOCK_BYTES:
                file.write(block)
                block.clear()
    finally:
        file.write(block)
