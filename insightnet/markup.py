"""Reads through the HTML that shops leave in reviews, remembering where each character was."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

# Only real tag names count, so that "<3" and "<sigh>" stay text.
_ATTRIBUTES = r"(?:\s[^<>=]*=[^<>]*|\s*/?)"
_MARKUP = re.compile(
    rf"(?P<line_break></?(?:br|p|div|li|ul|ol|hr|tr|td|h[1-6]|blockquote){_ATTRIBUTES}>"
    r"|&lt;br\s*/?&gt;)"
    rf"|(?P<inline></?(?:a|b|i|u|em|strong|span|font|img|input|sup|sub){_ATTRIBUTES}>)"
    r"|&(?:amp;)?(?P<entity>#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,30});",
    re.IGNORECASE,
)


class PlainText(NamedTuple):
    """`text[i]` stands for `source[starts[i]:ends[i]]`."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]


def strip_markup(source: str) -> PlainText:
    """Turns block tags into line breaks, drops inline tags and decodes entities."""
    matches = list(_MARKUP.finditer(source)) if "<" in source or "&" in source else []
    if not matches:
        return PlainText(source, range(len(source)), range(1, len(source) + 1))
    parts: list[str] = []
    starts: list[int] = []
    ends: list[int] = []

    def keep(start: int, end: int) -> None:
        parts.append(source[start:end])
        starts.extend(range(start, end))
        ends.extend(range(start + 1, end + 1))

    position = 0
    for match in matches:
        keep(position, match.start())
        shown = _shown_as(match)
        parts.append(shown)
        starts.extend([match.start()] * len(shown))
        ends.extend([match.end()] * len(shown))
        position = match.end()
    keep(position, len(source))
    return PlainText("".join(parts), starts, ends)


def _shown_as(match: re.Match[str]) -> str:
    if match["entity"]:
        return html.unescape(f"&{match['entity']};")
    return "\n" if match["line_break"] else ""
