"""A taxonomy's CSV as rows of cells, so that an edit leaves all else in the file as it was."""

import csv
import io
import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from insightnet.cells import as_cell, from_cell
from insightnet.errors import InsightNetError
from insightnet.reading.text import detect_encoding

LEVELS = ("l1", "l2", "l3")
_SEPARATORS = ",;\t"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(eq=False)
class SheetRow:
    cells: list[str]
    line: int = 0
    """Where it ended in the file."""


@dataclass
class Sheet:
    """Columns go by their names in lower case. Empty rows are kept, and `filled` skips them."""

    header: list[str]
    rows: list[SheetRow] = field(default_factory=list)
    above: list[list[str]] = field(default_factory=list)
    """The rows above the header, such as a title."""
    separator: str = ","

    @property
    def columns(self) -> list[str]:
        return [cell.strip().lower() for cell in self.header]

    @property
    def filled(self) -> list[SheetRow]:
        return [r for r in self.rows if any(map(str.strip, r.cells)) and r.cells != self.header]

    def values(self, row: SheetRow) -> dict[str, str]:
        """Each on one line, and without what `put` added against formulas."""
        texts = (from_cell(" ".join(cell.split()), self.separator) for cell in row.cells)
        return dict(zip(self.columns, texts, strict=False))

    def put(self, row: SheetRow, values: Mapping[str, str]) -> None:
        """A column that the sheet lacks is added, if there is something to put in it."""
        for column, text in values.items():
            if text and column not in self.columns:
                widest = max(len(other.cells) for other in (row, *self.rows))
                self.header += [*[""] * (widest - len(self.header)), column]
            if places := [at for at, name in enumerate(self.columns) if name == column]:
                row.cells += [""] * (len(self.header) - len(row.cells))
                row.cells[places[-1]] = as_cell(text, self.separator)

    def append(self, values: Mapping[str, str]) -> None:
        self.rows.append(row := SheetRow([]))
        self.put(row, values)

    def text(self) -> str:
        padded = (row.cells + [""] * (len(self.header) - len(row.cells)) for row in self.rows)
        writer = csv.writer(text := io.StringIO(), delimiter=self.separator, lineterminator="\n")
        writer.writerows([*self.above, self.header, *padded])
        return text.getvalue()

    def save(self, path: Path) -> None:
        """Replaces the file whole or not at all, in the UTF-8 that Excel recognises."""
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise InsightNetError(f"can't write {path}: it is read-only, or no plain file")
        path = path.resolve()
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            with partial.open("x", encoding="utf-8-sig", newline="") as file:
                if path.exists():
                    shutil.copymode(path, partial)
                file.write(self.text())
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        except OSError as error:
            raise InsightNetError(f"can't write {path}: {error.strerror}") from error
        finally:
            partial.unlink(missing_ok=True)


def new_sheet(columns: Iterable[str], rows: Iterable[Mapping[str, str]]) -> Sheet:
    sheet = Sheet(list(columns))
    for values in rows:
        sheet.append(values)
    return sheet


def read_sheet(path: Path) -> Sheet:
    """Reads a CSV as a spreadsheet saves it. The header is the first row with l1, l2 and l3."""
    if (content := path.read_bytes()).startswith(_WORKBOOKS):
        raise InsightNetError(f"{path} is a workbook; save it as CSV UTF-8")
    try:
        text = content.decode(detect_encoding(content)).removeprefix("\ufeff")
    except (UnicodeDecodeError, InsightNetError):
        raise InsightNetError(f"{path} is not UTF-8; save it as CSV UTF-8") from None
    for separator in _SEPARATORS:
        lines = io.StringIO(text, newline=None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        above: list[list[str]] = []
        try:
            for header in reader:
                if set(LEVELS) <= set(Sheet(header).columns):
                    rows = [SheetRow(cells, reader.line_num) for cells in reader]
                    return Sheet(header, rows, above, separator)
                above.append(header)
        except csv.Error as error:
            raise InsightNetError(f"{path}, line {reader.line_num}: {error}") from error
    raise InsightNetError(f"{path} has no header row with the columns l1, l2 and l3")
