"""Derives the ids that a file lacks."""

import sqlite3

from insightnet.events import digest
from insightnet.review import Review

_CACHE_KIB = 64_000


class DerivedIds:
    """An id is a digest of what the customer wrote, and of how many wrote the same before.

    So it doesn't depend on a row's place: reading a file twice, or a later export with more rows,
    gives the same ids, while two customers who both wrote "Great" get two. The tally is a
    temporary table on disk, which keeps memory bounded.
    """

    def __init__(self) -> None:
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.executescript(
            f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -{_CACHE_KIB};"
            "CREATE TABLE seen (content INTEGER PRIMARY KEY, times INTEGER)"
        )

    def derive(self, review: Review, author: str, account: str) -> str:
        """Equal rows of one `account` are one review, as overlapping scrapes have them."""
        written = [(text or "").strip() for text in review.fields.values()]
        content = digest(
            [review.product_id, written, review.rating, review.created_at, ascii(account or author)]
        )
        if account:
            return content
        key = int(content[:15], 16)
        if self._seen.execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", (key,)).rowcount:
            return content
        counted = "UPDATE seen SET times = times + 1 WHERE content = ? RETURNING times"
        return f"{content}-{self._seen.execute(counted, (key,)).fetchall()[0][0]}"

    def close(self) -> None:
        self._seen.close()
