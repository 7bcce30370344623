import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, get_args

import click

from insightnet.cli.options import INPUT_FILE, POSITIVE, option
from insightnet.errors import InsightNetError
from insightnet.event_files import latest_events
from insightnet.events import Addressee
from insightnet.lines import write_lines
from insightnet.model.bundle import find_bundle
from insightnet.model.similarity import PhraseVectors
from insightnet.suggestions import RequestGroup, rank_requests, requests_of
from insightnet.terminal import printable

SHOWN_ON_A_TERMINAL = 10


class _Product(NamedTuple):
    id: str
    name: str | None
    reviews: int
    groups: list[RequestGroup]


@click.command()
@click.argument("events", type=INPUT_FILE)
@option("product", "This product id alone.")
@option(
    "addressee",
    "Only requests to the maker, or only advice to other buyers.",
    type=click.Choice(get_args(Addressee), case_sensitive=False),
)
@option("top", "Groups for each product. By default all, or 10 on a terminal.", type=POSITIVE)
def suggestions(
    events: Path, product: str | None, addressee: Addressee | None, top: int | None
) -> None:
    """Group the like suggestions in EVENTS, and rank them for each product.

    EVENTS is JSON Lines from `analyze` or `tail insights`, or - for standard input. A review counts
    once, in its latest version. The groups are written as JSON Lines, or for reading on a terminal.
    """
    products = list(_products(events, product, addressee))
    if product is not None and not products:
        raise InsightNetError(f"{events} has no review of the product {product!r}")
    products = sorted((p for p in products if p.groups), key=lambda p: -p.groups[0].reviews)
    if not products:
        click.echo("no suggestions found", err=True)
    if sys.stdout.isatty():
        _show(products, top or SHOWN_ON_A_TERMINAL)
    else:
        write_lines(_records(products, top), sys.stdout.buffer)


def _products(path: Path, only: str | None, addressee: Addressee | None) -> Iterator[_Product]:
    vectors = PhraseVectors(find_bundle(None))
    for product, events in groupby(latest_events(path), lambda event: event.product_id):
        if only in (None, product):
            name, reviews, requests = None, 0, []
            for event in events:
                name, reviews = name or event.product_name, reviews + 1
                requests += [r for r in requests_of(event) if addressee in (None, r.addressee)]
            yield _Product(product, name, reviews, rank_requests(requests, vectors))


def _records(products: Iterable[_Product], top: int | None) -> Iterator[dict[str, object]]:
    for product in products:
        for rank, group in enumerate(product.groups[:top], 1):
            requests = [{"review_id": r.review_id, "text": r.text} for r in group.requests]
            place = {"product_id": product.id, "product_name": product.name, "rank": rank}
            yield place | group._asdict() | {"requests": requests}


def _show(products: Iterable[_Product], top: int) -> None:
    from rich.console import Console
    from rich.text import Text

    from insightnet.cli.display import quoted

    console = Console(soft_wrap=True)
    for product in products:
        name = f"{product.name} ({product.id})" if product.name else product.id
        console.print(Text.assemble((printable(name), "bold"), f"  reviews: {product.reviews:,}"))
        for group in product.groups[:top]:
            about = [group.topic, group.addressee and f"to {group.addressee}"]
            quote = f'"{quoted(group.quote)}"' if group.quote else "(no text)"
            note = printable(", ".join(filter(None, about)))
            console.print(
                Text.assemble((f"{group.reviews:>6,}  ", "cyan"), quote, (f"  {note}", "dim"))
            )
        if len(product.groups) > top:
            console.print(Text(f"        and {len(product.groups) - top:,} more", "dim"))
        console.print()
