import sys

import click

from insightnet.cli.options import settings
from insightnet.cli.reading import FILE_OR_URL, ReadSettings, ReviewInput, with_progress
from insightnet.lines import write_lines


@click.command()
@click.argument("source", type=FILE_OR_URL)
@settings(reading=ReadSettings)
def convert(source: str, reading: ReadSettings) -> None:
    """Write the reviews of SOURCE as JSON Lines, in the form of the reviews topic.

    SOURCE is CSV, TSV, xlsx, Parquet, JSON, JSON Lines, plain lines or HTML, gzipped or not; a URL;
    or - for standard input. Bad rows are reported and kept in a file, with exit status 1.
    """
    reviews = ReviewInput(source, reading)
    write_lines(with_progress(reviews), sys.stdout.buffer)
    reviews.exit()
