from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click
import msgspec
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from insightnet import scoring
from insightnet.cli.display import quoted
from insightnet.cli.options import INPUT_FILE, option, settings
from insightnet.cli.settings import ModelSettings
from insightnet.labelled import load_labelled
from insightnet.languages.scores import scores_by_language
from insightnet.terminal import printable

WORST_TOPICS = 8
QUOTE_CHARS = 110


@click.command()
@click.argument("labelled", type=INPUT_FILE)
@option("json", "Write the scores as JSON.", default=False)
@settings(model=ModelSettings)
def evaluate(labelled: Path, json: bool, model: ModelSettings) -> None:
    """Score a model on the reviews in LABELLED: by topic, by level and overall."""
    reviews = load_labelled(labelled)
    net = model.load()
    findings = net.engine.find([r.fields for r in reviews], [r.language for r in reviews])
    taxonomy = net.engine.taxonomy
    report = {"model": net.model_id} | _report(scoring.score(reviews, findings, taxonomy))
    report["unread"] = sum(found.unsupported_language for found in findings)
    report["by_language"] = {
        language: {"reviews": scores.reviews} | _figures(scores.insights)
        for language, scores in scores_by_language(reviews, findings, taxonomy).items()
    }
    if json:
        click.echo(msgspec.json.format(msgspec.json.encode(report)))
    else:
        _show(report)


def _report(scores: scoring.Scores) -> dict[str, Any]:
    topics = scores.levels["l3"]
    by_size = sorted(topics.by_topic.items(), key=lambda item: (-item[1].labelled, item[0]))
    worst = sorted((topics.common or topics.by_topic).items(), key=lambda t: (t[1].f1, t[0]))
    overall = {
        "insights": scores.insights,
        "topics": scores.topics,
        "new_topics": scores.new_topics,
        "verbatims": scores.verbatims,
        "sentiment": scores.sentiment,
        "complaints": scores.complaints,
        "suggestions": scores.suggestions,
    }
    return {
        "reviews": scores.reviews,
        "micro_f1": scores.insights.f1,
        "macro_f1": topics.macro_f1,
        "verbatim_correctness": scores.verbatims.precision if scores.verbatims.found else None,
        "verbatim_completeness": scores.completeness.value,
        "polarity_accuracy": scores.polarity.value,
        "sentiment_accuracy": scores.sentiment_accuracy.value,
        "coverage": scores.coverage.found / scores.reviews,
        "labelled_coverage": scores.coverage.labelled / scores.reviews,
        "calibration_error": scores.calibration_error,
        "levels": {
            name: _figures(level.micro) | {"macro_f1": level.macro_f1}
            for name, level in scores.levels.items()
        },
        "overall": {name: _figures(tally) for name, tally in overall.items()},
        "calibration": {
            f"{tenth / scoring.CONFIDENCE_BINS:.1f} and up": {
                "found": right.count,
                "confidence": confidence.value,
                "precision": right.value,
            }
            for tenth, (confidence, right) in sorted(scores.bins.items())
        },
        "worst_topics": {
            name: [mistake._asdict() for mistake in scores.mistakes[name]]
            for name, tally in worst[:WORST_TOPICS]
            if tally.f1 < 1
        },
        "by_topic": {name: _figures(tally) for name, tally in by_size},
    }


def _figures(tally: scoring.Tally) -> dict[str, float | None]:
    return {
        "labelled": tally.labelled,
        "found": tally.found,
        "precision": tally.precision,
        "recall": tally.recall,
        "f1": tally.f1,
    }


def _show(report: Mapping[str, Any]) -> None:
    console = Console(highlight=False, markup=False)
    console.print(_table("topic", report["by_topic"]))
    for name, mistakes in report["worst_topics"].items():
        console.print(Text(f"{printable(name)}: F1 {report['by_topic'][name]['f1']:.3f}", "bold"))
        for mistake in mistakes:
            kind, quote = "missed" if mistake["missed"] else "wrong ", quoted(mistake["quote"])
            line = f'  {kind} {mistake["polarity"]}  "{quote[:QUOTE_CHARS]}"'
            console.print(Text(line), soft_wrap=True)
    for title in ("calibration", "levels", "overall"):
        console.print(_table(title, report[title]))
    if len(report["by_language"]) > 1:
        console.print(_table("language", report["by_language"]))
    if report["unread"]:
        console.print(
            f"{report['unread']:,} reviews are in unserved languages, and count as missed"
        )
    console.print(Text(f"{report['model']} on {report['reviews']:,} reviews", "bold"))
    for name, value in report.items():
        if isinstance(value, float) and not name.endswith("f1"):
            console.print(f"{name.replace('_', ' ')} {value:.3f}")
    macro = "" if report["macro_f1"] is None else f", macro-F1 {report['macro_f1']:.3f}"
    console.print(f"(topic, polarity) micro-F1 {report['micro_f1']:.3f}{macro}")


def _table(title: str, rows: Mapping[str, Mapping[str, float | None]]) -> Table:
    headings: Iterable[str] = next(iter(rows.values()), ())
    table = Table(title, *(Column(name, justify="right") for name in headings), box=box.SIMPLE)
    for name, figures in rows.items():
        cells = (f"{v:.3f}" if isinstance(v, float) else str(v or 0) for v in figures.values())
        table.add_row(Text(printable(name)), *cells)
    return table
