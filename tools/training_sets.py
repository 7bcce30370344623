"""Joins the labels in data/ with their texts, which this repository doesn't hold."""

import html
import json
import random
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import click

from insightnet.lines import read_lines

LABELS = Path(__file__).parents[1] / "data" / "labels.jsonl.gz"
HELD_OUT_OF_TRAIN = 800
SAMPLE_REVIEWS = 7000
WITHOUT_SUGGESTIONS = 8000


@click.command(help=__doc__ + " TEXTS is a folder laid out as data/README.md describes.")
@click.argument("texts", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
def main(texts: Path, out: Path) -> None:
    train = list(json_lines(texts / "labelled" / "train.jsonl.gz"))
    train = random.Random(0).sample(train, len(train))
    sets = defaultdict(list, first=train[HELD_OUT_OF_TRAIN:], held_out=train[:HELD_OUT_OF_TRAIN])
    by_id = dict(
        [*_raw_reviews(texts), *_pros_and_cons(texts / "public"), *_outside(texts / "public")]
    )
    for row in json_lines(LABELS):
        sets[row.pop("set")].append(row | {"text": by_id[row["review_id"]][: row.pop("length")]})
    suggesting = [row for row in sets["second"] if row["suggestions"]]
    others = [row for row in sets["first"] + sets["second"] if not row["suggestions"]]
    sets["suggesting"] = suggesting + random.Random(0).sample(others, WITHOUT_SUGGESTIONS)
    sets["sample"] = random.Random(0).sample(sets["first"] + sets["second"], SAMPLE_REVIEWS)
    out.mkdir(parents=True, exist_ok=True)
    for name, rows in sets.items():
        (out / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        click.echo(f"{name}.jsonl: {len(rows):,} reviews")


def json_lines(path: Path) -> Iterator[dict[str, Any]]:
    return (json.loads(line) for _, line in read_lines(path))


def _raw_reviews(texts: Path) -> Iterator[tuple[str, str]]:
    for name in ("unlabelled.jsonl.gz", "feed-20k.jsonl.gz"):
        for row in json_lines(texts / name):
            title = f"{row['title']}\n" if row.get("title") else ""
            yield row["review_id"], title + (row["text"] or "")


def _pros_and_cons(public: Path) -> Iterator[tuple[str, str]]:
    with zipfile.ZipFile(public / "nltk/nltk_data/packages/corpora/pros_cons.zip") as archive:
        for field in ("Pros", "Cons"):
            lines = archive.read(f"pros_cons/Integrated{field}.txt").splitlines()
            for number, line in enumerate(lines, 1):
                text = html.unescape(re.sub(f"</?{field}>", "", line.decode("latin-1")))
                yield f"liu-{field.lower()}-{number}", text.strip()


def _outside(public: Path) -> Iterator[tuple[str, str]]:
    for path in (public / "howardhsu/ABSA_preprocessing/dataset/SemEval/16/laptop").iterdir():
        for review in ElementTree.fromstring(path.read_text().strip()).iter("Review"):
            text = " ".join(sentence.text or "" for sentence in review.iter("text"))
            yield f"semeval16-laptops-{review.get('rid')}", text
    for path in (public / "qwzhaox/Shoes-ACOSI/data/acosi_dataset/shoes").iterdir():
        for index, line in enumerate(path.read_text().split("\n")):
            text = re.sub(r" ([.,!?;:)])", r"\1", line.partition("####")[0])
            yield (
                f"shoes-acosi-{path.stem}-{index}",
                re.sub(r" ?' (?=(s|t|m|re|ve|d|ll)\b)", "'", text),
            )


if __name__ == "__main__":
    main()
