"""Streams the lines of a JSON Lines file, gzipped or not, or of standard input."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from insightnet.errors import InsightNetError

STANDARD_INPUT = Path("-")


def read_lines(path: Path, max_bytes: int = 2**24) -> Iterator[tuple[int, bytes]]:
    """Yields (line number, bytes) for each line that isn't blank.

    A line over `max_bytes` is cut, but stays over the limit, so the caller can refuse it without
    its ever being held whole.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else io.open
    chunk_bytes = max_bytes + len(codecs.BOM_UTF8 + b"\r\n") + 1
    try:
        with (
            nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else opener(path, "rb") as file
        ):
            for number, line in enumerate(iter(lambda: file.readline(chunk_bytes), b""), 1):
                rest = line
                while len(rest) == chunk_bytes and not rest.endswith(b"\n"):
                    rest = file.readline(chunk_bytes)
                content = line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
                if content.strip():
                    yield number, content
    except (OSError, EOFError, zlib.error) as error:
        raise InsightNetError(f"can't read {path}: {error}") from error
