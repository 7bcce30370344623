"""How soon the alert rule catches a rise, and how often it rings for nothing, on seeded feeds.

A simulated product draws whole reviews at random from one source of the model-labelled data, so
its topics have real frequencies and occur together as they really do. All are watched at once.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from insightnet.lines import read_lines
from streams.alerts.rule import HISTORY_REVIEWS, Flags, rises, threshold

LABELS = Path(__file__).parents[1] / "data" / "labels.jsonl.gz"
MIN_SOURCE_REVIEWS = 200
PRODUCT_REVIEWS = 10_000
STEP = 250
"""Reviews between two looks at a steady product. A look sees each alarm since the last."""
RISEN_REVIEWS = 500
EVEN_PRODUCTS = [(1, 0.02), (20, 0.02), (50, 0.02), (10, 0.1)]
"""Topics, and the share of each."""
RISES = [
    *((0.02, 0.15, history, False) for history in (2000, 500, 200, 100)),
    (0.02, 0.15, 2000, True),
    (0.002, 0.15, 2000, False),
    (0.02, 0.3, 2000, False),
    (0.02, 0.08, 2000, False),
    (0.1, 0.3, 2000, False),
]
"""The usual and the raised share, the reviews before the rise, and whether the topic is alone."""


def labelled_sources() -> list[Flags]:
    """For each source, which of its reviews (columns) are negative about which topics (rows)."""
    faults: dict[str, list[set[str]]] = defaultdict(list)
    for _, line in read_lines(LABELS):
        row = msgspec.json.decode(line)
        negative = {i["topic"] for i in row["insights"] if i["polarity"] == "negative"}
        faults[row["review_id"].rpartition("-")[0]].append(negative)
    return [
        np.array([[topic in r for r in reviews] for topic in sorted(set().union(*reviews))])
        for _, reviews in sorted(faults.items())
        if len(reviews) >= MIN_SOURCE_REVIEWS and any(reviews)
    ]


def alarms(feed: Flags, watched: int, start: int, step: int) -> Iterator[int]:
    """Looks at the first `watched` topics as the agent does, from the review `start` on: at the
    last HISTORY_REVIEWS, for rises that it hasn't told of."""
    told = [-1] * watched
    for end in range(start + step, feed.shape[1] + 1, step):
        history = feed[:, (oldest := max(0, end - HISTORY_REVIEWS)) : end]
        counts = history.sum(axis=1)
        needed = threshold(counts.tolist(), end - oldest)
        for topic in np.flatnonzero(counts[:watched] > 1):
            for rise in rises(history[topic], needed):
                if oldest + rise.first > told[topic] and oldest + rise.alarm >= end - step:
                    told[topic] = oldest + rise.alarm
                    yield told[topic]


def drawn(rng: np.random.Generator, source: Flags, reviews: int) -> Flags:
    return source.take(rng.integers(source.shape[1], size=reviews), axis=1)


def false_alerts(feed: Flags) -> int:
    return sum(1 for _ in alarms(feed, len(feed), 0, STEP))


def delays(rng: np.random.Generator, others: Flags, usual: float, raised: float) -> list[int]:
    """The number of reviews from the start of a lasting rise to each alert that comes after it."""
    history = others.shape[1] - RISEN_REVIEWS
    rising = rng.random(others.shape[1]) < np.repeat([usual, raised], [history, RISEN_REVIEWS])
    return [alarm + 1 - history for alarm in alarms(np.vstack([rising, others]), 1, history, 50)]


def report_false_alerts(rng: np.random.Generator, sources: list[Flags], products: int) -> None:
    rates = [
        np.mean([false_alerts(drawn(rng, source, PRODUCT_REVIEWS)) for _ in range(products)])
        for source in sources
    ]
    topics = [len(source) for source in sources]
    print(f"False alerts in {PRODUCT_REVIEWS:,} reviews of a steady product")
    print(f"{len(sources)} sources, of {min(topics)} to {max(topics)} topics:", end=" ")
    print(f"{np.mean(rates):.2f}, and by source from {min(rates):.2f} to {max(rates):.2f}")
    for count, share in EVEN_PRODUCTS:
        feeds = (rng.random((count, PRODUCT_REVIEWS)) < share for _ in range(5 * products))
        print(f"{count} topics at {share:.0%}: {np.mean(list(map(false_alerts, feeds))):.2f}")


def report_delays(rng: np.random.Generator, sources: list[Flags], repeats: int) -> None:
    print("Rise | History | Other topics | Median | In 60 | In 100 | In 200 | Missed | Twice")
    for usual, raised, history, is_alone in RISES:
        pool = [np.zeros((0, 1), bool)] if is_alone else sources
        others = (drawn(rng, pool[n % len(pool)], history + RISEN_REVIEWS) for n in range(repeats))
        runs = [delays(rng, feed, usual, raised) for feed in others]
        first = np.array([run[0] if run else np.inf for run in runs])
        shares = [*(first <= reviews for reviews in (60, 100, 200)), np.isinf(first)]
        shares.append(np.array([len(run) > 1 for run in runs]))
        case = [f"{usual:.1%} to {raised:.0%}", history, "none" if is_alone else "all"]
        print(*case, f"{np.median(first):.0f}", *(f"{s.mean():.1%}" for s in shares), sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--products", type=int, default=20, help="for each source")
    parser.add_argument("--rises", type=int, default=1000, help="of each kind")
    arguments = parser.parse_args()
    rng, sources = np.random.default_rng(arguments.seed), labelled_sources()
    report_false_alerts(rng, sources, arguments.products)
    report_delays(rng, sources, arguments.rises)


if __name__ == "__main__":
    main()
