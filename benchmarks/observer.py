"""Times every view of the Observer over HTTP, with 1,000,000 reviews stored and more coming in.

    python -m benchmarks.observer [--database FILE] [--reviews N]

The reviews are synthetic: the sample reviews' texts, two years of growing volume, and products and
topics whose sizes fall off as in real feeds. A database that is already full is used again.
"""

import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import accumulate, count, islice
from pathlib import Path
from threading import Event, Thread
from typing import Any

import click
import httpx
import msgspec
import psutil
from msgspec.structs import replace
from tqdm import tqdm

from insightnet import InsightNet
from insightnet.events import Insight, InsightEvent
from insightnet.model.bundle import DEFAULT_BUNDLE, TAXONOMY
from insightnet.taxonomy import load_taxonomy
from streams.demo.broker import in_process_broker
from streams.observer.service import open_store
from streams.observer.store.store import Arrival
from tools.outside_client import OutsideClient
from tools.workload import SAMPLES

TARGET_MS = 200
PRODUCTS, BRANDS, CATEGORIES, NEW_NAMES = 20_000, 1_500, 30, 5_000
END = datetime(2026, 6, 30, tzinfo=UTC)
DAYS = 730

_EIGHT = ["product:p0", "product:p1", "product:p9", "brand:b0", "brand:b5"]
_EIGHT += ["category:c0", "category:c1", "all"]
VIEWS: list[tuple[str, dict[str, Any]]] = [
    ("status", {}),
    ("subjects", {"q": "model 1"}),
    ("subjects", {}),
    ("topics", {}),
    ("changes", {}),
    ("changes", {"days": 364}),
    ("changes", {"subject": "category:c0", "days": 91}),
    ("compare", {"subject": _EIGHT[:3]}),
    ("compare", {"subject": _EIGHT, "sort": "difference"}),
    ("compare", {"subject": _EIGHT, "level": "l2", "from": "2025-02-11", "to": "2026-05-19"}),
    ("compare", {"subject": _EIGHT, "under": ["performance", "function"]}),
    ("product", {"subject": "product:p0"}),
    ("product", {"subject": "product:p900"}),
    ("product", {"subject": "category:c0", "from": "2025-02-11"}),
    ("product", {"subject": "all"}),
    ("suggestions", {"subject": "all"}),
    ("quotes", {"subject": "all", "topic": "l1:performance", "polarity": "positive"}),
    ("quotes", {"subject": "brand:b0", "complaints": True, "offset": 5000}),
    ("review", {"product_id": "p0", "review_id": "first"}),
    ("alerts", {}),
    ("queue", {}),
]


def synthetic_events(seed: int) -> Iterator[InsightEvent]:
    rng = random.Random(seed)
    templates = [event for event in InsightNet().analyze(SAMPLES) if event.insights]
    topics = load_taxonomy(DEFAULT_BUNDLE / TAXONOMY).topics
    products, by_rank = range(PRODUCTS), list(accumulate(1 / n for n in range(1, PRODUCTS + 1)))

    def varied(insight: Insight, product: int) -> Insight:
        t = topics[(product % CATEGORIES * 5 + int(len(topics) * rng.random() ** 3)) % len(topics)]
        name, luck = f"name {int(NEW_NAMES * rng.random() ** 3)}", rng.random()
        insight = replace(insight, l4=None, confidence=round(0.4 + 0.6 * rng.random(), 3))
        if luck < 0.02:
            return replace(insight, l1=None, l2=None, l3=name, status="new")
        insight = replace(insight, l1=t.l1, l2=t.l2, l3=t.l3, status="known")
        return replace(insight, l4=name, status="subtopic") if luck < 0.14 else insight

    for number in count():
        template = rng.choice(templates)
        product = rng.choices(products, cum_weights=by_rank)[0] if number else 0
        yield replace(
            template,
            review_id=f"r{seed}-{number}" if number else "first",
            product_id=f"p{product}",
            product_name=f"Model {product}",
            brand=f"b{product % BRANDS}",
            category=f"c{product % CATEGORIES}",
            created_at=END - timedelta(DAYS * (1 - rng.random() ** 0.5)),
            insights=[varied(insight, product) for insight in template.insights],
        )


def fill(database: Path, reviews: int) -> None:
    with open_store(database) as store:
        if (missing := reviews - len(store.columns)) <= 0:
            return
        events = islice(synthetic_events(len(store.columns)), missing)
        arrivals = iter(tqdm((Arrival(event, 0) for event in events), total=missing, disable=None))
        while batch := list(islice(arrivals, 10_000)):
            store.ingest(batch)


@contextmanager
def ingesting(broker: str, rate: int) -> Iterator[None]:
    """A twentieth of the events are deletions of earlier ones."""
    client, stop, events = OutsideClient(broker), Event(), synthetic_events(int(time.time()))
    next(events)

    def send() -> None:
        earlier: list[InsightEvent] = []
        while not stop.wait(-time.monotonic() % 0.2):
            gone = [replace(e, deleted=True, rank=f"1{e.rank}") for e in earlier[::20]]
            earlier = list(islice(events, rate // 5))
            keyed = ((e.product_id.encode(), msgspec.json.encode(e)) for e in [*earlier, *gone])
            client.send_keyed("insights", keyed)

    (thread := Thread(target=send)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def observer(database: Path, broker: str) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    command = [sys.executable, "-m", "insightnet", "observer", "--port=0", f"--broker={broker}"]
    with subprocess.Popen([*command, f"--database={database}"], stderr=subprocess.PIPE) as process:
        try:
            url = next(line for line in process.stderr or () if b"is at" in line).split()[-1]
            with httpx.Client(base_url=f"{url.decode()}/api/", trust_env=False) as http:
                yield http, psutil.Process(process.pid)
        finally:
            process.send_signal(signal.SIGTERM)


@click.command()
@click.option("--database", type=click.Path(path_type=Path), help="Kept for the next run.")
@click.option("--reviews", default=1_000_000, show_default=True)
@click.option("--rate", default=1000, show_default=True, help="Events a second, meanwhile.")
@click.option("--repeats", default=20, show_default=True)
def main(database: Path | None, reviews: int, rate: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder, in_process_broker() as broker:
        fill(database := database or Path(folder, "observer.db"), reviews)
        started = time.monotonic()
        with observer(database, broker) as (http, process):
            print(f"ready in {time.monotonic() - started:.1f} s")
            with ingesting(broker, rate):
                held = http.get("status").json()["reviews"]
                while (first := http.get("status").json()["reviews"]) == held:
                    time.sleep(0.2)
                started = time.monotonic()
                timings: list[list[float]] = [[] for _ in VIEWS]
                for _ in range(repeats):
                    for (name, query), taken in zip(VIEWS, timings, strict=True):
                        response = http.get(name, params=query).raise_for_status()
                        taken.append(response.elapsed.total_seconds() * 1000)
                        time.sleep(0.05)
                last = http.get("status").json()["reviews"]
            ingested = (last - first) / (time.monotonic() - started)
            memory = process.memory_info().rss / 2**20
        size = database.stat().st_size / 2**30
    print(f"{'median':>8} {'worst':>8}  view")
    for (name, query), taken in zip(VIEWS, timings, strict=True):
        print(f"{statistics.median(taken):5.0f} ms {max(taken):5.0f} ms  {name} {query or ''}")
    print(
        f"{last:,} reviews, {ingested:,.0f} more a second, {memory:.0f} MB, {size:.1f} GB on disk"
    )
    sys.exit(max(map(max, timings)) >= TARGET_MS)


if __name__ == "__main__":
    main()
