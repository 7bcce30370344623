"""Measures what telling languages apart gets wrong and costs, and the multilingual path's speed."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import click
import psutil

from export.languages.selection import is_held_out
from insightnet import InsightNet, Review, read_reviews
from insightnet.api import as_review
from insightnet.labelled import LabelledReview, load_labelled
from insightnet.languages.codes import ENGLISH, VIETNAMESE
from insightnet.languages.detection import detect_language, review_language
from insightnet.languages.scores import scores_by_language
from insightnet.languages.syllables import without_diacritics
from insightnet.languages.vietnamese import lacks_diacritics, normalize_vietnamese
from insightnet.scoring import Share

WRITTEN = Path(__file__).parents[1] / "data/multilingual.jsonl.gz"
_FEED = click.argument("feed", type=click.Path(exists=True, dir_okay=False, path_type=Path))
_REVIEWS = click.option("--reviews", default=3000, show_default=True)
_REVIEW_CHARS = 365
"""The mean length of the English feed's reviews."""


@click.group(help=__doc__)
def main() -> None: ...


@main.command()
@_FEED
def detection(feed: Path) -> None:
    """FEED is English reviews. The others are the held-out ones of data/."""
    reviews = list(read_reviews(feed))
    english = {
        "reviews": [review_language(review.fields.values()) for review in reviews],
        "titles alone": [detect_language(review.title) for review in reviews if review.title],
    }
    for name, found in english.items():
        other = Counter(code for code in found if code not in (ENGLISH, None))
        click.echo(f"English {name}: {other.total()} of {len(found):,} go elsewhere: {dict(other)}")
    right = defaultdict[str, Share](Share)
    for review in _held_out():
        right[str(review.language)].add(detect_language(review.text) == review.language)
        if review.language == VIETNAMESE:
            bare = without_diacritics(review.text)
            right["vi without diacritics"].add(detect_language(bare) == VIETNAMESE)
        if review.language == VIETNAMESE and not lacks_diacritics(review.text):
            typed, restored = (normalize_vietnamese(text).split() for text in (review.text, bare))
            for word, restored_word in zip(typed, restored, strict=False):
                right["vi words restored"].add(word == restored_word)
    for name, share in sorted(right.items()):
        click.echo(f"{name}: {share.value:.1%} of {share.count:,} right")


@main.command()
def accuracy() -> None:
    """F1 on the held-out reviews of data/, which chose the thresholds."""
    engine, reviews = InsightNet().engine, _held_out()
    findings = engine.find([r.fields for r in reviews], [r.language for r in reviews])
    for language, scores in scores_by_language(reviews, findings, engine.taxonomy).items():
        tallies = {name: level.micro for name, level in scores.levels.items()} | {
            "sentiment": scores.sentiment,
            "complaints": scores.complaints,
            "suggestions": scores.suggestions,
        }
        figures = ", ".join(f"{name} {tally.f1:.2f}" for name, tally in tallies.items())
        click.echo(f"{language}, {scores.reviews} reviews: {figures}")


@main.command()
@_FEED
@_REVIEWS
def english(feed: Path, reviews: int) -> None:
    """Detection's cost: the CPU time that it takes, beside that of the whole analysis of FEED."""
    sample, net = list(islice(read_reviews(feed), reviews)), InsightNet(languages="en")
    memory, started = _megabytes(), time.process_time()
    for review in sample:
        review_language(review.fields.values())
    detecting, added = time.process_time() - started, _megabytes() - memory
    rate, analysing = _speed(net, sample)
    click.echo(
        f"{rate:.0f} reviews a second; detection takes {detecting / analysing:.1%} of CPU time, "
        f"its loading included, and {added:.0f} MB"
    )


@main.command()
@_REVIEWS
def multilingual(reviews: int) -> None:
    """The reviews of data/ with no tags: as they are, and joined to the English feed's length."""
    written = load_labelled(WRITTEN)
    joined: list[str] = []
    growing = defaultdict[str | None, str](str)
    for review in written:
        growing[review.language] += f"{review.text}\n"
        if len(growing[review.language]) >= _REVIEW_CHARS:
            joined.append(growing.pop(review.language))
    net, memory, started = InsightNet(), _megabytes(), time.perf_counter()
    net.analyze(joined[0])
    click.echo(f"the first review: {time.perf_counter() - started:.1f} s")
    step = max(len(written) // reviews, 1)
    for texts in ([review.text for review in written[::step]], joined):
        sample = [as_review(text) for text in islice(cycle(texts), reviews)]
        chars = sum(review.text_chars for review in sample) / reviews
        rate, seconds = _speed(net, sample)
        click.echo(
            f"{chars:.0f} characters: {rate:.0f} reviews a second on {net.threads} threads, "
            f"{reviews / seconds:.0f} for each CPU second"
        )
    click.echo(f"memory grew by {_megabytes() - memory:.0f} MB")


def _held_out() -> list[LabelledReview]:
    return [review for review in load_labelled(WRITTEN) if is_held_out(review)]


def _speed(net: InsightNet, reviews: Sequence[Review]) -> tuple[float, float]:
    """Reviews a second, and the CPU's seconds."""
    started, cpu_started = time.perf_counter(), time.process_time()
    count = sum(1 for _ in net.stream(reviews))
    return count / (time.perf_counter() - started), time.process_time() - cpu_started


def _megabytes() -> float:
    return psutil.Process().memory_info().rss / 1e6


if __name__ == "__main__":
    main()
