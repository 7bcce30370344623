from pathlib import Path

import click
import msgspec
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from insightnet import scoring
from insightnet.api import InsightNet
from insightnet.cli.display import printable
from insightnet.cli.options import INPUT_FILE, option, settings
from insightnet.cli.settings import ModelSettings
from insightnet.labelled import load_labelled


@click.command()
@click.argument("labelled", type=INPUT_FILE)
@option("json", "Write the scores as JSON.", default=False)
@settings(model=ModelSettings)
def evaluate(labelled: Path, json: bool, model: ModelSettings) -> None:
    """Score a model on the reviews in LABELLED, overall and by topic."""
    reviews = load_labelled(labelled)
    net = InsightNet(model.model, threads=model.threads)
    scores = scoring.evaluate(net.engine, reviews)
    overall = {
        "insights": scores.insights,
        "new_topics": scores.new_topics,
        "verbatims": scores.verbatims,
        "sentiment": scores.sentiment,
        "complaints": scores.complaints,
        "suggestions": scores.suggestions,
    }
    by_topic = dict(sorted(scores.by_topic.items(), key=lambda item: (-item[1].labelled, item[0])))
    if json:
        report = {
            "model": net.model_id,
            "reviews": scores.reviews,
            "micro_f1": scores.insights.f1,
            "macro_f1": scores.macro_f1,
            "overall": {name: _figures(tally) for name, tally in overall.items()},
            "by_topic": {name: _figures(tally) for name, tally in by_topic.items()},
        }
        click.echo(msgspec.json.format(msgspec.json.encode(report)))
        return
    console = Console(highlight=False, markup=False)
    console.print(_table("topic", by_topic), _table("overall", overall))
    macro = "" if scores.macro_f1 is None else f", macro-F1 {scores.macro_f1:.3f}"
    console.print(f"{net.model_id} on {scores.reviews:,} reviews")
    console.print(f"(topic, polarity) micro-F1 {scores.insights.f1:.3f}{macro}")


def _figures(tally: scoring.Tally) -> dict[str, float]:
    return {
        "labelled": tally.labelled,
        "found": tally.found,
        "precision": tally.precision,
        "recall": tally.recall,
        "f1": tally.f1,
    }


def _table(title: str, tallies: dict[str, scoring.Tally]) -> Table:
    headings = ("labelled", "found", "precision", "recall", "F1")
    table = Table(title, *(Column(name, justify="right") for name in headings), box=box.SIMPLE)
    for name, t in tallies.items():
        ratios = (f"{ratio:.3f}" for ratio in (t.precision, t.recall, t.f1))
        table.add_row(Text(printable(name)), str(t.labelled), str(t.found), *ratios)
    return table
