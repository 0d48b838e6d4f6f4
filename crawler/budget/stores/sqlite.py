import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from crawler.budget.stores.base import KEEP_SECONDS, Change, Store, StoreBusy, StoreError, T

VERSION = 1
APPLICATION_ID = 0x50435448  # "PCTH"


class SqliteStore(Store):
    """Shared by the processes of one machine. It never waits for a lock: the caller does."""

    def __init__(self, path: Path) -> None:
        self.label = str(path)
        self._prepared = False
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                path, timeout=0, isolation_level=None, check_same_thread=False
            )
            with self._transaction():
                pass
        except StoreBusy:
            pass
        except (OSError, sqlite3.Error, StoreError) as error:
            raise ValueError(f"The throttle store {path} cannot be used: {error}") from None

    def update(self, keys: Sequence[str], change: Change[T]) -> T:
        with self._transaction() as db:
            now = time.time()
            documents: dict[str, str] = {}
            for key in keys:
                documents.update(
                    db.execute(
                        "SELECT key, document FROM paces WHERE key = ? AND updated > ?",
                        (key, now - KEEP_SECONDS),
                    )
                )
            before = dict(documents)
            result = change(documents, now)
            for key in keys:
                if key not in documents:
                    db.execute("DELETE FROM paces WHERE key = ?", (key,))
                elif documents[key] != before.get(key):
                    db.execute("REPLACE INTO paces VALUES (?, ?, ?)", (key, documents[key], now))
            return result

    def keys(self) -> list[str]:
        with self._transaction() as db:
            self._expire()
            return [key for (key,) in db.execute("SELECT key FROM paces ORDER BY key")]

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self._prepared:
                self._prepare()
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield self._db
        except sqlite3.Error as error:
            self._db.rollback()
            busy = "locked" in str(error)
            raise (StoreBusy if busy else StoreError)(str(error)) from error

    def _prepare(self) -> None:
        application, version, tables = self._db.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise StoreError("it is another program's database")
        if version > VERSION:
            raise StoreError("it was written by a newer version of polite-crawler")
        # No fsync: it would stall the event loop, and this state is worth little after a power cut.
        self._db.executescript(f"""
            PRAGMA synchronous = OFF;
            PRAGMA journal_mode = WAL;
            BEGIN IMMEDIATE;
            PRAGMA application_id = {APPLICATION_ID};
            PRAGMA user_version = {VERSION};
            CREATE TABLE IF NOT EXISTS paces (key TEXT PRIMARY KEY, document TEXT, updated REAL)
                WITHOUT ROWID;
            COMMIT;
        """)
        self._expire()
        self._prepared = True

    def _expire(self) -> None:
        self._db.execute("DELETE FROM paces WHERE updated <= ?", (time.time() - KEEP_SECONDS,))
