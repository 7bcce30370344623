"""Renames, merges and adds topics in a sheet, so that every old topic still has one successor."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from export.taxonomy.ids import new_id
from insightnet.errors import InsightNetError
from insightnet.taxonomy import (
    COLUMNS,
    POLARITIES,
    Topic,
    former_key,
    joined,
    parse_topic,
    parts,
    topic_key,
)
from insightnet.taxonomy_sheet import Sheet, SheetRow

_SUMMED = ("size", "positive", "negative")


def rename_topic(sheet: Sheet, old: str, new: str) -> None:
    row, *twins = _rows_named(sheet, old)
    if twins:
        raise InsightNetError(f"{old!r} is listed twice: merge it, or rename one in a spreadsheet")
    _take_name(sheet, [row], new)


def merge_topics(sheet: Sheet, names: Sequence[str], into: str) -> None:
    """`into` keeps its row and id. If it is a new name, the first of `names` does."""
    rows = [row for name in names for row in _rows_named(sheet, name)]
    rows = list(dict.fromkeys([*_find(sheet, into), *rows]))
    if len(rows) < 2:
        _rows_named(sheet, into)
        raise InsightNetError(f"there is nothing to merge {into!r} with")
    topics = [_topic(sheet, row) for row in rows]
    is_new = topic_key(into) != topic_key(topics[0].l3)
    _take_name(sheet, rows, into if is_new else topics[0].l3)
    # Where a topic has no keywords its name stood for them, and must still be matched.
    keywords = {topic_key(phrase): phrase for topic in topics for phrase in topic.phrases}
    polarities = [p for p in POLARITIES if any(p in topic.polarities for topic in topics)]
    cells = {
        "keywords": joined(keywords.values()),
        "scope": "; ".join(dict.fromkeys(topic.scope for topic in topics if topic.scope)),
    }
    if tuple(polarities) != topics[0].polarities:
        cells["polarities"] = joined(polarities)
    sheet.put(rows[0], cells)
    _merge_other_cells(sheet, rows)
    sheet.rows = [row for row in sheet.rows if row not in rows[1:]]


def add_topic(sheet: Sheet, topic: Topic, more: dict[str, str]) -> None:
    """Below the last topic of its L2. Of `more`, only the columns that the sheet has are filled."""
    claims = _claims(sheet, ())
    _refuse_taken(claims, topic.l3)
    cells = topic.cells | {column: text for column, text in more.items() if column in sheet.columns}
    cells["formerly"] = joined(name for name in topic.formerly if former_key(name) not in claims)
    cells["id"] = new_id(topic.l3, claims)
    place = 1 + max(
        (at for at, row in enumerate(sheet.rows) if _is_beside(sheet.values(row), topic)),
        default=len(sheet.rows),
    )
    sheet.rows.insert(place, row := SheetRow([]))
    sheet.put(row, cells)


def _is_beside(values: dict[str, str], topic: Topic) -> bool:
    return (values.get("l1"), values.get("l2")) == (topic.l1, topic.l2)


def _find(sheet: Sheet, name: str) -> list[SheetRow]:
    key = topic_key(name)
    return [row for row in sheet.filled if topic_key(sheet.values(row).get("l3", "")) == key]


def _rows_named(sheet: Sheet, name: str) -> list[SheetRow]:
    if rows := _find(sheet, name):
        return rows
    names = [sheet.values(row).get("l3", "") for row in sheet.filled]
    heir = _claims(sheet, ()).get(former_key(name))
    hints = [heir] if heir else get_close_matches(topic_key(name), names, 1)
    hint = f"; did you mean {hints[0]!r}?" if hints else ""
    raise InsightNetError(f"the taxonomy has no l3 topic {name!r}{hint}")


def _topic(sheet: Sheet, row: SheetRow) -> Topic:
    try:
        return parse_topic(sheet.values(row))
    except InsightNetError as error:
        raise InsightNetError(f"line {row.line}: {error}") from None


def _claims(sheet: Sheet, but: Iterable[SheetRow]) -> dict[str, str]:
    """Each name and id, of today or earlier, with the topic that it leads to."""
    others = [sheet.values(row) for row in sheet.filled if row not in but]
    return {
        former_key(entry): values.get("l3", "")
        for values in others
        for entry in (
            values.get("l3", ""),
            values.get("id", ""),
            *parts(values.get("formerly", "")),
        )
        if entry
    }


def _refuse_taken(claims: dict[str, str], name: str) -> None:
    if not former_key(name):
        raise InsightNetError("a topic's name can't be empty")
    if (owner := claims.get(former_key(name))) is None:
        return
    if topic_key(owner) == topic_key(name):
        raise InsightNetError(f"the topic {owner!r} exists; `taxonomy merge` joins two topics")
    raise InsightNetError(
        f"{name!r} was a name or id of {owner!r}, whose history would move with it. Choose another "
        "name, or take it out of that topic's `formerly`"
    )


def _take_name(sheet: Sheet, rows: list[SheetRow], name: str) -> None:
    """Gives the first row the name, and the history of all the rows."""
    name = " ".join(name.split())
    topics = [_topic(sheet, row) for row in rows]
    claims = _claims(sheet, rows)
    if topic_key(name) != topic_key(topics[0].l3):
        _refuse_taken(claims, name)
    # An id that a copied row shares belongs to the row that stays.
    ids = [topic.id for topic in topics if former_key(topic.id) not in claims]
    history = [*(entry for topic in topics for entry in (*topic.formerly, topic.l3)), *ids]
    formerly = {former_key(entry): entry for entry in history}
    for own in (name, topics[0].id, ""):
        formerly.pop(former_key(own), None)
    sheet.put(rows[0], {"l3": name, "formerly": joined(formerly.values())})


def _merge_other_cells(sheet: Sheet, rows: list[SheetRow]) -> None:
    """Sizes add up, and the user's own columns keep what each row had."""
    width = max(len(row.cells) for row in rows)
    cells = [row.cells + [""] * (width - len(row.cells)) for row in rows]
    columns = dict(enumerate(sheet.columns))
    for at, texts in enumerate(zip(*cells, strict=True)):
        filled = [text for text in texts if text.strip()]
        if columns.get(at) in _SUMMED and filled and all(map(str.isdecimal, filled)):
            cells[0][at] = str(sum(map(int, filled)))
        elif columns.get(at) not in COLUMNS:
            cells[0][at] = "|".join(dict.fromkeys(filled))
    rows[0].cells = cells[0]
