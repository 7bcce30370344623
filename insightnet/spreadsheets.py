"""Writes a row for each insight, in which no text can become a formula or a link."""

import codecs
import csv
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import BinaryIO

from insightnet.cells import as_cell
from insightnet.events import InsightEvent
from insightnet.markup import strip_markup

COLUMNS = {
    "product_id": 18,
    "product_name": 18,
    "review_id": 14,
    "created_at": 17,
    "rating": 8,
    "l1": 18,
    "l2": 18,
    "l3": 20,
    "l4": 14,
    "status": 10,
    "polarity": 10,
    "confidence": 12,
    "verbatims": 70,
    "complaint": 11,
}
"""With their widths in a workbook."""
SHEET_ROWS = 2**20 - 1


def write_csv(events: Iterable[InsightEvent], file: BinaryIO) -> None:
    """With the byte order mark that Excel needs to read UTF-8."""
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file))
    writer.writerow(COLUMNS)
    for row in _rows(events):
        writer.writerow(as_cell(c) if isinstance(c, str) else c for c in row)


def write_xlsx(events: Iterable[InsightEvent], file: BinaryIO) -> None:
    """Goes on in a new sheet when one is full."""
    import xlsxwriter

    options = {
        "constant_memory": True,
        "default_date_format": "yyyy-mm-dd hh:mm",
        "use_zip64": True,
    }
    with xlsxwriter.Workbook(file, options) as workbook:

        def add_sheet() -> xlsxwriter.worksheet.Worksheet:
            sheet = workbook.add_worksheet(f"insights {len(workbook.worksheets()) + 1}")
            for column, width in enumerate(COLUMNS.values()):
                sheet.set_column(column, column, width)
            sheet.write_row(0, 0, COLUMNS, workbook.add_format({"bold": True}))
            sheet.freeze_panes(1, 0)
            return sheet

        sheet = add_sheet()
        for index, row in enumerate(_rows(events)):
            if index and not index % SHEET_ROWS:
                sheet = add_sheet()
            for column, cell in enumerate(row):
                write = sheet.write_string if isinstance(cell, str) else sheet.write
                write(1 + index % SHEET_ROWS, column, _as_text(cell))


def _as_text(cell: object) -> object:
    """XlsxWriter takes a string in <r> tags for markup of its own."""
    return f" {cell}" if isinstance(cell, str) and cell.startswith("<r>") else cell


def _rows(events: Iterable[InsightEvent]) -> Iterator[list[object]]:
    for event in events:
        # In UTC, and unmarked: a spreadsheet's times have no zone.
        created: datetime | None = event.created_at and event.created_at.replace(tzinfo=None)
        review = [event.product_id, event.product_name, event.review_id, created, event.rating]
        for i in event.insights:
            quotes = " … ".join(strip_markup(verbatim.text or "").text for verbatim in i.verbatims)
            topic = [i.l1, i.l2, i.l3, i.l4, i.status]
            yield [*review, *topic, i.polarity, i.confidence, quotes, event.complaint]
