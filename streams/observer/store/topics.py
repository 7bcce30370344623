"""Numbers the topics that were counted, and knows the taxonomy that they are counted under."""

import sqlite3
from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from insightnet.events import Insight
from insightnet.taxonomy import POLARITIES, Polarity, Taxonomy, Topic, topic_key
from streams.count.contributions import Contribution, Mention, in_taxonomy, renamed
from streams.count.tallies import COMPLAINTS, NEW, REVIEWS, cells
from streams.observer.store.columns import CELL_TYPE, Array, Columns, Table

Level = Literal["l1", "l2", "l3", "l4"]
LEVELS: tuple[Level, ...] = ("l1", "l2", "l3", "l4")
SIGNS = len(POLARITIES)
"""A cell's number is its topic's times this, plus its polarity's place in POLARITIES."""


class Counted(NamedTuple):
    """A cell of the counting rule without its polarity. Subtopics are the Observer's addition."""

    kind: str
    """l1, l2, known, new or l4."""
    parent: str
    name: str

    @property
    def level(self) -> Level:
        return next((level for level in LEVELS if level == self.kind), "l3")

    @property
    def is_outside(self) -> bool:
        return self.kind in (NEW, "l4")

    @property
    def key(self) -> str:
        """Its name in the API: `l3:zipper`, `new:hinge`, `l2:design and build>parts`."""
        path = f"{self.parent}>{self.name}" if self.parent else self.name
        return f"{NEW if self.kind == NEW else self.level}:{path}"


_FORGOTTEN = Counted("", "", "")


def _stored(value: object) -> str:
    return msgspec.json.encode(value).decode()


def cell_number(topic: int, polarity: Polarity) -> int:
    return topic * SIGNS + POLARITIES.index(polarity)


class Topics:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.counted: list[Counted] = []
        self.by_key: dict[str, int] = {}
        self._numbers: dict[Counted, int] = {}
        self._cells = Table(level=np.int8, is_outside=np.bool_)
        for row in db.execute("SELECT level, parent, name FROM topics ORDER BY number"):
            self._append(Counted(*row))
        stored = db.execute("SELECT topics FROM taxonomy").fetchone()
        self.taxonomy: Taxonomy | None = stored and Taxonomy(
            msgspec.json.decode(stored[0], type=list[Topic])
        )
        rows = db.execute("SELECT mention FROM mentions")
        self._mentions = {msgspec.json.decode(mention, type=Mention) for (mention,) in rows}
        self.known: dict[str, Topic] = {}
        """The place of each known topic that has been mentioned, by its present name."""
        self._place_all()

    def __len__(self) -> int:
        return len(self.counted)

    @property
    def level_of_cell(self) -> Array:
        return self._cells["level"]

    @property
    def cell_is_outside(self) -> Array:
        """Whether it is a new topic's or a subtopic's."""
        return self._cells["is_outside"]

    @property
    def cell_is_negative(self) -> Array:
        return np.tile([polarity == "negative" for polarity in POLARITIES], len(self))

    def pack_cells(self, winner: Contribution, insights: list[Insight]) -> bytes:
        """The stream's cells for a review that counts, and those of its subtopics."""
        for mention in set(winner.mentions) - self._mentions:
            self._mentions.add(mention)
            self._place(mention)
            self._db.execute("INSERT INTO mentions VALUES (?)", (_stored(mention),))
        found = cells(in_taxonomy(winner, self.taxonomy)) - {REVIEWS, COMPLAINTS}
        found |= {("l4", self.present(i).l3, i.l4, i.polarity) for i in insights if i.l4}
        numbers = [cell_number(self._number(cell[:3]), cell[3]) for cell in found]  # type: ignore[arg-type]
        return np.array(numbers, CELL_TYPE).tobytes()

    def present(self, insight: Insight) -> Insight:
        """The insight under its topic's present name."""
        i = insight
        given = Mention(i.topic_id, i.l1, i.l2, i.l3, i.status == "new", i.polarity)
        if (now := renamed(given, self.taxonomy)) == given:
            return insight
        status = "subtopic" if i.l4 else "known"
        place = {"l1": now.l1, "l2": now.l2, "l3": now.l3, "topic_id": now.topic_id}
        return msgspec.structs.replace(insight, **place, status=status)

    def adopt(self, taxonomy: Taxonomy) -> list[int]:
        """Returns the L3 cells whose reviews have to be counted again."""
        moved = list(self._moved_cells(taxonomy))
        self.taxonomy = taxonomy
        self._db.execute("DELETE FROM taxonomy")
        self._db.execute("INSERT INTO taxonomy VALUES (?)", (_stored(taxonomy.topics),))
        self._place_all()
        return moved

    def forget_unused(self, columns: Columns) -> None:
        """A name outside the taxonomy may be a review's own word, and goes with its last review."""
        is_unused = self.cell_is_outside[::SIGNS].copy()
        for level in ("l3", "l4"):
            entries = columns.entries[LEVELS.index(level)]
            places = np.flatnonzero(self.cell_is_outside.take(entries["cell"]))
            is_live = columns.rows["live"].take(entries["row"].take(places))
            is_unused[entries["cell"].take(places)[is_live] // SIGNS] = False
        names = set()
        for number in np.flatnonzero(is_unused).tolist():
            topic, self.counted[number] = self.counted[number], _FORGOTTEN
            del self._numbers[topic]
            self.by_key.pop(topic.key, None)
            self.cell_is_outside[number * SIGNS : (number + 1) * SIGNS] = False
            self._db.execute("REPLACE INTO topics VALUES (?, ?, ?, ?)", (number, *_FORGOTTEN))
            names |= {topic.name} if topic.kind == NEW else set()
        for mention in [m for m in self._mentions if m.l3 in names] if names else ():
            if renamed(mention, self.taxonomy).is_new:
                self._mentions.remove(mention)
                self._db.execute("DELETE FROM mentions WHERE mention = ?", (_stored(mention),))

    def _moved_cells(self, taxonomy: Taxonomy) -> Iterator[int]:
        for mention in self._mentions:
            before = renamed(mention, self.taxonomy)
            if before[1:] != renamed(mention, taxonomy)[1:]:
                topic = self._number((NEW if before.is_new else "known", "", before.l3))
                yield cell_number(topic, before.polarity)

    def _place_all(self) -> None:
        self.known = {}
        for mention in sorted(self._mentions, key=str):
            self._place(mention)

    def _place(self, mention: Mention) -> None:
        now = renamed(mention, self.taxonomy)
        if now.l1 and now.l2:
            self.known[topic_key(now.l3)] = Topic(now.l1, now.l2, now.l3, id=now.topic_id or "")

    def _number(self, topic: tuple[str, str, str]) -> int:
        if (counted := Counted(*topic)) not in self._numbers:
            self._db.execute("INSERT INTO topics VALUES (?, ?, ?, ?)", (len(self), *topic))
            self._append(counted)
        return self._numbers[counted]

    def _append(self, topic: Counted) -> None:
        self._numbers[topic] = self.by_key[topic.key] = len(self)
        self.counted.append(topic)
        level = np.full(SIGNS, LEVELS.index(topic.level))
        self._cells.append(level=level, is_outside=np.full(SIGNS, topic.is_outside))
