import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from export.commands import needs_train_extra
from export.taxonomy.edits import merge_topics, rename_topic
from export.taxonomy.models import EncoderSettings, Models
from insightnet.cli.options import EXISTING_FILE, FILE, INPUT_FILE, POSITIVE, option, settings
from insightnet.cli.reading import FILE_OR_URL, ReadSettings, ReviewInput, refuse_to_overwrite
from insightnet.errors import InsightNetError
from insightnet.lines import write_lines
from insightnet.taxonomy import load_taxonomy, taxonomy_of
from insightnet.taxonomy_sheet import Sheet, new_sheet, read_sheet
from insightnet.terminal import printable

if TYPE_CHECKING:
    from export.taxonomy.opinions import Opinion
    from insightnet.model.engine import Engine

_SAMPLE = "The most different reviews to read. They are chosen by their text, in any order."


class _Name(click.types.StringParamType):
    name = "name"
    envvar_list_splitter = "|"  # A name may hold spaces.


@click.group()
def taxonomy() -> None:
    """Build, check and grow your own topics."""


@taxonomy.command()
@click.argument("reviews", type=FILE_OR_URL)
@option("out", "The CSV to write, instead of standard output.", type=FILE)
@option("overwrite", "Replace --out if it exists, with any edits in it.", default=False)
@option("sample", _SAMPLE, default=20_000, type=POSITIVE)
@option("max_topics", "The most topics. The largest are kept.", default=100, type=POSITIVE)
@option(
    "min_size",
    "The fewest opinions in a cluster. By default 3, or more for many reviews.",
    type=click.IntRange(min=2),
)
@option(
    "similarity",
    "How alike a cluster's opinions are. Lower gives broader topics.",
    default=0.7,
    type=click.FloatRange(0.5, 0.95),
)
@settings(reading=ReadSettings, models=Models)
def build(
    reviews: str,
    out: Path | None,
    overwrite: bool,
    sample: int,
    max_topics: int,
    min_size: int | None,
    similarity: float,
    reading: ReadSettings,
    models: Models,
) -> None:
    """Find the topics of REVIEWS, as a CSV to edit in a spreadsheet.

    REVIEWS is anything that `convert` reads, in English. If no subject recurs, nothing is written
    and the exit status is 1.
    """
    refuse_to_overwrite(reviews, out, "--out")
    if out and out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise click.UsageError("a taxonomy is a CSV, which any spreadsheet opens: give --out X.csv")
    if out and not out.resolve().parent.is_dir():
        raise click.UsageError(f"--out: there is no folder {out.parent}")
    if out and out.exists() and out.stat().st_size and not overwrite:
        raise click.UsageError(f"{out} exists, and may hold your edits: --overwrite replaces it")
    with needs_train_extra():
        from export.taxonomy.building.topics import COLUMNS, build_topics
    encoder, heads, source = models.encoder, models.heads, ReviewInput(reviews, reading)
    built = build_topics(
        _opinions(source, sample, heads),
        encoder,
        heads.bundle.tokenizer,
        similarity=similarity,
        max_topics=max_topics,
        min_size=min_size,
    )
    if not built:
        raise InsightNetError(
            "no topics found: no subject recurs in these reviews. A bare verdict such as "
            '"great product" has none. More reviews, or a lower --min-size, may give some'
        )
    sheet = new_sheet(COLUMNS, (topic.cells for topic in built))
    if out:
        _save(sheet, out)
    else:
        encoding = "utf-8" if sys.stdout.isatty() else "utf-8-sig"
        sys.stdout.buffer.write(sheet.text().encode(encoding))
    _say(f"topics: {len(built)}. Edit them, then run `insightnet taxonomy check {out or 'CSV'}`")
    source.exit()


@taxonomy.command()
@click.argument("path", metavar="TAXONOMY", type=EXISTING_FILE)
@click.argument("reviews", type=FILE_OR_URL, required=False)
@option("sample", _SAMPLE, default=5_000, type=POSITIVE)
@option("json", "Print the findings as JSON.", default=False)
@settings(reading=ReadSettings, models=Models)
def check(
    path: Path, reviews: str | None, sample: int, json: bool, reading: ReadSettings, models: Models
) -> None:
    """Find duplicates, overlap, orphans and clashes of history in TAXONOMY.

    With REVIEWS, also measure its coverage and exclusivity. The exit status is 1 if there is an
    error, and 0 if there are only warnings.
    """
    from export.taxonomy import reports
    from export.taxonomy.checking import coverage, faults, overlap

    topics, findings = faults.inspect(read_sheet(path))
    shown = 0 if json else len(findings)
    _show(map(reports.finding_line, findings[:shown]))  # These need no model, nor a network.
    source, fit = ReviewInput(reviews, reading) if reviews else None, None
    if listed := list(topics.values()):
        meanings = overlap.meanings_of(listed, models.encoder)
        findings += overlap.find_overlap(topics, meanings)
        if source:
            opinions = _opinions(source, sample, models.heads)
            fit = coverage.measure_fit(opinions, listed, meanings, models.encoder)
            findings += coverage.unused_topics(topics, fit)
    errors = sum(finding.is_error for finding in findings)
    if json:
        write_lines([{"topics": len(topics), "findings": findings, "fit": fit}], sys.stdout.buffer)
    else:
        _show(map(reports.finding_line, findings[shown:]))
        _show(reports.fit_lines(fit) if fit else ())
        _show([f"topics: {len(topics)}, errors: {errors}, warnings: {len(findings) - errors}"])
    if errors:
        sys.exit(1)
    if source:
        source.exit()


@taxonomy.command()
@click.argument("events", type=INPUT_FILE)
@option("taxonomy", "Your CSV. Its topics are not suggested again.", type=EXISTING_FILE)
@option("accept", "Add this suggestion to --taxonomy. Repeatable.", multiple=True, type=_Name())
@option("accept_top", "Add the first so many.", type=POSITIVE)
@option("min_reviews", "The fewest reviews for a suggestion.", default=2, type=POSITIVE)
@option("top", "The most suggestions to show.", default=30, type=POSITIVE)
@option("json", "Print each as a line of JSON.", default=False)
@settings(models=EncoderSettings)
def suggest(
    events: Path,
    taxonomy: Path | None,
    accept: tuple[str, ...],
    accept_top: int | None,
    min_reviews: int,
    top: int,
    json: bool,
    models: EncoderSettings,
) -> None:
    """Rank the new topics and subtopics in EVENTS, and add those that you accept.

    EVENTS is JSON Lines from `analyze` or `tail insights`, or - for standard input. A review counts
    once, in its latest version.
    """
    from export.taxonomy import reports
    from export.taxonomy.growing import accepting, proposals
    from insightnet.event_files import latest_events

    if (accept or accept_top) and not taxonomy:
        raise click.UsageError("give the file to add topics to: --taxonomy CSV")
    seen = proposals.collect(latest_events(events), load_taxonomy(taxonomy) if taxonomy else None)
    every = proposals.rank_proposals(seen, models.encoder) if seen else []
    ranked = [proposal for proposal in every if proposal.reviews >= min_reviews]
    if taxonomy and (accept or accept_top):
        sheet = read_sheet(taxonomy)  # Afresh, as it may have been saved since.
        current = taxonomy_of(sheet, taxonomy)
        chosen = [*ranked[: accept_top or 0], *accepting.choose(every, accept, current)]
        if chosen:
            added = accepting.accept(sheet, current, chosen, models.encoder)
            _save(sheet, taxonomy)
            _show(printable(f"added {topic.l1} > {topic.l2} > {topic.l3}") for topic in added)
        else:
            _say(f"there is nothing new to add to {taxonomy}")
    elif not ranked:
        _say(f"no new topic or subtopic has {min_reviews} or more reviews (--min-reviews)")
    elif json:
        write_lines(ranked[:top], sys.stdout.buffer)
    else:
        _show(reports.proposal_lines(ranked[:top]))


@taxonomy.command()
@click.argument("path", metavar="TAXONOMY", type=EXISTING_FILE)
@click.argument("old")
@click.argument("new")
def rename(path: Path, old: str, new: str) -> None:
    """Rename the L3 topic OLD to NEW. Its counts and labels follow it."""
    sheet = read_sheet(path)
    rename_topic(sheet, old, new)
    _save(sheet, path)
    _say(f"renamed {old!r} to {new!r}")


@taxonomy.command()
@click.argument("path", metavar="TAXONOMY", type=EXISTING_FILE)
@click.argument("topics", nargs=-1, required=True)
@option("into", "The topic that takes them in, or a new name for them all.", required=True)
def merge(path: Path, topics: tuple[str, ...], into: str) -> None:
    """Merge L3 TOPICS into one, with their keywords. Their counts and labels follow them."""
    sheet = read_sheet(path)
    merge_topics(sheet, topics, into)
    _save(sheet, path)
    _say(f"merged {', '.join(map(repr, topics))} into {into!r}")


def _opinions(source: ReviewInput, size: int, heads: "Engine") -> list["Opinion"]:
    from export.taxonomy.opinions import read_opinions
    from export.taxonomy.sampling import draw_sample

    sample = draw_sample(source, size)
    if source.failed:
        source.exit()
    note = ", and none that isn't in English" if sample.has_foreign else ""
    _say(f"reading {sum(sample.copies):,} of {sample.total:,} reviews{note}")
    return read_opinions(sample, heads)


def _save(sheet: Sheet, path: Path) -> None:
    from insightnet.model.bundle import MANIFEST, TAXONOMY, WEIGHTS

    file = path.resolve()
    if file.name == TAXONOMY and all(file.with_name(n).exists() for n in (MANIFEST, WEIGHTS)):
        raise InsightNetError(f"{path} is part of a model, which a change would break: edit a copy")
    sheet.save(path)


def _show(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line)


def _say(message: str) -> None:
    click.echo(printable(message), err=True)
