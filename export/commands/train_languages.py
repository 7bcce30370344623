from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from export.commands import needs_train_extra
from insightnet.cli.options import FOLDER, INPUT_FILE, POSITIVE, option
from insightnet.cores import usable_cores
from insightnet.labelled import load_labelled
from insightnet.terminal import printable


@click.command()
@click.argument("labelled", type=INPUT_FILE, nargs=-1, required=True)
@option("out", "The new bundle's folder. It may be that of --model.", type=FOLDER, required=True)
@option("model", "The bundle to copy, by folder or hub name, instead of the shipped one.")
@option("multilingual_encoder", "A folder or hub copy of paraphrase-multilingual-MiniLM-L12-v2.")
@option(
    "from_scratch",
    "Learn everything anew, which takes thousands of reviews. Otherwise only topics are learned.",
    default=False,
)
@option("epochs", "Passes over the reviews.", default=5, type=POSITIVE)
@option(
    "per_topic", "English reviews to use for each topic and polarity.", default=150, type=POSITIVE
)
@option("seed", "Seeds the order and the first weights.", default=0, type=click.IntRange(min=0))
def train_languages(
    labelled: tuple[Path, ...],
    out: Path,
    model: str | None,
    multilingual_encoder: str | None,
    from_scratch: bool,
    epochs: int,
    per_topic: int,
    seed: int,
) -> None:
    """Train the heads that read other languages on a bundle's taxonomy, and write a copy with them.

    The LABELLED files may be in any languages: English labels alone will do. The bundle's own
    heads, or else the shipped ones, are the start. Prints scores on one review in eight, held out.
    """
    from insightnet.languages.encoder import MultilingualEncoder, fetch_encoder
    from insightnet.model.bundle import find_bundle

    base = find_bundle(model)
    reviews = [review for path in labelled for review in load_labelled(path)]
    with needs_train_extra():
        from export.languages import run
    with ThreadPoolExecutor(usable_cores()) as pool:
        encoder = MultilingualEncoder(fetch_encoder(multilingual_encoder), pool)
        recipe = run.Recipe(from_scratch, epochs, per_topic, seed)
        by_language = run.train_languages(reviews, recipe, encoder.features, base, out)
    for language, scores in by_language.items():
        click.echo(f"{language}: micro-F1 {scores.insights.f1:.3f} on {scores.reviews} reviews")
    click.echo(printable(f"wrote {out}"), err=True)
