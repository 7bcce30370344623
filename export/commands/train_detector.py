from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import click

from export.commands import needs_train_extra
from export.detectors.examples import Layout, read_examples
from insightnet.cli.options import EXISTING_FILE, FOLDER, POSITIVE, option, setting, settings
from insightnet.detectors.texts import Kind
from insightnet.model.bundle import find_bundle
from insightnet.terminal import printable


@dataclass(frozen=True)
class LayoutSettings(Layout):
    text_column: str | None = setting(None, "The text's column, by name or number.")
    label_column: str | None = setting(None, "The label's column, by name or number.")
    positive: str | None = setting(
        None, "The label that means yes, if not 1, yes, true or the kind."
    )
    encoding: str | None = setting(None, "The files' encoding, instead of the detected one.")
    sheet: str | None = setting(None, "The sheet of a workbook in which several have texts.")


@click.command()
@click.argument("file", type=EXISTING_FILE)
@option(
    "kind",
    "What the labels mark.",
    type=click.Choice(get_args(Kind), case_sensitive=False),
    required=True,
)
@option("out", "The new bundle's folder.", type=FOLDER, required=True)
@option("dev", "Texts to calibrate on, instead of a share of FILE.", type=EXISTING_FILE)
@option("test", "Texts to score on, which decide nothing.", type=EXISTING_FILE)
@option("model", "The bundle to copy, by folder or hub name, instead of the shipped one.")
@option("language", "The texts' language. By default the one that most of them are in.")
@option(
    "encoder",
    "The model to fine-tune, by hub name or folder. By default roberta-base for English, and else "
    "xlm-roberta-base. With none, TF-IDF serves alone.",
)
@option("epochs", "Passes over the texts.", default=2, type=POSITIVE)
@option(
    "learning_rate", "AdamW's peak rate.", default=6e-4, type=click.FloatRange(0, min_open=True)
)
@option("seed", "Seeds the split, the order and the adapters.", default=0, type=click.IntRange(0))
@settings(layout=LayoutSettings)
def train_detector(
    file: Path,
    kind: Kind,
    out: Path,
    dev: Path | None,
    test: Path | None,
    model: str | None,
    language: str | None,
    encoder: str | None,
    epochs: int,
    learning_rate: float,
    seed: int,
    layout: LayoutSettings,
) -> None:
    """Train a detector on FILE, and write a bundle that serves it for FILE's language.

    FILE has a text and a yes-or-no label in each row: CSV, xlsx, JSON, JSON Lines or Parquet. The
    scores are printed beside those of simple baselines. To resume a run that was stopped, give the
    same command again.
    """
    base = find_bundle(model)
    train, dev_examples, test_examples = (
        read_examples(path, kind, layout, _note) if path else [] for path in (file, dev, test)
    )
    with needs_train_extra():
        from export.detectors import report, run, splits

        chosen = splits.make_splits(train, dev_examples, test_examples, seed)
        language = splits.choose_language(train, language, _note)
        recipe = run.Recipe(
            kind, language, run.choose_encoder(encoder, language), epochs, learning_rate, seed
        )
        results = run.train_detector(chosen, recipe, base, out, _note)
    click.echo(report.table(results))
    _note(f"wrote {out}. Next: insightnet analyze REVIEWS --model {out}")


def _note(message: str) -> None:
    click.echo(printable(message), err=True)
