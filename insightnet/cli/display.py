"""Shows events to a person. Review text is never read as markup or as terminal control codes."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from insightnet.events import InsightEvent
from insightnet.markup import strip_markup
from insightnet.summary import Summary
from insightnet.terminal import printable

_SIGNS = {"positive": ("+", "green"), "negative": ("-", "red"), "neutral": ("=", "yellow")}


def quoted(text: str | None) -> str:
    return printable(strip_markup(text or "").text)


def show_events(events: Iterable[InsightEvent]) -> None:
    console = Console()
    for event in events:
        show_event(console, event)


def show_summary(summary: Summary, *, to_stderr: bool) -> None:
    console = Console(stderr=to_stderr, soft_wrap=True)
    for product in summary.products():
        counts = f"  reviews: {product.reviews:,}, with a complaint: {product.complaints:,}"
        console.print(Text.assemble((printable(product.name), "bold"), counts))
        for heading, polarity, points in (
            ("Strengths", "positive", product.strengths),
            ("Problems", "negative", product.problems),
        ):
            console.print(Text(f"  {heading}" if points else f"  {heading}: none found"))
            for topic, reviews, quote in points:
                name = (f"    {printable(topic):<22}", _SIGNS[polarity][1])
                share = f"{reviews:>6,} {reviews / product.reviews:>5.0%}"
                console.print(Text.assemble(name, share, (f'  "{quoted(quote)}"', "dim")))
        console.print()


def show_event(console: Console, event: InsightEvent) -> None:
    heading = Text(f"{printable(event.product_id)} / {printable(event.review_id)}", "bold")
    if event.complaint:
        heading.append("  complaint", "not bold red")
    console.print(heading)
    for insight in event.insights:
        sign, colour = _SIGNS[insight.polarity]
        name = printable(f"{insight.l3}: {insight.l4}" if insight.l4 else insight.l3)
        name += " (new)" if insight.status == "new" else ""
        quotes = " ".join(f'"{quoted(verbatim.text)}"' for verbatim in insight.verbatims)
        console.print(Text.assemble((f"  {sign} {name:<20}", colour), " ", quotes))
    for suggestion in event.suggestions:
        label = (
            f"  > {'advice to buyers' if suggestion.addressee == 'buyers' else 'suggestion':<20}"
        )
        console.print(Text.assemble((label, "cyan"), f' "{quoted(suggestion.text)}"'))
    if event.unsupported_language:
        language = printable(event.detected_language or "")
        console.print(Text(f"  not read: its language, {language}, is not served", "yellow"))
    elif not event.insights and not event.suggestions:
        console.print(Text("  deleted" if event.deleted else "  no insights", "dim"))
