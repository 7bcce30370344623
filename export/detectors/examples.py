"""Reads a file of texts in two classes, as people save it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from export.detectors.labels import Labels, label_key
from insightnet.detectors.texts import Kind, terms
from insightnet.errors import InsightNetError
from insightnet.reading import columns
from insightnet.reading.files import file_rows
from insightnet.reading.rows import SAMPLE_ROWS, Note, ReadOptions, Row
from insightnet.review import MAX_TEXT_CHARS

_LABEL_NAMES = re.compile(r"labels?|class|target")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HEADER_RULES = ((), ("text=sentence",), ("text=1",))
"""The reader finds a header by its text column. The last rule has it number the columns instead."""

Table = dict[str, dict[str, str]]
"""Each row's cells by column, under the row's place in the file."""


class Example(NamedTuple):
    text: str
    label: bool


@dataclass(frozen=True)
class Layout:
    """What a user may say of the file. Whatever is None is found out."""

    text_column: str | None = None
    label_column: str | None = None
    positive: str | None = None
    encoding: str | None = None
    sheet: str | None = None


def read_examples(path: Path, kind: Kind, layout: Layout, note: Note) -> list[Example]:
    """Unreadable and unlabelled rows are noted and left out. An unknown label is an error."""
    try:
        return _read(path, Labels(kind, layout.positive), layout, lambda m: note(f"{path}: {m}"))
    except InsightNetError as error:
        raise InsightNetError(f"{path}: {error}") from error


def _read(path: Path, labels: Labels, layout: Layout, note: Note) -> list[Example]:
    rows = _rows(path, layout, note)
    table = _named({row.place: cells for row in rows if (cells := _cells(row))}, labels)
    label_column = _label_column(table, labels, layout.label_column)
    text_column = _text_column(table, label_column, layout.text_column)
    examples = []
    left_out = [f"{row.place}: {row.problem}" for row in rows if row.problem]
    for place, cells in table.items():
        text, written = cells.get(text_column, ""), cells.get(label_column, "")
        if not text or not written:
            left_out.append(f"{place}: it has no {'label' if text else 'text'}")
        elif _SURROGATE.search(text) or len(text) > MAX_TEXT_CHARS:
            left_out.append(f"{place}: it is too long, or not in the file's encoding")
        elif (label := labels.read(written)) is None:
            raise InsightNetError(
                f"{place}: the label {written[:40]!r} is neither yes nor no. Correct it, or name "
                f"the label of a {labels.kind} with --positive"
            )
        else:
            examples.append(Example(text, label))
    if left_out:
        note(f"rows left out: {len(left_out):,}, such as {left_out[0]}")
    positives = sum(example.label for example in examples)
    counts = (
        f"of {len(examples):,} texts in column {text_column!r}, "
        f"column {label_column!r} marks {positives:,} as {labels.kind}s"
    )
    if not 0 < positives < len(examples):
        raise InsightNetError(f"{counts}, and both classes are needed")
    note(counts)
    return examples


def _rows(path: Path, layout: Layout, note: Note) -> list[Row]:
    is_named = layout.text_column and not layout.text_column.isdecimal()
    failure = InsightNetError("no row has both a text and a label. Try --text-column NAME")
    for rules in [(f"text={layout.text_column}",)] if is_named else _HEADER_RULES:
        options = ReadOptions(rules, encoding=layout.encoding, sheet=layout.sheet)
        notes: list[str] = []
        try:
            rows = list(file_rows(path, options, notes.append))
        except InsightNetError as error:
            if is_named or "--map" not in str(error):
                failure = InsightNetError(
                    re.sub(r"--map text=2.*=1", "--text-column 2", str(error))
                )
            continue
        if sum(len(_cells(row)) > 1 for row in rows) > len(rows) / 2:
            for message in notes:
                note(message)
            return rows
    raise failure


def _cells(row: Row) -> dict[str, str]:
    if row.problem or not isinstance(row.values, dict):
        return {}
    plain = {name: v for name, v in row.values.items() if not isinstance(v, dict | list)}
    return {name: "" if value is None else str(value).strip() for name, value in plain.items()}


def _named(table: Table, labels: Labels) -> Table:
    """Numbered columns take their names from the row above the first label, if that is a header."""
    names = _names(table)
    if not all(map(str.isdecimal, names)):
        return table
    if not (holding := _holding_labels(table, labels)):
        raise _no_labels(labels, names)
    first = min(labels.first_in(_column(table, name)) for name in holding)
    rows = list(table.items())
    header = rows[first - 1][1] if first and rows[first - 1][1].get(holding[0]) else {}
    return {
        place: {header.get(number) or number: cell for number, cell in cells.items()}
        for place, cells in rows[first:]
        if cells != header
    }


def _label_column(table: Table, labels: Labels, given: str | None) -> str:
    if given:
        return _given_column(table, given, "--label-column")
    holding = _holding_labels(table, labels)
    other_kind = "suggestion" if labels.kind == "complaint" else "complaint"
    found = (
        [name for name in holding if labels.kind in label_key(name)]
        or [name for name in _names(table) if _LABEL_NAMES.fullmatch(label_key(name))]
        or [name for name in holding if other_kind not in label_key(name)]
    )
    if not found:
        raise _no_labels(labels, _names(table))
    if len(found) > 1:
        raise InsightNetError(
            f"both {found[0]!r} and {found[1]!r} could be the label: settle it with --label-column"
        )
    return found[0]


def _text_column(table: Table, label_column: str, given: str | None) -> str:
    """The wordiest, of those named as review text is or else of all."""
    if given:
        return _given_column(table, given, "--text-column")
    others = [name for name in _names(table) if name != label_column]
    known = [name for name in others if columns.recognised([name], ())]

    def words(name: str) -> int:
        cells = _column(table, name)[:SAMPLE_ROWS]
        return sum(term.isalpha() for cell in cells for term in terms(cell))

    if not any(map(words, known or others)):
        raise InsightNetError(f"no column holds text: the columns are {', '.join(_names(table))}")
    return max(known or others, key=words)


def _given_column(table: Table, given: str, flag: str) -> str:
    names = _names(table)
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if found := (numbered | {label_key(name): name for name in names}).get(label_key(given)):
        return found
    raise InsightNetError(f"{flag} {given}: the columns are {', '.join(names)}")


def _no_labels(labels: Labels, names: list[str]) -> InsightNetError:
    usual = "1 and 0, or yes and no" if labels.positive is None else repr(labels.positive)
    return InsightNetError(
        f"no column tells {labels.kind}s from other texts by {usual}. Name the label of a "
        f"{labels.kind} with --positive. The columns are {', '.join(names[:20])}"
    )


def _holding_labels(table: Table, labels: Labels) -> list[str]:
    return [name for name in _names(table) if labels.fill(_column(table, name))]


def _names(table: Table) -> list[str]:
    """As elsewhere in the reader, the first rows decide the columns."""
    first = list(table.values())[:SAMPLE_ROWS]
    return list(dict.fromkeys(name for cells in first for name in cells))


def _column(table: Table, name: str) -> list[str]:
    return [cells.get(name, "") for cells in table.values()]
