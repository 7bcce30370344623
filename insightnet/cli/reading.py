"""How every command takes reviews in: the shared options, notes on stderr, and the reject file."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import click
from tqdm import tqdm

from insightnet.cli.options import FILE, INPUT_FILE, POSITIVE, setting
from insightnet.errors import InsightNetError
from insightnet.reading.rows import DateOrder, NoReviewsError, ReadOptions, Row, as_json
from insightnet.reading.sources import Source, is_url
from insightnet.review import Review
from insightnet.terminal import printable

T = TypeVar("T")

MAX_REPORTED_ROWS = 100


class _FileOrUrl(click.ParamType):
    name = "file|url"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return value if is_url(value) else str(INPUT_FILE.convert(value, param, ctx))


FILE_OR_URL = _FileOrUrl()


@dataclass(frozen=True)
class ReadSettings(ReadOptions):
    map: tuple[str, ...] = setting(
        (),
        "Take a field from a column or path: text=Body, text=4, brand=:Acme. Repeatable.",
        multiple=True,
        metavar="FIELD=SOURCE",
    )
    product: str | None = setting(
        None, "The product of rows without one. By default the file's name."
    )
    date_order: DateOrder | None = setting(
        None,
        "How to read 03/04/2025, if the file doesn't show.",
        type=click.Choice(["day-first", "month-first"], case_sensitive=False),
    )
    encoding: str | None = setting(None, "The text's encoding, instead of the detected one.")
    sheet: str | None = setting(None, "The sheet of a workbook in which several have reviews.")
    max_pages: int = setting(ReadOptions.max_pages, "The most pages of a URL.", type=POSITIVE)
    rejects: Path | None = setting(
        None, "Where bad rows are added. By default NAME.rejects.jsonl, here.", type=FILE
    )


class ReviewInput:
    """A source's reviews. Bad rows are reported and kept, and the rest goes on."""

    def __init__(self, name: str, settings: ReadSettings) -> None:
        self._source = Source(name, settings, self._note)
        self.name = self._source.name
        self._rejects = settings.rejects or Path(f"{self._source.stem}.rejects.jsonl")
        refuse_to_overwrite(name, self._rejects, "--rejects")
        self._noted: set[str] = set()
        # A watch meets a bad row at each reading.
        self._kept = set[bytes]() if is_url(name) else None
        self.rejected = 0
        self.failed = self.is_empty_page = False

    def __iter__(self) -> Iterator[Review]:
        return (item for item in self.with_bad_rows() if isinstance(item, Review))

    def with_bad_rows(self) -> Iterator[Review | Row]:
        """A break ends the reading with a message, and the reviews before it still count."""
        try:
            for item in self._source.read():
                if isinstance(item, Row):
                    self._reject(item)
                yield item
        except InsightNetError as error:
            self.failed = True
            self.is_empty_page = isinstance(error.__cause__, NoReviewsError)
            _say(f"Error: {error}")

    def exit(self) -> None:
        """Ends the command, with status 1 if anything was not read."""
        if self.rejected:
            _say(f"bad rows: {self.rejected:,}, kept in {self._rejects}")
        sys.exit(int(self.failed or self.rejected > 0))

    def _note(self, message: str) -> None:
        if message not in self._noted:
            self._noted.add(message)
            _say(f"{self.name}: {message}")

    def _reject(self, row: Row) -> None:
        if self._kept is not None:
            if (values := as_json(row.values)) in self._kept:
                return
            self._kept.add(values)
        self.rejected += 1
        if self.rejected <= MAX_REPORTED_ROWS:
            _say(f"{self.name}, {row.place}: {row.problem}")
        entry = {"source": self.name, row.unit: row.number, "reason": str(row.problem)}
        try:
            # A whole row may hold personal data, so the file is its owner's alone.
            with open(self._rejects, "ab", opener=partial(os.open, mode=0o600)) as file:
                file.write(as_json(entry | {"values": row.values}) + b"\n")
        except OSError as error:
            raise InsightNetError(f"can't keep a bad row: {error}; give --rejects FILE") from error


def with_progress(reviews: Iterable[T]) -> Iterator[T]:
    """A counter on a terminal, and in a log a line each half minute. Short runs show nothing."""
    on_terminal, started, rest = sys.stderr.isatty(), time.monotonic(), iter(reviews)
    for done, review in enumerate(rest, 1):
        yield review
        if time.monotonic() - started > (2 if on_terminal else 30):
            gap = 0.2 if on_terminal else 30
            yield from tqdm(rest, unit=" reviews", initial=done, mininterval=gap, maxinterval=60)


def refuse_to_overwrite(source: str, out: Path | None, flag: str) -> None:
    if out and out.exists() and Path(source).exists() and out.samefile(source):
        raise click.UsageError(f"{flag} would write over {source}")


def _say(message: str) -> None:
    tqdm.write(printable(message), sys.stderr)
