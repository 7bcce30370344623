"""Opens a file or standard input, and hands it to the reader of its format."""

import gzip
import io
import json
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from insightnet.errors import InsightNetError
from insightnet.lines import STANDARD_INPUT
from insightnet.reading import delimited, documents, sheets
from insightnet.reading.rows import NoReviewsError, Note, ReadOptions, Row
from insightnet.reading.text import decoded, detect_encoding

HEAD_BYTES = 2**20
"""Format, encoding and header are decided on this much of a file."""

_GZIP = b"\x1f\x8b"
_BINARY = {b"PAR1": sheets.parquet_rows, b"PK\x03\x04": sheets.xlsx_rows}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r"""\s*(\{\s*["}]|\[\s*([{\]]|"(\\.|[^"\\])*"\s*[,\]]))""")
_JSON_STRING = re.compile(r'\s*"(\\.|[^"\\\n])*"\s*(\n\s*[{"]|$)')
_PAGE = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype|!--|html|head|body|div|meta|script)", re.I)
_FEED = re.compile(r"\s*(<\?xml[^>]*>\s*)?<feed\b")


def file_rows(path: Path, options: ReadOptions, note: Note) -> Iterator[Row]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path == STANDARD_INPUT:
        yield from stream_rows(sys.stdin.buffer, suffix, options, note)
    else:
        with path.open("rb") as file:
            yield from stream_rows(file, suffix, options, note)


def stream_rows(file: IO[bytes], suffix: str, options: ReadOptions, note: Note) -> Iterator[Row]:
    """The content decides the format, and the name's `suffix` only where the content doesn't."""
    try:
        head, stream = _peek(file)
        if is_gzipped := head.startswith(_GZIP):
            head, stream = _peek(gzip.GzipFile(fileobj=stream))
        if read_binary := _BINARY.get(head[:4]):
            with ExitStack() as stack:
                if is_gzipped or not file.seekable():
                    file = stack.enter_context(tempfile.TemporaryFile())
                    shutil.copyfileobj(stream, file)
                file.seek(0)
                yield from read_binary(file, options, note)
        elif head.startswith(_OLD_EXCEL):
            raise InsightNetError("it is an old or encrypted Excel file: save it as .xlsx")
        else:
            yield from _text_rows(head, stream, suffix, options, note)
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise InsightNetError(f"it can't be read to its end: {error}") from error


def _text_rows(
    head: bytes, stream: IO[bytes], suffix: str, options: ReadOptions, note: Note
) -> Iterator[Row]:
    json_encoding = options.encoding or json.detect_encoding(head)
    start = head.decode(json_encoding, "replace")
    if suffix in (".html", ".htm") or _PAGE.match(start):
        from insightnet.reading.pages.extraction import MAX_PAGE_BYTES, Page

        page = Page(stream.read(MAX_PAGE_BYTES + 1), options.encoding)
        if not (rows := list(page.rows(options.date_order, note))):
            raise NoReviewsError
        return iter(rows)
    if _FEED.match(start):
        return documents.atom_rows(stream)
    if start.lstrip().startswith("<?xml") or suffix == ".xml":
        raise InsightNetError("it is XML, and no App Store feed: export it as CSV or JSON")
    is_json = _JSON.match(start) or (not suffix and _JSON_STRING.match(start))
    if is_json or suffix in (".json", ".jsonl", ".ndjson"):
        is_lines = suffix in (".jsonl", ".ndjson")
        return documents.json_rows(start, decoded(stream, json_encoding), options, is_lines)
    encoding = options.encoding or detect_encoding(head)
    if not encoding.lower().startswith("utf"):
        note(f"read as {encoding}; --encoding overrides")
    start = head.decode(encoding, "replace")
    return delimited.text_rows(start, decoded(stream, encoding), options, suffix)


def _peek(stream: Any) -> tuple[bytes, IO[bytes]]:
    """The stream's head, and a stream that still starts with it. A pipe can't be rewound."""
    resumed = _Resumed(stream)
    return resumed.head, io.BufferedReader(resumed, 2**16)


class _Resumed(io.RawIOBase):
    def __init__(self, rest: io.BufferedIOBase) -> None:
        self._rest = rest
        self._break: Exception | None = None
        parts = io.BytesIO()
        try:
            while part := rest.read1(HEAD_BYTES - parts.tell()):
                parts.write(part)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            self._break = error  # The rows before the break are still read.
        self.head = parts.getvalue()
        self._unread = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._unread.readinto(buffer):
            return size
        if self._break:
            raise self._break
        return self._rest.readinto1(buffer)
