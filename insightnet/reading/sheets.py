"""xlsx and Parquet."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from insightnet.errors import InsightNetError
from insightnet.reading import tables
from insightnet.reading.rows import SAMPLE_ROWS, Note, ReadOptions, Row

MAX_SHARED_TEXT_BYTES = 2**29
"""A workbook keeps all its texts in one table, which has to be held whole."""
_PARQUET_BATCH_ROWS = 512


def xlsx_rows(file: IO[bytes], options: ReadOptions, note: Note) -> Iterator[Row]:
    """Reads the one sheet that has reviews, or the one named."""
    import openpyxl

    try:
        parts = zipfile.ZipFile(file).infolist()
        if any(
            "sharedStrings" in p.filename and p.file_size > MAX_SHARED_TEXT_BYTES for p in parts
        ):
            raise InsightNetError("it holds over 512 MB of text: save it as CSV")
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheet, header = _review_sheet(workbook.worksheets, options)
        if len(workbook.worksheets) > 1:
            note(f"read the sheet {sheet.title!r}")
        rows = (Row(n, "row", list(cells)) for n, cells in enumerate(_cells(sheet), 1))
        yield from tables.named_rows(rows, header, options.map)
    except (zipfile.BadZipFile, KeyError, ValueError, ParseError) as error:
        raise InsightNetError(f"it is not a whole xlsx workbook: {error}") from error


def _review_sheet(sheets: list[Any], options: ReadOptions) -> tuple[Any, tables.Header]:
    titles = ", ".join(repr(sheet.title) for sheet in sheets)
    if options.sheet:
        sheets = [sheet for sheet in sheets if sheet.title.lower() == options.sheet.lower()]
    if not sheets:
        raise InsightNetError(f"it has no sheet {options.sheet!r}, only {titles}")
    samples = [list(islice(_cells(sheet), SAMPLE_ROWS)) for sheet in sheets]
    found = [
        (sheet, header)
        for sheet, sample in zip(sheets, samples, strict=True)
        if (header := tables.find_header(sample, options.map))
    ]
    if not found:
        raise tables.no_header(max(samples, key=len), options.map)
    if len(found) > 1:
        titles = ", ".join(repr(sheet.title) for sheet, _ in found)
        raise InsightNetError(f"the sheets {titles} all have reviews: choose one with --sheet")
    return found[0]


def _cells(sheet: Any) -> Iterator[tuple[object, ...]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some writers state too few rows.
    for cells in sheet.iter_rows(values_only=True):
        yield tuple(unescape(cell) if isinstance(cell, str) else cell for cell in cells)


def parquet_rows(file: IO[bytes], options: ReadOptions, _: Note) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        batches = table.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False)
        records = (record for batch in batches for record in _plain(batch).to_pylist())
        yield from (Row(number, "row", record) for number, record in enumerate(records, 1))
    except pyarrow.ArrowException as error:
        raise InsightNetError(f"it is not a whole Parquet file: {error}") from error


def _plain(batch: Any) -> Any:
    """Python's times have no nanoseconds."""
    import pyarrow

    fields = [
        field.with_type(pyarrow.timestamp("us", field.type.tz))
        if pyarrow.types.is_timestamp(field.type)
        else field
        for field in batch.schema
    ]
    return batch.cast(pyarrow.schema(fields), safe=False)
