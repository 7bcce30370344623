"""Shows events to a person. Review text is never read as markup or as terminal control codes."""

import re

from rich.console import Console
from rich.text import Text

from insightnet.events import InsightEvent
from insightnet.markup import strip_markup

_SIGNS = {"positive": ("+", "green"), "negative": ("-", "red"), "neutral": ("=", "yellow")}
_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def printable(text: str | None) -> str:
    return _CONTROLS.sub(" ", strip_markup(text or "").text).strip()


def show_event(console: Console, event: InsightEvent) -> None:
    heading = Text(f"{printable(event.product_id)} / {printable(event.review_id)}", "bold")
    if event.complaint:
        heading.append("  complaint", "not bold red")
    console.print(heading)
    for insight in event.insights:
        sign, colour = _SIGNS[insight.polarity]
        name = printable(insight.l3) + (" (new)" if insight.status == "new" else "")
        quotes = " ".join(f'"{printable(verbatim.text)}"' for verbatim in insight.verbatims)
        console.print(Text.assemble((f"  {sign} {name:<20}", colour), " ", quotes))
    for suggestion in event.suggestions:
        label = f"  > {'suggestion':<20}"
        console.print(Text.assemble((label, "cyan"), f' "{printable(suggestion.text)}"'))
    if not event.insights and not event.suggestions:
        console.print(Text("  deleted" if event.deleted else "  no insights", "dim"))
