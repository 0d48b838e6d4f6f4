"""The SQLite file: queue, duplicate filter and record of outcomes in one table."""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from crawler.ledger.codec import without_settings

VERSION = 1
APPLICATION_ID = 0x50434C47  # "PCLG"

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE requests (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    lane TEXT NOT NULL,         -- the queue it waits in: where its next hop goes
    priority INTEGER NOT NULL,
    arrival INTEGER NOT NULL,
    state INTEGER NOT NULL,
    sitting INTEGER NOT NULL,   -- the latest process that asked for it
    request TEXT,               -- as first made; NULL if it lives in memory, or is done with
    hop TEXT,                   -- the redirect or retry that stands for it now
    reason TEXT
);
CREATE INDEX queue ON requests (lane, priority DESC, arrival) WHERE state = 0;
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
"""


class State(IntEnum):
    QUEUED = 0
    TAKEN = 1
    OK = 2
    FAILED = 3
    SKIPPED = 4


class LedgerError(Exception):
    """The file cannot be used as a ledger."""


@dataclass(slots=True, eq=False)
class Entry:
    seq: int
    id: str
    url: str
    lane: str
    priority: int


class Known(NamedTuple):
    seq: int
    state: State
    sitting: int


class Ledger:
    """Changes gather in one transaction until `commit`."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            _create(path)
        _check(path)
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        # Once a statement has failed, SQLite may have undone the transaction's earlier ones.
        self.error: sqlite3.Error | None = None
        self.sitting = 0
        self._arrival = 0

    def begin_sitting(self, lane_for: Callable[[str], str]) -> None:
        """Queue again whatever an earlier process took and did not finish."""
        self.sitting = self.note("sitting", 0) + 1
        self.set_note("sitting", self.sitting)
        # What lived in memory is gone. Its parent is still pending, and will yield it again.
        self._run("DELETE FROM requests WHERE state <= 1 AND request IS NULL")
        self._db.create_function("lane_for", 1, lane_for)
        self._db.create_function("without_settings", 2, without_settings)
        self._run(
            "UPDATE requests SET state = 0, lane = lane_for(coalesce(hop, request)),"
            " hop = CASE WHEN hop IS NOT NULL THEN without_settings(hop, request) END"
            " WHERE state <= 1"
        )
        self._arrival = self._run("SELECT max(arrival) FROM requests").fetchone()[0] or 0

    def add(
        self, id: str, url: str, host: str, lane: str, priority: int, request: str | None
    ) -> Entry | None:
        """Queue a request, unless one with this id is known."""
        self._arrival += 1
        cursor = self._run(
            "INSERT OR IGNORE INTO requests VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, ?, ?, NULL, NULL)",
            (id, url, host, lane, priority, self._arrival, self.sitting, request),
        )
        return Entry(cursor.lastrowid or 0, id, url, lane, priority) if cursor.rowcount else None

    def find(self, id: str) -> Known | None:
        row = self._run("SELECT seq, state, sitting FROM requests WHERE id = ?", (id,)).fetchone()
        return Known(row[0], State(row[1]), row[2]) if row else None

    def touch(self, seq: int) -> None:
        self._run("UPDATE requests SET sitting = ? WHERE seq = ?", (self.sitting, seq))

    def remove(self, seq: int) -> None:
        self._run("DELETE FROM requests WHERE seq = ?", (seq,))

    def move(self, entry: Entry, hop: str | None) -> None:
        """Note an entry's next hop, which goes to the back of its lane."""
        self._arrival += 1
        self._run(
            "UPDATE requests SET lane = ?, priority = ?, arrival = ?, hop = ? WHERE seq = ?",
            (entry.lane, entry.priority, self._arrival, hop, entry.seq),
        )

    def set_state(self, entry: Entry, state: State) -> None:
        self._run("UPDATE requests SET state = ? WHERE seq = ?", (int(state), entry.seq))

    def settle(self, entry: Entry, state: State, reason: str | None) -> None:
        self._run(
            "UPDATE requests SET state = ?, reason = ?, request = NULL, hop = NULL WHERE seq = ?",
            (int(state), reason, entry.seq),
        )

    def head(self, lane: str, *, last: bool = False) -> Entry | None:
        order = "priority, arrival DESC" if last else "priority DESC, arrival"
        row = self._run(
            "SELECT seq, id, url, lane, priority FROM requests WHERE state = 0 AND lane = ?"
            f" ORDER BY {order} LIMIT 1",
            (lane,),
        ).fetchone()
        return Entry(*row) if row else None

    def request_of(self, entry: Entry, *, first_hop: bool = False) -> str | None:
        column = "request" if first_hop else "coalesce(hop, request)"
        row = self._run(f"SELECT {column} FROM requests WHERE seq = ?", (entry.seq,)).fetchone()
        return row[0] if row else None

    def lanes(self) -> list[str]:
        return [lane for (lane,) in self._run("SELECT DISTINCT lane FROM requests WHERE state = 0")]

    def counts(self) -> Counter[State]:
        rows = self._run("SELECT state, count(*) FROM requests GROUP BY state")
        return Counter({State(state): count for state, count in rows})

    def breakdown(self) -> list[tuple[str, State, str | None, int]]:
        """Return (host, state, reason, count) rows."""
        rows = self._run("SELECT host, state, reason, count(*) FROM requests GROUP BY 1, 2, 3")
        return [(host, State(state), reason, count) for host, state, reason, count in rows]

    def note(self, key: str, default: Any = None) -> Any:
        row = self._run("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else default

    def set_note(self, key: str, value: object) -> None:
        self._run("REPLACE INTO notes VALUES (?, ?)", (key, json.dumps(value)))

    @property
    def changed(self) -> bool:
        return self._db.in_transaction

    def commit(self) -> None:
        if self.error:
            raise self.error
        self._db.commit()

    def rollback(self) -> None:
        self._db.rollback()

    def close(self) -> None:
        self._db.close()

    def _run(self, statement: str, values: tuple[object, ...] = ()) -> sqlite3.Cursor:
        try:
            return self._db.execute(statement, values)
        except sqlite3.DatabaseError as error:
            self.error = self.error or error
            raise


def _create(path: Path) -> None:
    """Build the file under another name, so that a ledger is either whole or absent."""
    draft = path.with_name(path.name + ".new")
    draft.unlink(missing_ok=True)
    os.close(os.open(draft, os.O_CREAT | os.O_WRONLY, 0o600))  # Requests may carry credentials.
    with closing(sqlite3.connect(draft)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + _SCHEMA)
    for suffix in ("-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    draft.replace(path)


def _check(path: Path) -> None:
    # A log left by a killed process has to be read too; without one, nothing need be created.
    mode = "mode=ro" if path.with_name(path.name + "-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise LedgerError("is not a polite-crawler ledger")
            if db.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                raise LedgerError("was written by a newer version of polite-crawler")
            if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise LedgerError("is damaged")
            db.execute("SELECT count(*) FROM requests, notes WHERE 0")
    except sqlite3.DatabaseError as error:
        raise LedgerError(f"is damaged ({error})") from None
