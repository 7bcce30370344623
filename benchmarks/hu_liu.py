"""Scores polarity and coverage on Hu and Liu's five products, which people labelled."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from insightnet import InsightNet
from insightnet.events import InsightEvent
from insightnet.scoring import Share

_SIGN = re.compile(r"\[([+-])\d?\]")

Sentence = tuple[str, set[str]]


@click.command(help=__doc__ + " ARCHIVE is NLTK's product_reviews_1.zip.")
@click.argument("archive", type=click.Path(exists=True, path_type=Path))
@click.option("--model", type=click.Path(exists=True))
def main(archive: Path, model: str | None) -> None:
    net, reviews = InsightNet(model), list(_reviews(archive))
    for name, texts in {
        "alone": [[s] for r in reviews for s in r],
        "in their reviews": reviews,
    }.items():
        covered, right = Share(), Share()
        events = net.analyze("\n".join(text for text, _ in sentences) for sentences in texts)
        for sentences, event in zip(texts, events, strict=True):
            for signs, votes in _votes(sentences, event):
                covered.add(bool(votes))
                if votes:  # A tie counts as wrong.
                    right.add(2 * votes[signs] > votes.total())
        click.echo(
            f"{covered.count:,} single-sign sentences, read {name}: {covered.value:.1%} get an "
            f"insight, and the majority polarity is right on {right.value:.1%} of those"
        )


def _votes(sentences: list[Sentence], event: InsightEvent) -> Iterator[tuple[str, Counter[str]]]:
    start = 0
    for text, signs in sentences:
        inside = range(start, start + len(text))
        if len(signs) == 1:
            quoting = (i for i in event.insights if any(v.start in inside for v in i.verbatims))
            yield min(signs), Counter("+" if i.polarity == "positive" else "-" for i in quoting)
        start += len(text) + 1


def _reviews(archive: Path) -> Iterator[list[Sentence]]:
    with zipfile.ZipFile(archive) as files:
        for name in (n for n in files.namelist() if n.endswith(".txt") and "README" not in n):
            for review in files.read(name).decode("latin-1").split("[t]")[1:]:
                lines = (line.partition("##") for line in review.splitlines())
                yield [
                    (text.strip(), set(_SIGN.findall(labels)))
                    for labels, _, text in lines
                    if text.strip()
                ]


if __name__ == "__main__":
    main()
