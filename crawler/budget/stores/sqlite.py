import logging
import re
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from crawler.budget.stores.base import KEEP_SECONDS, Change, Store, StoreBusy, StoreError, T

logger = logging.getLogger(__name__)

VERSION = 1
APPLICATION_ID = 0x50435448  # "PCTH"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")  # The last: our table is not there.


class SqliteStore(Store):
    """Shared by the processes of one machine. It never waits for a lock: the caller does."""

    def __init__(self, path: Path, *, is_ours: bool = False) -> None:
        """Only a file that `is_ours` is replaced when damaged: a user's path may be a typo."""
        self.label, self._path, self._is_ours = str(path), path.absolute(), is_ours
        try:
            self._connect()
            self._atomically(lambda: None)
        except StoreBusy:
            pass
        except (OSError, sqlite3.Error, StoreError) as error:
            raise ValueError(f"The throttle store {path} cannot be used: {error}") from None

    def update(self, keys: Sequence[str], change: Change[T]) -> T:
        return self._atomically(lambda: self._update(keys, change))

    def keys(self) -> list[str]:
        query, since = "SELECT key FROM paces WHERE updated > ?", time.time() - KEEP_SECONDS
        return self._atomically(lambda: sorted(key for (key,) in self._db.execute(query, [since])))

    def close(self) -> None:
        self._db.close()

    def _update(self, keys: Sequence[str], change: Change[T]) -> T:
        db, now = self._db, time.time()
        documents: dict[str, str] = {}
        for key in keys:
            for (stored,) in db.execute(
                "SELECT CAST(document AS BLOB) FROM paces WHERE key = ? AND updated > ?",
                (key, now - KEEP_SECONDS),
            ):
                documents[key] = (stored or b"").decode(errors="replace")
        before = dict(documents)
        result = change(documents, now)
        for key in keys:
            if key not in documents:
                db.execute("DELETE FROM paces WHERE key = ?", (key,))
            elif documents[key] != before.get(key):
                db.execute("REPLACE INTO paces VALUES (?, ?, ?)", (key, documents[key], now))
        return result

    def _atomically(self, work: Callable[[], T], may_rebuild: bool = True) -> T:
        try:
            if self._inode != _inode_of(self._path):  # Another job has rebuilt it.
                old = self._db
                self._connect()
                old.close()
            if not self._prepared:
                self._prepare()
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                return work()
        except (sqlite3.Error, OSError) as error:
            with suppress(sqlite3.Error):
                self._db.rollback()
            if "locked" in str(error):
                raise _Locked(self._path) from error
            is_damaged = getattr(error, "sqlite_errorname", "").startswith(_DAMAGE)
            if not (is_damaged and self._is_ours and may_rebuild):
                raise StoreError(str(error)) from error
            self._discard(error)
        return self._atomically(work, may_rebuild=False)

    def _discard(self, damage: Exception) -> None:
        if self._inode == _inode_of(self._path):
            logger.warning(
                "The throttle store %s is damaged (%s); it is rebuilt.", self.label, damage
            )
            for suffix in ("-wal", "-shm", ""):
                with suppress(OSError):
                    Path(f"{self._path}{suffix}").unlink()

    def _connect(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(
            self._path, timeout=0, isolation_level=None, check_same_thread=False
        )
        self._inode, self._prepared = _inode_of(self._path), False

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
        self._db.execute("DELETE FROM paces WHERE updated <= ?", (time.time() - KEEP_SECONDS,))
        self._prepared = True


class _Locked(StoreBusy):
    """Looks for the lock's holder only when it is printed: most locks are gone in a moment."""

    def __str__(self) -> str:
        holder = "another process"
        with suppress(OSError):  # Only Linux has the list.
            inodes = "|".join(str(_inode_of(Path(f"{self.args[0]}{end}"))) for end in ("-shm", ""))
            locks = Path("/proc/locks").read_text()
            if match := re.search(rf"WRITE (\d+) \w+:\w+:(?:{inodes}) ", locks):
                holder = f"process {match[1]}"
        return f"it is locked by {holder}; if that is suspended (Ctrl-Z), resume it or end it"


def _inode_of(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None
