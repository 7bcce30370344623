"""Keeps text in a CSV cell from becoming a formula, with an apostrophe before it."""

import re

# A spreadsheet may split at another separator than the file's, and a cell then starts there too.
_CELL_START = {True: r"(^|[;\t\r\n])", False: r"(^|[,;\t\r\n])"}
_FORMULA = r"(?=[\s\"']*[=+\-@＝＋－＠])"


def as_cell(text: str, separator: str = ",") -> str:
    return re.sub(_CELL_START[separator == ","] + _FORMULA, r"\1'", text)


def from_cell(cell: str, separator: str = ",") -> str:
    """Undoes `as_cell`."""
    return re.sub(_CELL_START[separator == ","] + "'" + _FORMULA, r"\1", cell)
