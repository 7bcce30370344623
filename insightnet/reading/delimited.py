"""CSV, TSV and plain lines."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import IO

from insightnet.errors import InvalidReviewError
from insightnet.mapping import parse_rules
from insightnet.reading import tables
from insightnet.reading.rows import SAMPLE_ROWS, ReadOptions, Row
from insightnet.reading.text import MAX_LINE_CHARS, numbered_lines

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))


def text_rows(start: str, text: IO[str], options: ReadOptions, suffix: str) -> Iterator[Row]:
    """The separator is the one under which `start` has a header. With none, a line is a review."""
    samples = {separator: _sample(start, separator) for separator in _SEPARATORS}
    # The likeliest separator comes first, for where there is no header to tell.
    samples = dict(sorted(samples.items(), key=lambda item: -tables.steadiness(item[1])))
    is_csv = suffix in (".csv", ".tsv")
    table = next((s for sep, s in samples.items() if _is_table(start, sep, s, is_csv)), None)
    headers = [
        (header.strength, len(header.names), separator, header)
        for separator, sample in samples.items()
        if (header := tables.find_header(sample, options.map))
        and (len(header.names) > 1 or table is None)
    ]
    if headers:
        _, width, separator, header = max(headers, key=lambda h: (h[0], h[0] and h[1]))
        if width == 1:
            # Under a lone column's name, a comma is part of the text.
            separator = _NO_SEPARATOR
            header = tables.find_header(_sample(start, separator), options.map) or header
        if width > 1 or header.rows_above_data <= 3:
            return tables.named_rows(_records(text, separator, width), header, options.map)
    if table or "text" in parse_rules(options.map):
        raise tables.no_header(table or samples[","], options.map)
    if is_csv:
        return tables.named_rows(_records(text, _NO_SEPARATOR), tables.Header(0, 0, ["text"]), ())
    return (Row(n, "line", line.strip()) for n, line in numbered_lines(text) if line.strip())


def _is_table(start: str, separator: str, sample: list[tables.Cells], is_csv: bool) -> bool:
    """Whether rows are a table even with no known header, and not sentences with commas."""
    rows = [row for row in sample if row]
    later = rows[len(rows) // 2 :]
    if not later or len({len(row) for row in later}) > 1 or len(later[0]) < 2:
        return False
    first = next(row for row in rows if len(row) == len(later[0]))
    is_packed = len(rows) > 1 and separator.join(map(str, first)) in start
    return (
        is_packed or (len(rows) > 1 and tables.has_figures(later)) or (is_csv and first is rows[0])
    )


def _sample(start: str, separator: str) -> list[tables.Cells]:
    rows = islice(_records(io.StringIO(start, newline=None), separator), SAMPLE_ROWS)
    return [row.values if isinstance(row.values, list) else [] for row in rows]


def _records(text: IO[str], separator: str, width: int | None = None) -> Iterator[Row]:
    """A stray quote costs its own line alone: the lines that it swallowed are read again."""
    lines = numbered_lines(text)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    def new_reader() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True)

    reader = new_reader()
    while True:
        taken.clear()
        was_swallowed = bool(again)
        try:
            cells, fault = next(reader, None), None
        except csv.Error as error:
            cells, fault = None, f"its quotes don't pair up, or a cell is too long: {error}"
        if not taken:
            return
        number, first = taken[0]
        if len(first) >= MAX_LINE_CHARS:
            fault = f"the line is over {MAX_LINE_CHARS:,} characters"
        if was_swallowed and cells and len(cells) < (width or 0):
            fault = "it seems to be a part of the row above, whose quotes don't pair up"
        if fault or len(taken) > 1:
            # Tab-separated files often quote nothing, so that a quote is text like any other.
            unquoted = first.rstrip("\n").split(separator)
            is_whole = separator in "\t\x1f" and len(unquoted) == (width or 1)
            swallowed_rows = len(unquoted) > 2 and {t.count("\t") + 1 for _, t in taken} == {width}
            if fault or (is_whole and swallowed_rows):
                again.extendleft(reversed(taken[1:]))
                reader = new_reader()
                if not is_whole or len(first) >= MAX_LINE_CHARS:
                    problem = InvalidReviewError("bad_row", str(fault))
                    yield Row(number, "line", first.rstrip("\n"), problem)
                    continue
                cells = unquoted
        yield Row(number, "line", cells)
