"""Reads the CSV that gives products their names, brands and categories."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from insightnet.errors import InsightNetError
from insightnet.reading.columns import name_key
from insightnet.reading.tables import MAX_TITLE_ROWS
from insightnet.reading.text import detect_encoding
from streams.observer.store.products import MAX_LABEL_CHARS, Catalogue, Labels

# For each field, names from the surest to the least sure.
_NAMES = {
    "product_id": "productid producthandle handle asin sku productsku itemid appid id product",
    "product_name": "productname producttitle name title itemname appname product",
    "brand": "brand brandname vendor manufacturer",
    "category": "category productcategory categoryname producttype type",
}
_SEPARATORS = ",;\t|"

_Rows = Iterator[tuple[str, dict[str, str]]]


def read_catalogue(path: Path) -> Catalogue:
    """A product may have several rows, as long as they don't disagree."""
    listed: dict[str, dict[str, str]] = {}
    for place, row in _rows(path):
        if not (product_id := row.pop("product_id", None)):
            raise InsightNetError(f"{place}: the product's id is empty")
        known = listed.setdefault(product_id, {})
        for field, value in row.items():
            label = " ".join(value.split())[:MAX_LABEL_CHARS]
            if known.setdefault(field, label).casefold() != label.casefold():
                raise InsightNetError(f"{place}: {product_id!r} has another {field} further up")
    return {product_id: Labels(**labels) for product_id, labels in listed.items() if labels}


def _rows(path: Path) -> _Rows:
    """Each row's place, and its filled cells by field."""
    content = path.read_bytes()
    try:
        text = content.decode(detect_encoding(content)).removeprefix("\ufeff")
    except (UnicodeDecodeError, InsightNetError):
        raise InsightNetError(f"{path} is not text; save it as CSV UTF-8") from None
    found = next(filter(None, (_header(text, separator) for separator in _SEPARATORS)), None)
    if found is None:
        raise InsightNetError(
            f"{path} has no header row with product_id and a name, brand or category"
        )
    separator, header = found
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    columns, is_below = _columns(header), False
    try:
        for cells in reader:
            place = f"{path}, line {reader.line_num}"
            if cells == header or not is_below:
                is_below = is_below or cells == header
            elif any(cell.strip() for cell in cells[len(header) :]):
                raise InsightNetError(f"{place} has more cells than the header")
            elif row := {
                f: c for f, at in columns.items() if (c := "".join(cells[at:][:1]).strip())
            }:
                yield place, row
    except csv.Error as error:
        raise InsightNetError(f"{path}, line {reader.line_num}: {error}") from error


def _header(text: str, separator: str) -> tuple[str, list[str]] | None:
    for line in islice(io.StringIO(text, newline=None), MAX_TITLE_ROWS):
        cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
        if "product_id" in (columns := _columns(cells)) and len(columns) > 1:
            return separator, cells
    return None


def _columns(header: list[str]) -> dict[str, int]:
    keys = [name_key(cell) for cell in header]
    columns: dict[str, int] = {}
    for field, names in _NAMES.items():
        places = (keys.index(name) for name in names.split() if name in keys)
        if (place := next((at for at in places if at not in columns.values()), None)) is not None:
            columns[field] = place
    return columns
