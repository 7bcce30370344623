"""Products with their names, brands and categories, and the subjects that a view can be about."""

import sqlite3
from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from insightnet.events import InsightEvent
from insightnet.taxonomy import topic_key
from streams.observer.store.columns import Array, Table

Kind = Literal["product", "brand", "category", "all"]
KINDS: tuple[Kind, ...] = ("product", "brand", "category", "all")
"""From the narrowest to the widest."""
NO_GROUP = 0
MAX_LABEL_CHARS = 300


class Labels(NamedTuple):
    product_name: str | None = None
    brand: str | None = None
    category: str | None = None


Catalogue = Mapping[str, Labels]
_Dated = dict[str, tuple[int, str]]
_DATED = msgspec.json.Decoder(_Dated)


class Grouping:
    """The brands, or the categories. Letter case and spacing don't tell two apart."""

    def __init__(self) -> None:
        self.names = [""]
        self.keys = [""]
        self.numbers = {"": NO_GROUP}

    def number(self, name: str | None) -> int:
        number = self.numbers.setdefault(key := topic_key(name or ""), len(self.names))
        if number == len(self.names):
            self.names.append((name or "").strip())
            self.keys.append(key)
        return number


class Products:
    """A product's labels are the catalogue's, or else those of its newest review that has them."""

    def __init__(self, db: sqlite3.Connection, catalogue: Catalogue) -> None:
        self._db = db
        self._catalogue = catalogue
        self._dated: list[_Dated] = []
        self._groups = Table(brand=np.int32, category=np.int32)
        self.ids: list[str] = []
        self.numbers: dict[str, int] = {}
        self.labels: list[Labels] = []
        self.search_texts: list[str] = []
        self.groupings: dict[str, Grouping] = {"brand": Grouping(), "category": Grouping()}
        for product_id, dated in db.execute(
            "SELECT product_id, labels FROM products ORDER BY number"
        ):
            self._append(product_id, _DATED.decode(dated))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def listed(self) -> int:
        """How many of them the catalogue has."""
        return len(self.numbers.keys() & self._catalogue.keys())

    def number(self, product_id: str) -> int:
        """Adds the product if it is new."""
        if product_id not in self.numbers:
            self._db.execute("INSERT INTO products VALUES (?, ?, '{}')", (len(self), product_id))
            self._append(product_id, {})
        return self.numbers[product_id]

    def learn(self, number: int, event: InsightEvent, time: int) -> None:
        before = self._dated[number]
        newer = {
            field: dated
            for field in Labels._fields
            if (value := getattr(event, field))
            and (dated := (time, value[:MAX_LABEL_CHARS])) > before.get(field, (-1, ""))
        }
        if newer:
            self._dated[number] = before | newer
            stored = msgspec.json.encode(self._dated[number]).decode()
            self._db.execute("UPDATE products SET labels = ? WHERE number = ?", (stored, number))
            self._label(number)

    def name(self, number: int) -> str:
        return self.labels[number].product_name or self.ids[number]

    def groups(self, kind: Kind) -> Array:
        """For each product, the number of its subject of this kind."""
        if kind == "product":
            return np.arange(len(self))
        return np.ones(len(self), np.int32) if kind == "all" else self._groups[kind]

    def _append(self, product_id: str, dated: _Dated) -> None:
        self.numbers[product_id] = len(self)
        self.ids.append(product_id)
        self._dated.append(dated)
        self.labels.append(Labels())
        self.search_texts.append("")
        self._groups.append(brand=np.zeros(1), category=np.zeros(1))
        self._label(len(self) - 1)

    def _label(self, number: int) -> None:
        product_id = self.ids[number]
        listed = self._catalogue.get(product_id, Labels())._asdict()
        seen = {field: value for field, (_, value) in self._dated[number].items()}
        labels = Labels(*(value or seen.get(field) for field, value in listed.items()))
        self.labels[number] = labels
        self.search_texts[number] = topic_key(" ".join(filter(None, (product_id, *labels))))
        for kind, grouping in self.groupings.items():
            self._groups[kind][number] = grouping.number(getattr(labels, kind))
