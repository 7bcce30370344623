from pathlib import Path

import click

from export.commands import needs_train_extra
from insightnet.cli.options import EXISTING_FILE, FOLDER, INPUT_FILE, POSITIVE, option
from insightnet.labelled import load_labelled
from insightnet.model.bundle import DEFAULT_BUNDLE, TAXONOMY
from insightnet.taxonomy import load_taxonomy

_ABOVE_ZERO = click.FloatRange(min=0, min_open=True)


@click.command()
@click.argument("labelled", type=INPUT_FILE)
@option("out", "The checkpoint's folder.", type=FOLDER, required=True)
@option("taxonomy", "A taxonomy CSV, instead of the shipped one.", type=EXISTING_FILE)
@option(
    "base",
    "A flan-t5's hub name or folder, or a checkpoint or bundle with the same topics.",
    default="google/flan-t5-small",
)
@option("name", "The model's name, which its events carry.", default="insightnet-small")
@option("epochs", "Passes over the reviews.", default=5, type=POSITIVE)
@option("learning_rate", "AdamW's peak rate.", default=1e-3, type=_ABOVE_ZERO)
@option("batch_tokens", "Tokens in a training batch.", default=2000, type=POSITIVE)
@option("seed", "Seeds the split, order and masking.", default=0, type=click.IntRange(min=0))
@option("checkpoint_seconds", "Time between checkpoints.", default=120, type=click.IntRange(min=0))
def train(
    labelled: Path,
    out: Path,
    taxonomy: Path | None,
    base: str,
    name: str,
    epochs: int,
    learning_rate: float,
    batch_tokens: int,
    seed: int,
    checkpoint_seconds: int,
) -> None:
    """Fine-tune flan-t5 on the reviews in LABELLED, on a GPU if there is one.

    To resume a run that was stopped, give the same command again.
    """
    reviews = load_labelled(labelled)
    topics = load_taxonomy(taxonomy or DEFAULT_BUNDLE / TAXONOMY)
    with needs_train_extra():
        from export.training import run
        from export.training.loop import Schedule
    schedule = Schedule(epochs, learning_rate, batch_tokens, seed)
    scores = run.train(
        reviews,
        topics,
        out,
        base=base,
        schedule=schedule,
        checkpoint_seconds=checkpoint_seconds,
        name=name,
    )
    click.echo(f"micro-F1 {scores.insights.f1:.3f} on {scores.reviews} held-out reviews")
    click.echo(f"Next: insightnet export {out} --out BUNDLE", err=True)
