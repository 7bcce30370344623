"""Finds the header among a table's first rows, and names the cells of the rows below it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import mode
from typing import NamedTuple

from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.mapping import CONSTANT, parse_rules
from insightnet.reading import columns
from insightnet.reading.rows import Row

Cells = Sequence[object]

MAX_TITLE_ROWS = 30
_TOTAL = re.compile(r"(grand )?totals?:?|sum", re.IGNORECASE)
_FIGURE = re.compile(r"[\d\s.,:/+TZ-]+")


class Header(NamedTuple):
    strength: int
    """How many of its names are known. Of a file's possible headers, the strongest is taken."""
    rows_above_data: int
    names: list[str]


def find_header(sample: Sequence[Cells], rules: Sequence[str]) -> Header | None:
    """With `--map text=4`, columns go by their numbers, and a header is optional."""
    sources = parse_rules(rules)
    found = []
    named_rules = [rule for rule in rules if not rule.partition("=")[2].strip().isdecimal()]
    for index, cells in enumerate(sample[:MAX_TITLE_ROWS]):
        names = ["" if cell is None else str(cell).strip() for cell in cells]
        is_title = _filled(cells) == 1 and any(_filled(row) > 2 for row in sample[index:])
        is_data = any(_FIGURE.fullmatch(name) for name in names if name)
        strength = columns.recognised(names, named_rules)
        if strength and not is_title and (strength > 1 or not is_data):
            found.append(Header(strength, index + 1, names))
    if found:
        return max(found, key=lambda header: (header.strength, _filled(header.names)))
    if any(sources.get(field, "").isdecimal() for field in columns.TEXT_FIELDS):
        return Header(0, 0, [""] * mode([len(row) for row in sample if row] or [0]))
    return None


def has_figures(rows: Sequence[Cells]) -> bool:
    """Whether rows of one width have a column of numbers or dates."""
    return any(all(_FIGURE.fullmatch(str(c)) for c in column) for column in zip(*rows, strict=True))


def steadiness(sample: Sequence[Cells]) -> float:
    """How many rows have the usual width, if that is over one. Figures break a tie."""
    widths = [len(row) for row in sample if row]
    if not widths or (usual := mode(widths)) == 1:
        return 0
    return widths.count(usual) + 0.5 * has_figures([row for row in sample if len(row) == usual])


def no_header(sample: Sequence[Cells], rules: Sequence[str]) -> InsightNetError:
    width = max(map(_filled, sample), default=0)
    widest = next((row for row in sample if _filled(row) == width), ())
    shown = ", ".join(f"{n}: {str(cell)[:24]!r}" for n, cell in enumerate(widest[:20], 1))
    wanted = parse_rules(rules).get("text")
    cause = f"no column is named {wanted!r}" if wanted else "no column is named as review text is"
    return InsightNetError(
        f"{cause}. Give its name or number, as in --map text=2 --map rating=1. A row has {shown}"
    )


def named_rows(rows: Iterable[Row], header: Header, rules: Sequence[str]) -> Iterator[Row]:
    """`rows` hold cells. Empty rows and repeats of the header are left out."""
    names = _column_names(header.names, rules)
    sources = columns.choose(names, parse_rules(rules))
    for field, source in sources.items():
        if source not in names and not source.startswith(CONSTANT):
            raise InsightNetError(f"--map {field}={source}: the columns are {', '.join(names)}")
    texts = [names.index(sources[f]) for f in columns.TEXT_FIELDS if sources.get(f) in names]
    text_column = max(texts, default=0)
    width = len(names)
    for index, row in enumerate(rows):
        cells = row.values
        if index < header.rows_above_data:
            continue
        if row.problem or not isinstance(cells, list | tuple):
            yield row
        elif not any(map(_is_filled, cells)) or cells == header.names:
            continue
        elif _is_total(cells, text_column):
            detail = "it is a row of totals, and no review"
            yield row._replace(problem=InvalidReviewError("bad_row", detail))
        elif (len(cells) <= text_column and row.unit == "line") or (
            len(cells) > width and _filled(cells[width:])
        ):
            detail = f"the row has {len(cells)} cells, and the table {width} columns"
            yield row._replace(problem=InvalidReviewError("bad_row", detail))
        else:
            padded = cells if len(cells) >= width else [*cells, *[None] * (width - len(cells))]
            yield Row(row.number, row.unit, dict(zip(names, padded, strict=False)), None, True)


def _is_total(cells: Cells, text_column: int) -> bool:
    first = next(str(cell).strip() for cell in cells if _is_filled(cell))
    text = cells[text_column] if text_column < len(cells) else None
    return bool(_TOTAL.fullmatch(first)) and (not text or text == first)


def _column_names(header: list[str], rules: Sequence[str]) -> list[str]:
    """A column goes by its number if a rule gives that, or if it has no name of its own."""
    sources = set(parse_rules(rules).values())
    names: list[str] = []
    for number, name in enumerate(header, 1):
        name = str(number) if not name or str(number) in sources else name
        # The mark keeps a repeated name apart, while it still counts as a rival of the first.
        names.append(name + "'" * sum(earlier.rstrip("'") == name for earlier in names))
    return names


def _is_filled(cell: object) -> bool:
    """A row of dashes is a rule, as empty as a blank one."""
    return bool(cell.strip().strip("-")) if isinstance(cell, str) else cell is not None


def _filled(cells: Cells) -> int:
    return sum(map(_is_filled, cells))
