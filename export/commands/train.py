from pathlib import Path

import click

from export.commands import needs_train_extra
from insightnet.cli.options import EXISTING_FILE, FOLDER, INPUT_FILE, POSITIVE, option
from insightnet.labelled import LabelledReview, load_labelled
from insightnet.languages.codes import ENGLISH, language_code
from insightnet.model.bundle import MANIFEST, find_bundle
from insightnet.reading.sources import read_reviews
from insightnet.taxonomy import load_taxonomy

_ABOVE_ZERO = click.FloatRange(min=0, min_open=True)


@click.command()
@click.argument("labelled", type=INPUT_FILE, nargs=-1, required=True)
@option("out", "The checkpoint's folder.", type=FOLDER, required=True)
@option("taxonomy", "A taxonomy CSV, instead of the base's.", type=EXISTING_FILE)
@option("held_out", "Labelled reviews to tune on, instead of a share of LABELLED.", type=INPUT_FILE)
@option(
    "base",
    "What to start from instead of the shipped model: the folder of a bundle or checkpoint, or a "
    "flan-t5's hub name or folder.",
)
@option("head_width", "Narrow the base's attention heads to this.", type=POSITIVE)
@option("feed_forward_width", "Narrow the base's feed-forward layers to this.", type=POSITIVE)
@option("pretrain", "Raw reviews for one epoch of span corruption first.", type=INPUT_FILE)
@option("shuffle_sentences", "Reorder the sentences of half the reviews.", default=False)
@option("sentence_encoder", "The ONNX encoder to distil, instead of all-MiniLM-L6-v2.")
@option("name", "The model's name, which its events carry.", default="insightnet-small")
@option("epochs", "Passes over the reviews. By default as their size suits.", type=POSITIVE)
@option("learning_rate", "AdamW's peak rate. By default lower for known topics.", type=_ABOVE_ZERO)
@option("batch_tokens", "Tokens in a batch. By default 300 to 2,000.", type=POSITIVE)
@option("seed", "Seeds the split, order and masking.", default=0, type=click.IntRange(min=0))
@option("compile", "Compile the layers: faster, but needs a C++ compiler.", default=False)
@option("checkpoint_seconds", "Time between checkpoints.", default=120, type=click.IntRange(min=0))
def train(
    labelled: tuple[Path, ...],
    out: Path,
    taxonomy: Path | None,
    held_out: Path | None,
    base: str | None,
    head_width: int | None,
    feed_forward_width: int | None,
    pretrain: Path | None,
    shuffle_sentences: bool,
    sentence_encoder: str | None,
    name: str,
    epochs: int | None,
    learning_rate: float | None,
    batch_tokens: int | None,
    seed: int,
    compile: bool,
    checkpoint_seconds: int,
) -> None:
    """Fine-tune the model on the reviews in the LABELLED files, on any taxonomy.

    To resume a run that was stopped, give the same command again.
    """
    flan_t5 = base if base and not Path(base, MANIFEST).exists() else None
    bundle = find_bundle(None if flan_t5 else base)
    raw = read_reviews(pretrain) if pretrain else ()
    with needs_train_extra():
        from export.training import run
        from export.training.scheduling import Wishes
    data = run.Data(
        load_taxonomy(taxonomy) if taxonomy else bundle.taxonomy,
        [review for path in labelled for review in _english(path)],
        held_out=_english(held_out) if held_out else (),
        raw=[LabelledReview(text=review.whole_text) for review in raw],
    )
    wishes = Wishes(epochs, learning_rate, batch_tokens, seed, shuffle_sentences)
    recipe = run.Recipe(flan_t5 or bundle, wishes, head_width, feed_forward_width)
    scores = run.train(
        data,
        recipe,
        out,
        name=name,
        checkpoint_seconds=checkpoint_seconds,
        compiled=compile,
        sentence_encoder=sentence_encoder,
    )
    if scores.reviews:
        click.echo(f"micro-F1 {scores.insights.f1:.3f} on {scores.reviews} held-out reviews")
    click.echo(f"Next: insightnet export {out} --out BUNDLE", err=True)


def _english(path: Path) -> list[LabelledReview]:
    rows = load_labelled(path)
    english = [row for row in rows if language_code(row.language) in (None, ENGLISH)]
    if others := len(rows) - len(english):
        click.echo(f"{path}: {others:,} rows in other languages are for train-languages", err=True)
    return english
