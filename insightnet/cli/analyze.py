import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import click

from insightnet import spreadsheets
from insightnet.cli.options import FILE, option, settings
from insightnet.cli.reading import (
    FILE_OR_URL,
    ReadSettings,
    ReviewInput,
    refuse_to_overwrite,
    with_progress,
)
from insightnet.cli.settings import ModelSettings
from insightnet.events import InsightEvent
from insightnet.lines import write_lines
from insightnet.summary import Summary

_WRITERS: dict[str, Callable[[Iterable[InsightEvent], BinaryIO], None]] = {
    "jsonl": write_lines,
    "csv": spreadsheets.write_csv,
    "xlsx": spreadsheets.write_xlsx,
}


@click.command()
@click.argument("source", type=FILE_OR_URL)
@option(
    "format",
    "jsonl has an event for each review; csv and xlsx have a row for each insight.",
    type=click.Choice(list(_WRITERS), case_sensitive=False),
)
@option("out", "A file to write, whose ending gives the format.", type=FILE)
@option("summary", "Print each product's top strengths and problems.", default=False)
@settings(reading=ReadSettings, model=ModelSettings)
def analyze(
    source: str,
    format: str | None,
    out: Path | None,
    summary: bool,
    reading: ReadSettings,
    model: ModelSettings,
) -> None:
    """Find the insights in the reviews of SOURCE, with no broker.

    SOURCE is anything that `convert` reads. Results come in input order: as JSON Lines, or for
    reading on a terminal. Bad rows are reported and kept in a file, with exit status 1.
    """
    refuse_to_overwrite(source, out, "--out")
    if out and not format:
        ending = out.suffix.lower()[1:]
        format = ending if ending in _WRITERS else "jsonl"
    if format == "xlsx" and not out and sys.stdout.isatty():
        raise click.UsageError("xlsx is not for a terminal: give --out FILE.xlsx")
    reviews = ReviewInput(source, reading)
    unread = iter(reviews)
    first = list(islice(unread, 1))
    if reviews.failed:
        reviews.exit()  # Before an earlier --out is written over.

    totals = Summary()
    events = model.load().stream(chain(first, unread))
    events = map(totals.add, events) if summary else events
    if format or not (summary or sys.stdout.isatty()):
        with out.open("wb") if out else nullcontext(sys.stdout.buffer) as file:
            _WRITERS[format or "jsonl"](with_progress(events), file)
    elif summary:
        for _ in with_progress(events):
            pass
    else:
        from insightnet.cli.display import show_events

        show_events(events)
    if summary:
        from insightnet.cli.display import show_summary

        show_summary(totals, to_stderr=bool(format and not out))
    reviews.exit()
