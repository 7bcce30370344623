"""Scores a bundle's complaints and suggestions on English sets that people labelled."""

from pathlib import Path

import click

from export.detectors.examples import Layout, read_examples
from export.detectors.report import Result, Scores, served_answers, table
from insightnet import InsightNet
from insightnet.cli.options import EXISTING_FILE
from insightnet.detectors.texts import Kind


@click.command(help=__doc__)
@click.option(
    "--hotels", type=EXISTING_FILE, help="SemEval-2019's SubtaskB_Trial_Test_Labeled.csv."
)
@click.option("--tweets", type=EXISTING_FILE, help="complaints-data.csv of Preoţiuc-Pietro et al.")
@click.option("--model", type=click.Path(exists=True))
def main(hotels: Path | None, tweets: Path | None, model: str | None) -> None:
    if not hotels and not tweets:
        raise click.UsageError("give --hotels, --tweets or both")
    net, results = InsightNet(model), []
    sets: list[tuple[str, Kind, Path | None]] = [
        ("hotels", "suggestion", hotels),
        ("tweets", "complaint", tweets),
    ]
    for name, kind, path in sets:
        if path:
            examples = read_examples(path, kind, Layout(), lambda note: click.echo(note, err=True))
            answers = served_answers(net, examples, kind, language=None)
            results.append(Result(name, kind, Scores.of(examples, answers)))
    click.echo(table(results))


if __name__ == "__main__":
    main()
