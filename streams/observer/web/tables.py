"""The views as CSV, in which no text can become a formula."""

import csv
import io
from collections.abc import Iterator, Sequence
from datetime import datetime

from insightnet.cells import as_cell
from streams.observer.views.alerts import Alerts
from streams.observer.views.changes import Changes
from streams.observer.views.compare import Comparison, Difference
from streams.observer.views.product import Profile
from streams.observer.views.quotes import Quote, Quotes
from streams.observer.views.suggestions import Suggestions

Rows = Iterator[Sequence[object]]
"""The header first."""


def as_csv(rows: Rows, *, with_header: bool = True) -> bytes:
    """A header comes with the byte order mark that Excel needs to read UTF-8."""
    writer = csv.writer(text := io.StringIO())
    writer.writerows(map(_cell, row) for row in list(rows)[0 if with_header else 1 :])
    return text.getvalue().encode("utf-8-sig" if with_header else "utf-8")


def of_changes(changes: Changes) -> Rows:
    yield (
        *("change", "subject", "name", "topic", "polarity", "from", "to", "mentions", "reviews"),
        *("mentions_before", "reviews_before", "significant", "quote"),
    )
    days = changes.now.first, changes.now.last
    for label, listed in (("rising", changes.rising), ("easing", changes.easing)):
        for c in listed:
            counts = c.now.negative, c.now.reviews, c.before.negative, c.before.reviews
            about = c.subject.key, c.subject.name, c.topic.name, "negative"
            yield label, *about, *days, *counts, c.significant, _first(c.quotes)
    for e in changes.new_topics:
        about = changes.subject.key, changes.subject.name, e.topic.name, e.polarity
        size = changes.now.totals.reviews
        yield "new", *about, *days, e.reviews, size, e.earlier, None, None, _first(e.quotes)


def of_comparison(comparison: Comparison) -> Rows:
    yield (
        *("subject", "name", "level", "under", "topic", "reviews", "too_few"),
        *("positive", "negative", "neutral", "positive_share", "negative_share"),
        *("positive_significance", "negative_significance"),
    )
    for t in comparison.topics:
        for at, sample in enumerate(comparison.samples):
            size = sample.totals.reviews
            yield (
                *(sample.subject.key, sample.subject.name),
                *(t.topic.level, " > ".join(t.topic.path), t.topic.name, size, sample.too_few),
                *(t.positive[at], t.negative[at], t.neutral[at]),
                *(_share(t.positive[at], size), _share(t.negative[at], size)),
                *(_side(t.positive_differs, at), _side(t.negative_differs, at)),
            )


def of_profile(profile: Profile) -> Rows:
    yield "finding", "topic", "reviews", "positive", "negative", "cost_in_stars", "quote"
    size = profile.totals.reviews
    for label, opinions in (("strength", profile.strengths), ("weakness", profile.weaknesses)):
        for o in opinions:
            yield label, o.topic.name, size, o.positive, o.negative, None, _first(o.quotes)
    for c in profile.star_costs:
        yield "cost", c.topic.name, size, None, c.reviews, c.cost, None
    for e in profile.emerging:
        counts = (e.reviews if e.polarity == sign else None for sign in ("positive", "negative"))
        yield "emerging", e.topic.name, size, *counts, None, _first(e.quotes)


def of_suggestions(suggestions: Suggestions) -> Rows:
    yield "suggestion", "reviews", "topic", "addressee"
    yield from ((g.text, g.reviews, g.topic, g.addressee) for g in suggestions.groups)


def of_quotes(quotes: Quotes) -> Rows:
    yield "product_id", "product_name", "review_id", "time", "rating", "quote"
    for q in quotes.quotes:
        yield q.product_id, q.product_name, q.review_id, q.time, q.rating, q.text


def of_alerts(alerts: Alerts) -> Rows:
    yield (
        *("subject", "name", "topic", "since", "until", "negative", "reviews"),
        *("baseline_negative", "baseline_reviews", "quote"),
    )
    for a in alerts.alerts:
        counts = a.recent.negative, a.recent.reviews, a.baseline.negative, a.baseline.reviews
        about = a.subject.key, a.subject.name, a.topic.name
        yield *about, a.since, a.until, *counts, _first(a.quotes)


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)  # In UTC: a spreadsheet's times have no zone.
    return as_cell(value) if isinstance(value, str) else value


def _first(quotes: list[Quote]) -> str | None:
    return quotes[0].text if quotes else None


def _share(count: int, size: int) -> float | None:
    return round(count / size, 4) if size else None


def _side(difference: Difference | None, at: int) -> str | None:
    return {difference.higher: "higher", difference.lower: "lower"}.get(at) if difference else None
