"""Takes events in. They may come twice and in any order, and the result is the same."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec
import numpy as np

from insightnet.corrections import corrected
from insightnet.events import InsightEvent
from insightnet.taxonomy import Taxonomy
from streams.count.contributions import contribution_of, outranks
from streams.observer.store import reviews, texts
from streams.observer.store.columns import Columns, Fact
from streams.observer.store.database import empty_log
from streams.observer.store.products import Catalogue, Products
from streams.observer.store.reviews import StoredReview
from streams.observer.store.topics import LEVELS, Topics

_LOAD_ROWS = 20_000
_SAVE_FACT = f"INSERT OR REPLACE INTO facts VALUES ({', '.join('?' * len(Fact._fields))})"


class Arrival(NamedTuple):
    event: InsightEvent
    fallback_time: int
    """Epoch seconds, for an event that says neither when it was written nor when it was sent."""


class Store:
    """Not for several threads at once: see `Keeper`."""

    def __init__(self, db: sqlite3.Connection, catalogue: Catalogue) -> None:
        self.db = db
        self.changes = 0
        """Rises with each write, so that a page can tell when to ask again."""
        self._catalogue = catalogue
        self._needs_flush = True
        self._load()

    def ingest(self, arrivals: Iterable[Arrival], *, last_of_equals: bool = False) -> None:
        """Commits together with whatever the caller has written since the last commit.

        In a file, where ranks hold no offset, the `last_of_equals` is the later version.
        """
        with self.transaction():
            taken = (self._take(arrival, last_of_equals) for arrival in arrivals)
            self._count({review.number: review for review in taken if review}.values())

    def adopt(self, taxonomy: Taxonomy) -> None:
        """Counts follow its renames and merges, once `recount` has run to its end."""
        if self.topics.taxonomy and self.topics.taxonomy.topics == taxonomy.topics:
            return
        while self.recount(_LOAD_ROWS):  # What moves is found from the present cells.
            pass
        with self.transaction():
            entries, rows = self.columns.entries[LEVELS.index("l3")], self.columns.rows
            touched = entries["row"][np.isin(entries["cell"], self.topics.adopt(taxonomy))]
            numbers = np.unique(rows["review"][touched]).reshape(-1, 1).tolist()
            self.db.executemany("INSERT OR IGNORE INTO outdated VALUES (?)", numbers)

    def recount(self, limit: int) -> int:
        """Counts some reviews again under the present taxonomy, and says how many."""
        if outdated := self.db.execute("SELECT review FROM outdated LIMIT ?", (limit,)).fetchall():
            with self.transaction():
                self._count([reviews.by_number(self.db, number) for (number,) in outdated])
                self.db.executemany("DELETE FROM outdated WHERE review = ?", outdated)
        return len(outdated)

    def flush(self) -> None:
        """Finishes erasing, and makes corrections safe from a power cut."""
        if self._needs_flush:
            self.topics.forget_unused(self.columns)
            self.db.commit()
            self._needs_flush = not empty_log(self.db)

    def find(self, product_id: str, review_id: str) -> StoredReview | None:
        return reviews.by_id(self.db, self.products.numbers.get(product_id), review_id)

    def scored(self, review: StoredReview) -> InsightEvent:
        """The model's event with the review's text."""
        assert review.scored is not None, "only a scored review is shown"
        return texts.with_text(review.scored, texts.read(self.db, review.text))

    def shown(self, review: StoredReview) -> InsightEvent:
        """The event that counts, with the review's text and its topics' present names."""
        event = corrected(self.scored(review), review.corrected)
        insights = list(map(self.topics.present, event.insights))
        return msgspec.structs.replace(event, insights=insights)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            with self.db:
                if not self.db.in_transaction:
                    self.db.execute("BEGIN")
                yield
        except BaseException:
            self._load()  # Memory must not keep what the database has rolled back.
            raise
        self.changes += 1

    def _load(self) -> None:
        self.products = Products(self.db, self._catalogue)
        self.topics = Topics(self.db)
        self.columns = Columns(len(LEVELS))
        facts = self.db.execute("SELECT * FROM facts")
        while some := facts.fetchmany(_LOAD_ROWS):
            self.columns.add(some, self.topics.level_of_cell)
        (self._last,) = self.db.execute("SELECT coalesce(max(number), 0) FROM reviews").fetchone()
        self._last_counted = self._last

    def _take(self, arrival: Arrival, last_of_equals: bool) -> StoredReview | None:
        """Returns the review if the event has changed it."""
        event = arrival.event
        new = contribution_of(*arrival)
        product = self.products.number(event.product_id)
        review = reviews.by_id(self.db, product, event.review_id)
        if review is None:
            self._last += 1
            review = StoredReview(self._last, product)
        bare = texts.without_text(event)
        held = review.scored if event.origin == "model" else review.corrected
        is_revised = last_of_equals and held and held.rank == bare.rank and held != bare
        if not (outranks(new, review.versions) or is_revised):
            return None
        if event.origin == "model":
            self.products.learn(product, event, new.time)
            text = self._replace_text(review.text, texts.body_of(event))
            review = review._replace(time=new.time, text=text, scored=bare)
        else:
            self._needs_flush = True
            review = review._replace(corrected=bare)
        reviews.save(self.db, event.review_id, review)
        return review

    def _replace_text(self, number: int | None, body: bytes | None) -> int | None:
        if texts.read(self.db, number) == body:
            return number
        if number is not None:
            texts.erase(self.db, number)
            self._needs_flush = True
        return texts.append(self.db, body) if body else None

    def _count(self, changed: Iterable[StoredReview]) -> None:
        facts = {review.number: reviews.fact_of(review, self.topics) for review in changed}
        counting = [fact for fact in facts.values() if fact]
        gone = [(number,) for number, fact in facts.items() if not fact]
        self.db.executemany(_SAVE_FACT, counting)
        self.db.executemany("DELETE FROM facts WHERE review = ?", gone)
        self.columns.remove(number for number in facts if number <= self._last_counted)
        self.columns.add(counting, self.topics.level_of_cell)
        self._last_counted = self._last
