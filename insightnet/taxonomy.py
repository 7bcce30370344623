"""The three-level tree of topics that a model knows, and its CSV form."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from insightnet.errors import InsightNetError

Polarity = Literal["positive", "negative", "neutral"]
POLARITIES: tuple[Polarity, ...] = ("positive", "negative", "neutral")
DEFAULT_POLARITIES: tuple[Polarity, ...] = ("positive", "negative")

LEVELS = ("l1", "l2", "l3")
_SEPARATORS = ",;\t"


@dataclass(frozen=True, slots=True)
class Topic:
    l1: str
    l2: str
    l3: str
    polarities: tuple[Polarity, ...] = DEFAULT_POLARITIES
    scope: str = ""
    keywords: tuple[str, ...] = ()
    id: str = ""
    """Survives a rename. Empty where the taxonomy gives none."""
    formerly: tuple[str, ...] = ()
    """Its earlier names, and the names and ids of the topics that were merged into it."""

    @property
    def phrases(self) -> tuple[str, ...]:
        """What a text is compared with: the keywords or, without any, the name and scope."""
        return self.keywords or (f"{self.l3} {self.scope}".strip(),)


def topic_key(name: str) -> str:
    """The form in which names are compared: letter case and spacing don't tell topics apart."""
    return " ".join(name.lower().split())


class Taxonomy:
    """Topics in a fixed order, which is the order of the model's topic outputs."""

    def __init__(self, topics: Iterable[Topic]) -> None:
        self.topics = tuple(topics)
        self._indexes: dict[str, int] = {}
        for index, topic in enumerate(self.topics):
            if self._indexes.setdefault(topic_key(topic.l3), index) != index:
                raise InsightNetError(f"the taxonomy lists the topic {topic.l3!r} twice")
        if not self.topics:
            raise InsightNetError("the taxonomy has no topics")
        self._ids = {topic.id: index for index, topic in enumerate(self.topics) if topic.id}
        self._heirs = {
            topic_key(former): index
            for index, topic in enumerate(self.topics)
            for former in topic.formerly
        }

    def __len__(self) -> int:
        return len(self.topics)

    def find(self, name: str) -> int | None:
        return self._indexes.get(topic_key(name))

    def successor(self, name: str, topic_id: str | None = None) -> int | None:
        """Today's place of a topic from any earlier version of this taxonomy, if it has one."""
        found = (
            self._ids.get(topic_id or ""),
            self._heirs.get(topic_key(topic_id or "")),
            self.find(name),
            self._heirs.get(topic_key(name)),
        )
        return next((index for index in found if index is not None), None)

    def save(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow([*LEVELS, "polarities", "scope", "keywords", "id", "formerly"])
            for t in self.topics:
                polarities, keywords = "|".join(t.polarities), "|".join(t.keywords)
                formerly = "|".join(t.formerly)
                writer.writerow([t.l1, t.l2, t.l3, polarities, t.scope, keywords, t.id, formerly])


def load_taxonomy(path: Path) -> Taxonomy:
    """Reads a CSV as a spreadsheet saves it. The header is the first row with l1, l2 and l3."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InsightNetError(f"{path} is not UTF-8; save it as CSV UTF-8") from None
    for separator in _SEPARATORS:
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for row in rows:
            header = [topic_key(cell) for cell in row]
            if set(LEVELS) <= set(header):
                return Taxonomy(
                    _parse_topic(header, cells, f"{path}, line {rows.line_num}")
                    for cells in rows
                    if any(cell.strip() for cell in cells)
                )
    raise InsightNetError(f"{path} has no header row with the columns l1, l2 and l3")


def _parse_topic(header: list[str], cells: list[str], place: str) -> Topic:
    row = {column: " ".join(cell.split()) for column, cell in zip(header, cells, strict=False)}
    for level in LEVELS:
        if not row.get(level):
            raise InsightNetError(f"{place}: {level} is empty")
    named = set(re.findall(r"\w+", row.get("polarities", "").lower()))
    if unknown := named.difference(POLARITIES):
        raise InsightNetError(f"{place}: {min(unknown)!r} is not positive, negative or neutral")
    return Topic(
        row["l1"],
        row["l2"],
        row["l3"],
        polarities=tuple(p for p in POLARITIES if p in named) or DEFAULT_POLARITIES,
        scope=row.get("scope", ""),
        keywords=_parts(row.get("keywords", "")),
        id=row.get("id", ""),
        formerly=_parts(row.get("formerly", "")),
    )


def _parts(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, cell.split("|"))))
