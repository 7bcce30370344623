import sys
from dataclasses import dataclass

import click
from msgspec.structs import replace

from insightnet.cli.options import setting, settings
from insightnet.cli.reading import FILE_OR_URL, ReadSettings, ReviewInput, with_progress
from insightnet.cli.settings import ENGINES, ModelSettings
from insightnet.labelled import as_labelled
from insightnet.lines import write_lines


@dataclass(frozen=True)
class LabelSettings(ModelSettings):
    engine: str = setting("segmentnet", "t5 labels with a trained model instead.", type=ENGINES)


@click.command()
@click.argument("source", type=FILE_OR_URL)
@settings(reading=ReadSettings, model=LabelSettings)
def label(source: str, reading: ReadSettings, model: LabelSettings) -> None:
    """Label the reviews of SOURCE on a taxonomy, as JSON Lines for `insightnet train`.

    SOURCE is anything that `convert` reads. SegmentNet needs only topics' names and keywords.
    """
    reviews = ReviewInput(source, reading)
    events = with_progress(model.load().stream(reviews))
    rows = (replace(row, weak=True) for event in events for row in as_labelled(event))
    write_lines(rows, sys.stdout.buffer)
    reviews.exit()
