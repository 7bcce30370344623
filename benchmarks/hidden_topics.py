"""Hides ten topics and one source from a training run, and lists the names that they then get."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import click

from insightnet import InsightNet
from insightnet.labelled import load_labelled, overlaps
from insightnet.model.bundle import DEFAULT_BUNDLE, TAXONOMY
from insightnet.taxonomy import Taxonomy, load_taxonomy

HIDDEN = "zipper bluetooth ads sweetness warranty pockets odor charging assembly cushioning".split()  # noqa: SIM905
HIDDEN_SOURCE = "amazon-baby"
_HIDDEN_WORD = re.compile(
    r"\b(zippers?|bluetooth|ads?|sweetness|warrant(y|ies)|pockets?|odou?rs?|charging|assembly"
    r"|cushioning)\b"
)
_FILE = click.Path(exists=True, path_type=Path)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("labelled", type=_FILE)
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
def prepare(labelled: Path, out: Path) -> None:
    """Write a taxonomy and a labelled file in which the ten are never a name, nor a subtopic."""

    def teaches(insight: dict[str, Any]) -> bool:
        names = [insight.get("subtopic", ""), insight["topic"] * insight["new"]]
        return insight["topic"] in HIDDEN or any(map(_HIDDEN_WORD.search, names))

    out.mkdir(parents=True, exist_ok=True)
    topics = load_taxonomy(DEFAULT_BUNDLE / TAXONOMY).topics
    Taxonomy(topic for topic in topics if topic.l3 not in HIDDEN).save(out / "taxonomy.csv")
    with labelled.open() as rows, (out / "labelled.jsonl").open("w") as kept:
        for line in rows:
            row = json.loads(line)
            if not (
                row["review_id"].startswith(HIDDEN_SOURCE) or any(map(teaches, row["insights"]))
            ):
                kept.write(line)


@main.command()
@click.argument("bundle", type=_FILE)
@click.argument("labelled", type=_FILE)
def names(bundle: Path, labelled: Path) -> None:
    """List what BUNDLE calls the verbatims of the hidden topics in LABELLED."""
    reviews = [r for r in load_labelled(labelled) if any(i.topic in HIDDEN for i in r.insights)]
    given: dict[str, Counter[str]] = defaultdict(Counter)
    examples = Counter[str]()
    for review, event in zip(
        reviews, InsightNet(bundle).analyze(r.text for r in reviews), strict=True
    ):
        for label in (label for label in review.insights if label.topic in HIDDEN):
            examples[label.topic] += 1
            given[label.topic].update(
                [
                    f"new: {i.l3}" if i.status == "new" else f"{i.l3}: {i.l4}" if i.l4 else i.l3
                    for i in event.insights
                    if any(overlaps(v.start, v.end, label.verbatims) for v in i.verbatims)
                ]
                or ["(nothing)"]
            )
    for topic in HIDDEN:
        listed = ", ".join(f"{name} {count}" for name, count in given[topic].most_common())
        click.echo(f"{topic} ({examples[topic]}): {listed}")


if __name__ == "__main__":
    main()
