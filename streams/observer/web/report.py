"""A report to mail or print: one HTML file, with no script and nothing to fetch."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Annotated

import jinja2
import msgspec

from streams.observer.store.keeper import Keeper
from streams.observer.views.changes import ChangesQuery, Days, changes
from streams.observer.views.compare import MAX_SUBJECTS, CompareQuery, Comparison, compare
from streams.observer.views.product import ProductQuery, profile
from streams.observer.views.queries import SubjectKey
from streams.observer.views.suggestions import SuggestionsQuery, suggestions

REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_TALLEST_BAR_PIXELS = 110
_PACKAGE = Path(__file__).parents[1]
_STYLES = ("base.css", "parts.css", "charts.css")


class ReportQuery(CompareQuery, kw_only=True):
    subject: Annotated[list[SubjectKey], msgspec.Meta(max_length=MAX_SUBJECTS)] = msgspec.field(
        default_factory=lambda: ["all"]
    )
    limit: Annotated[int, msgspec.Meta(ge=1, le=500)] = 24
    days: Days | None = None
    counts: bool = False
    """Bars as counts, and not as shares of reviews."""


async def write_report(keeper: Keeper, query: ReportQuery) -> str:
    """The comparison, and for each subject what changed, its profile and its suggestions."""
    sections = []
    for key in query.subject:
        changed = ChangesQuery(subject=key, days=query.days, last=query.last)
        described = ProductQuery(subject=key, first=query.first, last=query.last)
        asked = SuggestionsQuery(subject=key, first=query.first, last=query.last, limit=5)
        sections.append(
            (
                await keeper.run(changes, changed),
                await keeper.run(profile, described),
                await keeper.run(suggestions, asked),
            )
        )
    comparison = await keeper.run(compare, query)
    return _template().render(
        query=query,
        comparison=comparison,
        pixels=_pixels(comparison, query.counts),
        sections=sections,
        made=datetime.now(UTC),
        policy=REPORT_POLICY,
    )


def _pixels(comparison: Comparison, as_counts: bool) -> list[float]:
    """For each subject, the height that one review gives a bar."""
    units = [1 if as_counts else 1 / max(s.totals.reviews, 1) for s in comparison.samples]
    counts = [bars for t in comparison.topics for bars in (t.positive, t.negative)]
    tallest = max((n * u for bars in counts for n, u in zip(bars, units, strict=True)), default=0)
    return [unit * _TALLEST_BAR_PIXELS / (tallest or 1) for unit in units]


@cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader([_PACKAGE / "web", _PACKAGE / "static"])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["number"] = "{:,}".format
    environment.filters["percent"] = _percent
    return environment.get_template("report.html", globals={"styles": _STYLES})


def _percent(count: int, size: int) -> str:
    share = count / max(size, 1)
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"
