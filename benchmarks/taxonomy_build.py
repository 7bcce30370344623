"""Times `taxonomy build`, and scores its topics' purity against labelled ones."""

import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from insightnet import InsightNet
from insightnet.cli.options import EXISTING_FILE, FILE
from insightnet.labelled import LabelledReview, load_labelled, overlaps
from insightnet.reading.sources import read_reviews
from insightnet.review import Review
from insightnet.taxonomy import load_taxonomy

Matched = tuple[str, set[str]]
"""A segment's built topic, and its labelled ones."""


@click.command(help=__doc__)
@click.argument("reviews", type=EXISTING_FILE)
@click.option("--labelled", type=EXISTING_FILE, help="Labelled reviews to measure purity on.")
@click.option("--times", default=10, help="Also build on this many times the reviews; 1 skips it.")
@click.option("--out", type=FILE, help="Where to keep the taxonomy.")
def main(reviews: Path, labelled: Path | None, times: int, out: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        taxonomy = out or Path(folder, "taxonomy.csv")
        click.echo(f"as given: {_build(reviews, taxonomy)}")
        if times > 1:
            _multiply(reviews, times, larger := Path(folder, "reviews.jsonl.gz"))
            click.echo(f"{times} times as many: {_build(larger, Path(folder, 'larger.csv'))}")
        if labelled:
            click.echo(purity(taxonomy, load_labelled(labelled)))


def _build(reviews: Path, out: Path) -> str:
    started = time.monotonic()
    command = ["insightnet", "taxonomy", "build", str(reviews), "--out", str(out), "--overwrite"]
    process = subprocess.Popen([sys.executable, "-m", *command])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException("the build failed")
    return (
        f"{len(load_taxonomy(out))} topics in {time.monotonic() - started:.0f} s "
        f"({usage.ru_utime + usage.ru_stime:.0f} s of CPU) and {usage.ru_maxrss / 1024:,.0f} MB"
    )


def _multiply(path: Path, times: int, out: Path) -> None:
    """Each copy joins halves of two reviews, so that no two texts are the same."""
    reviews: list[Review] = list(read_reviews(path))
    words, chance = [(review.text or "").split() for review in reviews], random.Random(0)
    with gzip.open(out, "wt", compresslevel=1) as file:
        for number in range(times * len(reviews)):
            review, first = reviews[number % len(reviews)], words[number % len(reviews)]
            second = chance.choice(words)
            text = " ".join([*first[: len(first) // 2], ".", *second[len(second) // 2 :]])
            print(json.dumps({"review_id": number, "title": review.title, "text": text}), file=file)


def purity(taxonomy: Path, labelled: list[LabelledReview]) -> str:
    """SegmentNet gives the segments their built topics, from the CSV alone, as `label` does."""
    matched = list(_matched(InsightNet(engine="segmentnet", taxonomy=taxonomy), labelled))
    topical = [pair for pair in matched if pair[1]]
    tree = {topic.l3: topic for topic in InsightNet().bundle.taxonomy.topics}
    lines = [f"{len(matched):,} segments get a built topic, and {len(topical):,} have a label too"]
    for level in ("l3", "l2", "l1"):
        lifted = [
            (built, {getattr(tree[name], level) if name in tree else name for name in names})
            for built, names in topical
        ]
        pure, baseline = _pure(lifted), _pure([("", names) for _, names in lifted])
        lines.append(
            f"purity at {level}: {pure / len(topical):.3f} of those, {pure / len(matched):.3f} of "
            f"all; one topic for everything has {baseline / len(topical):.3f}"
        )
    return "\n".join(lines)


def _matched(net: InsightNet, labelled: list[LabelledReview]) -> Iterator[Matched]:
    """A label with no verbatims holds for its whole text."""
    events = net.analyze([{str(row.field): row.text} for row in labelled])
    for row, event in zip(labelled, events, strict=True):
        for insight in event.insights:
            for span in insight.verbatims:
                said = (
                    label.topic
                    for label in row.insights
                    if not label.verbatims or overlaps(span.start, span.end, label.verbatims)
                )
                yield insight.l3, set(said)


def _pure(matched: list[Matched]) -> int:
    """The segments that have the commonest label of their built topic."""
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for built, names in matched:
        labels[built].update(names)
    return sum(max(counts.values(), default=0) for counts in labels.values())


if __name__ == "__main__":
    main()
