"""The three-level tree of topics that a model knows, and its CSV form."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from insightnet.errors import InsightNetError
from insightnet.taxonomy_sheet import LEVELS as LEVELS
from insightnet.taxonomy_sheet import Sheet, new_sheet, read_sheet

Polarity = Literal["positive", "negative", "neutral"]
POLARITIES: tuple[Polarity, ...] = ("positive", "negative", "neutral")
DEFAULT_POLARITIES: tuple[Polarity, ...] = ("positive", "negative")

COLUMNS = (*LEVELS, "polarities", "scope", "keywords", "id", "formerly")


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

    @property
    def cells(self) -> dict[str, str]:
        """Its row of a CSV, by column."""
        texts = (self.l1, self.l2, self.l3, joined(self.polarities), self.scope)
        texts_and_lists = (*texts, joined(self.keywords), self.id, joined(self.formerly))
        return dict(zip(COLUMNS, texts_and_lists, strict=True))


def topic_key(name: str) -> str:
    """The form in which names are compared: letter case and spacing don't tell topics apart."""
    return " ".join(name.lower().split())


def former_key(name_or_id: str) -> str:
    """The form in which `formerly` is compared, whose entries can't hold a bar."""
    return topic_key(name_or_id.replace("|", " "))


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
        # A copied row repeats an id, which then tells nothing: such topics go by their names.
        uses = Counter(topic.id for topic in self.topics if topic.id)
        self._ids = {t.id: index for index, t in enumerate(self.topics) if uses[t.id] == 1}
        self._heirs = {
            former_key(former): index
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
            self._heirs.get(former_key(topic_id or "")),
            self.find(name),
            self._heirs.get(former_key(name)),
        )
        return next((index for index in found if index is not None), None)

    def save(self, path: Path) -> None:
        sheet = new_sheet(COLUMNS, (topic.cells for topic in self.topics))
        path.write_text(sheet.text(), encoding="utf-8", newline="")


def load_taxonomy(path: Path) -> Taxonomy:
    return taxonomy_of(read_sheet(path), path)


def taxonomy_of(sheet: Sheet, path: Path) -> Taxonomy:
    """`path` names the sheet in errors."""
    topics = []
    for row in sheet.filled:
        try:
            topics.append(parse_topic(sheet.values(row)))
        except InsightNetError as error:
            raise InsightNetError(f"{path}, line {row.line}: {error}") from None
    return Taxonomy(topics)


def parse_topic(row: Mapping[str, str]) -> Topic:
    for level in LEVELS:
        if not row.get(level):
            raise InsightNetError(f"{level} is empty")
    named = set(re.findall(r"\w+", row.get("polarities", "").lower()))
    if unknown := named.difference(POLARITIES):
        raise InsightNetError(f"{min(unknown)!r} is not positive, negative or neutral")
    return Topic(
        row["l1"],
        row["l2"],
        row["l3"],
        polarities=tuple(p for p in POLARITIES if p in named) or DEFAULT_POLARITIES,
        scope=row.get("scope", ""),
        keywords=parts(row.get("keywords", "")),
        id=row.get("id", ""),
        formerly=parts(row.get("formerly", "")),
    )


def parts(cell: str) -> tuple[str, ...]:
    """The entries of a cell that holds a list."""
    return tuple(filter(None, map(str.strip, cell.split("|"))))


def joined(entries: Iterable[str]) -> str:
    return "|".join(entry.replace("|", " ") for entry in entries)
