"""Bytes to text, and text to lines of bounded length."""

import codecs
import io
import json
from collections.abc import Iterator
from typing import IO

from insightnet.errors import InsightNetError

MAX_LINE_CHARS = 1_000_000


def detect_encoding(head: bytes) -> str:
    """A few damaged characters must not make Unicode look like some legacy encoding."""
    unicode = json.detect_encoding(head)
    text = head.decode(unicode, "replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if 2 * text.count("\ufffd") <= beyond_ascii or not unicode.endswith("8"):
        return unicode
    import chardet

    if not (encoding := chardet.detect(head, max_bytes=len(head) + 1)["encoding"]):
        raise InsightNetError("it is not text, xlsx or Parquet; if it is text, give --encoding")
    return encoding


def decoded(stream: IO[bytes], encoding: str) -> IO[str]:
    """Bytes that aren't in the encoding spoil their own row, and are kept in the reject file."""
    is_wide = codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))
    return io.TextIOWrapper(stream, encoding, "surrogatepass" if is_wide else "surrogateescape")


def numbered_lines(text: IO[str]) -> Iterator[tuple[int, str]]:
    """A line over the limit is cut, but stays over it: it is refused without being held whole."""
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARS), ""), 1):
        rest = line
        while len(rest) == MAX_LINE_CHARS and not rest.endswith("\n"):
            rest = text.readline(MAX_LINE_CHARS)
        yield number, line.removeprefix("\ufeff")
