"""Writes three sets that people labelled as taxonomies and labelled files, for `insightnet train`.

restaurants: SemEval-2016 task 5, subtask 1 (Pontiki et al.). A row is a sentence. Those that the
task marks as out of scope have opinions and no labels, and are only in test-unfiltered.
shoes: Shoes-ACOSI (Peper et al.), with its opinion spans as verbatims.
food: the Amazon Fine Foods tuples of OATS (Chebolu et al.), which have no spans.
"""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import click

from insightnet.cli.options import EXISTING_FOLDER, FOLDER
from insightnet.labelled import LabelledInsight, LabelledReview, Span
from insightnet.lines import write_lines
from insightnet.taxonomy import POLARITIES, Taxonomy, Topic, load_taxonomy

RESTAURANTS = "howardhsu/ABSA_preprocessing/dataset/SemEval/16/rest"
SHOES = "qwzhaox/Shoes-ACOSI/data/acosi_dataset/shoes"
FOOD = "RiTUAL-UH/OATS-ABSA/data/amazon_ff/tuples"
RESTAURANT_TOPICS = Path(__file__).with_name("restaurants.csv")
"""The task's categories, with model-written keywords for SegmentNet."""
SPLITS = ("train", "dev", "test")


@click.command(help=__doc__)
@click.argument("public", type=EXISTING_FOLDER)
@click.argument("out", type=FOLDER)
def main(public: Path, out: Path) -> None:
    restaurants_test = public / RESTAURANTS / "EN_REST_SB1_TEST.xml.gold"
    sets = {
        "restaurants": {
            "train": _sentences(public / RESTAURANTS / "ABSA16_Restaurants_Train_SB1_v2.xml"),
            "test": _sentences(restaurants_test),
            "test-unfiltered": _sentences(restaurants_test, unfiltered=True),
        },
        "shoes": {split: _shoes(public / SHOES / f"{split}.txt") for split in SPLITS},
        "food": {split: _food(public / FOOD / f"{split}.txt") for split in SPLITS},
    }
    for name, unread in sets.items():
        (folder := out / name).mkdir(parents=True, exist_ok=True)
        splits = {split: list(reviews) for split, reviews in unread.items()}
        for split, reviews in splits.items():
            with (folder / f"{split}.jsonl").open("wb") as file:
                write_lines(reviews, file)
        taxonomy = (
            load_taxonomy(RESTAURANT_TOPICS)
            if name == "restaurants"
            else _taxonomy(splits["train"] + splits.get("dev", []))
        )
        taxonomy.save(folder / "taxonomy.csv")
        click.echo(f"{folder}: { {split: len(rows) for split, rows in splits.items()} }")


def _taxonomy(reviews: Iterable[LabelledReview]) -> Taxonomy:
    names = sorted({insight.topic for review in reviews for insight in review.insights})
    return Taxonomy(Topic(name.split()[0], name.split()[0], name, POLARITIES) for name in names)


def _review(text: str, labels: Iterable[tuple[str, str, Span | None]]) -> LabelledReview:
    spans: dict[tuple[str, str], set[Span]] = {}
    for category, polarity, span in labels:
        topic = category.lower().translate(str.maketrans("#_/", "   ", "\\"))
        spans.setdefault((topic, polarity), set()).update([span] if span else [])
    insights = [
        LabelledInsight(topic=topic, stated_polarity=polarity, verbatims=sorted(stating))
        for (topic, polarity), stating in spans.items()
    ]
    return LabelledReview(text=text, insights=insights)


def _sentences(path: Path, *, unfiltered: bool = False) -> Iterator[LabelledReview]:
    for sentence in ElementTree.parse(path).iter("sentence"):
        opinions = (opinion.attrib for opinion in sentence.iter("Opinion"))
        labels = ((opinion["category"], opinion["polarity"], None) for opinion in opinions)
        if unfiltered or sentence.get("OutOfScope") != "TRUE":
            yield _review(sentence.findtext("text", ""), labels)


def _tuples(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    for line in path.read_text(encoding="utf-8").split("\n"):
        if line:
            text, _, labels = line.partition("####")
            yield text, ast.literal_eval(labels)


def _untokenised(text: str) -> str:
    """Both sets put spaces around every mark, as no reviewer does."""
    for mark in ".,!?;:)":
        text = text.replace(f" {mark}", mark)
    return text.replace(" ' ", "'").replace("( ", "(")


def _shoes(path: Path) -> Iterator[LabelledReview]:
    for tokenised, labels in _tuples(path):
        text = _untokenised(tokenised)
        yield _review(text, ((row[1], row[2], _span(text, _untokenised(row[3]))) for row in labels))


def _span(text: str, words: str) -> Span | None:
    return (start, start + len(words)) if words and (start := text.find(words)) >= 0 else None


def _food(path: Path) -> Iterator[LabelledReview]:
    """A label of conflict is both polarities."""
    for text, labels in _tuples(path):
        signed = (
            (category, polarity, None)
            for category, stated in labels
            for polarity in (POLARITIES[:2] if stated == "conflict" else [stated])
        )
        yield _review(_untokenised(text), signed)


if __name__ == "__main__":
    main()
