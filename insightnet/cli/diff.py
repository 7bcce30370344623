from collections.abc import Iterable
from itertools import tee

import click
import msgspec
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from insightnet.api import InsightNet
from insightnet.cli.display import quoted
from insightnet.cli.options import POSITIVE, option, settings
from insightnet.cli.reading import FILE_OR_URL, ReadSettings, ReviewInput, with_progress
from insightnet.differences import Change, Differences, Pair, compare
from insightnet.terminal import printable

SHIPPED = "shipped"
QUOTED_TOPICS = 8
QUOTE_CHARS = 100


@click.command()
@click.argument("old")
@click.argument("new")
@click.argument("reviews", type=FILE_OR_URL)
@option("top", "How many of the most changed topics to show.", default=20, type=POSITIVE)
@option("json", "Write all changes as JSON.", default=False)
@settings(reading=ReadSettings)
def diff(old: str, new: str, reviews: str, top: int, json: bool, reading: ReadSettings) -> None:
    """Show what would change if the bundle NEW read REVIEWS instead of OLD. No labels are needed.

    Each is a folder, a hub name, or the word `shipped`. REVIEWS is anything that `convert` reads.
    """
    before, after = (InsightNet(None if name == SHIPPED else name) for name in (old, new))
    source = ReviewInput(reviews, reading)
    first, second = tee(source)
    events = zip(before.stream(first), after.stream(second), strict=True)
    found = compare(with_progress(events), after.bundle.taxonomy)
    ranked = sorted(
        found.topics.items(), key=lambda item: (-item[1].gained - item[1].lost, item[0])
    )
    if json:
        topics = [pair._asdict() | vars(change) for pair, change in ranked]
        models = {"old": before.model_id, "new": after.model_id, "agreement": found.agreement}
        click.echo(
            msgspec.json.format(msgspec.json.encode(models | vars(found) | {"topics": topics}))
        )
    elif found.reviews:
        changed = [(pair, change) for pair, change in ranked if change.gained or change.lost]
        _show(found, changed[:top], f"{before.model_id} → {after.model_id}")
    source.exit()


def _show(found: Differences, changed: Iterable[tuple[Pair, Change]], heading: str) -> None:
    console = Console(highlight=False, markup=False)
    console.print(Text(printable(heading), "bold"))
    console.print(
        f"{found.changed_reviews:,} of {found.reviews:,} reviews change "
        f"({found.changed_reviews / found.reviews:.1%}). The insights agree at F1 "
        f"{found.agreement:.3f}; {found.flipped:,} change their polarity."
    )
    topics = {printable(f"{pair.topic}, {pair.polarity}"): change for pair, change in changed}
    whole = {"complaints": found.complaints, "suggestions": found.suggestions}
    if found.unread.old or found.unread.new:
        whole["language not served"] = found.unread
    counts = ("old", "new", "gained", "lost")
    table = Table(
        "reviews with", *(Column(name, justify="right") for name in counts), box=box.SIMPLE
    )
    for name, change in (whole | topics).items():
        table.add_row(Text(name), *(f"{getattr(change, count):,}" for count in counts))
    console.print(table)
    for name, change in list(topics.items())[:QUOTED_TOPICS]:
        console.print(Text(name, "bold"))
        for kind, quotes in (("gained", change.gained_quotes), ("lost  ", change.lost_quotes)):
            for quote in quotes:
                console.print(Text(f'  {kind} "{quoted(quote)[:QUOTE_CHARS]}"'), soft_wrap=True)
