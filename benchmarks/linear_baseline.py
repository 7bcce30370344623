"""Scores a logistic regression on all-MiniLM-L6-v2 embeddings, for each (topic, polarity) pair.

FOLDER holds train.jsonl, dev.jsonl and test.jsonl. Strength and threshold are chosen on dev.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.public_sets import SPLITS
from insightnet.cli.options import EXISTING_FOLDER
from insightnet.cores import usable_cores
from insightnet.labelled import load_labelled
from insightnet.segmentnet.sentences import SentenceEncoder

STRENGTHS = (1, 3, 10, 30, 100)
THRESHOLDS = np.arange(0.15, 0.6, 0.05)


@click.command(help=__doc__)
@click.argument("folder", type=EXISTING_FOLDER)
def main(folder: Path) -> None:
    encoder = SentenceEncoder(None, ThreadPoolExecutor(usable_cores()))
    reviews = {split: load_labelled(folder / f"{split}.jsonl") for split in SPLITS}
    vectors = {split: encoder.embed([r.text for r in rows]) for split, rows in reviews.items()}
    pairs = {
        split: [{f"{i.topic} {i.polarity}" for i in row.insights} for row in rows]
        for split, rows in reviews.items()
    }
    columns = MultiLabelBinarizer().fit(row for rows in pairs.values() for row in rows)
    labels = {split: columns.transform(rows) for split, rows in pairs.items()}
    models = [OneVsRestClassifier(LogisticRegression(C=c, max_iter=500)) for c in STRENGTHS]
    for model in models:
        model.fit(vectors["train"], labels["train"])

    def f1(split: str, model: OneVsRestClassifier, threshold: float) -> float:
        found = model.predict_proba(vectors[split]) >= threshold
        return float(f1_score(labels[split], found, average="micro"))

    best = max(product(models, THRESHOLDS), key=lambda choice: f1("dev", *choice))
    click.echo(
        f"(topic, polarity) micro-F1 {f1('dev', *best):.3f} on dev, {f1('test', *best):.3f} on test"
    )


if __name__ == "__main__":
    main()
