"""Shows what the demo reads back from Kafka, and saves it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import BinaryIO

import msgspec
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text
from tqdm import tqdm

from insightnet.cli.display import show_event
from insightnet.events import InsightEvent
from insightnet.terminal import printable
from streams.count.tallies import WindowCounts
from streams.json_lines import as_json_line
from streams.kafka.records import Record
from streams.settings import TopicSettings

SHOWN_EVENTS = 8
SHOWN_PRODUCTS = 12
SHOWN_TOPICS = 2


class Report:
    """Totals come from the counts topic: the latest value of each window of the size `window`."""

    def __init__(self, topics: TopicSettings, window: str, files: Mapping[str, BinaryIO]) -> None:
        self._topics = topics
        self._window = window
        self._files = files
        self._console = Console(highlight=False, markup=False)
        self._progress = tqdm(unit=" reviews", disable=None, delay=2, leave=False)
        self._examples: dict[str, InsightEvent] = {}
        self._latest: dict[bytes | None, bytes] = {}
        self._reasons = Counter[str]()
        self._events = 0

    def add(self, records: list[Record]) -> None:
        for record in records:
            value = record.value or b""
            if record.topic in self._files:
                self._files[record.topic].write(as_json_line(record))
            if record.topic == self._topics.insights_topic:
                self._add_event(value)
            elif record.topic == self._topics.dead_letters_topic:
                self._reasons[(record.header("reason") or b"").decode()] += 1
            elif msgspec.json.decode(record.key or b"")[1] == self._window:
                self._latest[record.key] = value

    def show(self, played: int, seconds: float) -> None:
        self._progress.close()
        console = self._console
        console.rule("Insights", align="left")
        for event in self._examples.values():
            show_event(console, event)
        console.rule(f"Counts, summed over {self._window} windows", align="left")
        windows = (msgspec.json.decode(value, type=WindowCounts) for value in self._latest.values())
        console.print(_product_table(windows))
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self._reasons.most_common())
        console.print(
            f"{played:,} records in, {self._events:,} events and {self._reasons.total():,} dead "
            f"letters out{f' ({reasons})' if reasons else ''}, in {seconds:.1f} s "
            f"({played / seconds:,.0f} a second)"
        )

    def _add_event(self, value: bytes) -> None:
        self._events += 1
        self._progress.update()
        if len(self._examples) < SHOWN_EVENTS:
            event = msgspec.json.decode(value, type=InsightEvent)
            if event.insights:
                self._examples.setdefault(event.product_id, event)


def _product_table(windows: Iterable[WindowCounts]) -> Table:
    reviews, complaints = Counter[str](), Counter[str]()
    praised: dict[str, Counter[str]] = defaultdict(Counter)
    faulted: dict[str, Counter[str]] = defaultdict(Counter)
    for window in windows:
        reviews[window.product_id] += window.reviews
        complaints[window.product_id] += window.complaints
        for topic in window.topics:
            praised[window.product_id][topic.l3] += topic.positive
            faulted[window.product_id][topic.l3] += topic.negative
    numbers = (Column(name, justify="right") for name in ("reviews", "complaints"))
    table = Table(
        "product", *numbers, "most praised", "most faulted", box=box.SIMPLE, pad_edge=False
    )
    for product, count in sorted(_most(reviews, SHOWN_PRODUCTS)):
        table.add_row(
            Text(printable(product)),
            f"{count:,}",
            f"{complaints[product]:,}",
            _topic_list(praised[product], "green"),
            _topic_list(faulted[product], "red"),
        )
    if len(reviews) > SHOWN_PRODUCTS:
        table.caption = f"the {SHOWN_PRODUCTS} most reviewed of {len(reviews):,} products"
    return table


def _topic_list(counts: Counter[str], colour: str) -> Text:
    return Text("\n".join(f"{printable(n)} {c:,}" for n, c in _most(counts, SHOWN_TOPICS)), colour)


def _most(counts: Counter[str], limit: int) -> list[tuple[str, int]]:
    return sorted((+counts).items(), key=lambda item: (-item[1], item[0]))[:limit]
