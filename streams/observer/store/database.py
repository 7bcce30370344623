"""Opens the SQLite file, for one process at a time, and checks its format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from insightnet.errors import InsightNetError

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"InNe")
_SCHEMA = Path(__file__).with_name("schema.sql")


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Makes the file if it is missing. One of another format or program is left untouched."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(f"{path.resolve()}.lock", thread_local=False).acquire(timeout=0)
    except Timeout:
        raise InsightNetError(f"another Observer has {path} open: give --database") from None
    try:
        if not path.exists():
            path.touch(mode=0o600)  # It holds what customers wrote.
        with lock, closing(sqlite3.connect(path, check_same_thread=False, timeout=0.05)) as db:
            _prepare(db, path)
            yield db
    except sqlite3.DatabaseError as error:
        raise InsightNetError(f"can't use the database {path}: {error}") from error


def _prepare(db: sqlite3.Connection, path: Path) -> None:
    application, found, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise InsightNetError(f"{path} is not an Observer's database")
    if tables and found != FORMAT:
        raise InsightNetError(f"{path} has format {found}, and this version reads format {FORMAT}")
    db.executescript(
        """PRAGMA page_size = 8192;
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = NORMAL;
        PRAGMA secure_delete = ON;
        PRAGMA temp_store = MEMORY;
        PRAGMA cache_size = -32768;"""
    )
    if not tables:
        db.executescript(
            f"""BEGIN; {_SCHEMA.read_text(encoding="utf-8")}
            PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT;"""
        )


def empty_log(db: sqlite3.Connection) -> bool:
    """Makes all commits durable, and drops the log with its old copies of pages.

    False if another program's read is in the way.
    """
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
