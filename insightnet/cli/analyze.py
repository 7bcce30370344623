import sys
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec
from tqdm import tqdm

from insightnet.api import InsightNet, as_review
from insightnet.cli.options import INPUT_FILE, settings
from insightnet.cli.settings import ModelSettings
from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.lines import read_lines
from insightnet.review import MAX_RECORD_BYTES, Review, decode_record


@click.command()
@click.argument("file", type=INPUT_FILE)
@settings(model=ModelSettings)
def analyze(file: Path, model: ModelSettings) -> None:
    """Find the insights in FILE, with no broker.

    FILE is JSON Lines, gzipped or not, or - for standard input. A line is a review, whose ids may
    be left out, or a JSON string. Events are written in input order as JSON Lines, or for reading
    on a terminal. A bad line is reported on stderr and the rest goes on, with exit status 1.
    """
    failed = False

    def report(problem: str) -> None:
        nonlocal failed
        failed = True
        tqdm.write(problem, sys.stderr)

    def reviews() -> Iterator[Review]:
        try:
            for number, line in read_lines(file, MAX_RECORD_BYTES):
                try:
                    yield as_review(decode_record(line))
                except InvalidReviewError as error:
                    report(f"{file}, line {number}: {error}")
        except InsightNetError as error:
            # The reviews before the break still get their events.
            report(str(error))

    events = InsightNet(model.model, threads=model.threads).stream(reviews())
    if sys.stdout.isatty():
        from rich.console import Console

        from insightnet.cli.display import show_event

        console = Console()
        for event in events:
            show_event(console, event)
    else:
        for event in tqdm(events, unit=" reviews", disable=None, delay=2):
            sys.stdout.buffer.write(msgspec.json.encode(event) + b"\n")
    sys.exit(int(failed))
