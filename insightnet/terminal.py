"""Makes users' text safe to print."""

import re

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")


def printable(text: str | None) -> str:
    """One line, with nothing that a terminal would take for a control code."""
    return _CONTROLS.sub(" ", text or "").strip()
