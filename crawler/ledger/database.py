"""The SQLite file: queue, duplicate filter and record of outcomes in one table."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from crawler.common.text import json_text, parse_json
from crawler.ledger import schema
from crawler.ledger.codec import without_settings
from crawler.ledger.records import RunRecord

MOST_UNSAVED_NOTES = 200


class State(IntEnum):
    QUEUED = 0
    TAKEN = 1
    OK = 2
    FAILED = 3
    SKIPPED = 4


@dataclass(slots=True, eq=False)
class Entry:
    """A request's row."""

    seq: int
    id: str
    url: str
    queue: str
    priority: int


class Known(NamedTuple):
    seq: int
    state: State
    attempt: int


class Ledger:
    """Changes gather in one transaction until `commit`."""

    def __init__(self, path: Path | None) -> None:
        self._db = schema.connect(path)
        self.run = RunRecord(self)
        # Once a statement has failed, SQLite may have undone the transaction's earlier ones.
        self.error: sqlite3.Error | None = None
        self.attempt = 0
        self._arrival = 0
        self._unsaved_notes: dict[str, str | None] = {}  # They reach SQLite together.

    def begin_attempt(self, queue_for: Callable[[str], str]) -> None:
        """Queue again whatever an earlier process took and did not finish."""
        self.attempt = self.run.attempt = self.run.attempt + 1
        # What lived in memory is gone. Its parent is still pending, and will yield it again.
        self._execute("DELETE FROM requests WHERE state <= 1 AND request IS NULL")
        self._db.create_function("queue_for", 1, lambda text: queue_for(json.loads(text)["url"]))
        self._db.create_function("without_settings", 2, without_settings)
        self._execute(
            "UPDATE requests SET state = 0, queue = queue_for(coalesce(hop, request)),"
            " hop = CASE WHEN hop IS NOT NULL THEN without_settings(hop, request) END"
            " WHERE state <= 1"
        )
        self._arrival = self._execute("SELECT max(arrival) FROM requests").fetchone()[0] or 0

    def add(
        self, id: str, url: str, host: str, queue: str, priority: int, request: str | None
    ) -> Entry | None:
        """Queue a request, unless one with this id is known."""
        self._arrival += 1
        cursor = self._execute(
            "INSERT OR IGNORE INTO requests VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, ?, ?, NULL, NULL)",
            (id, url, host, queue, priority, self._arrival, self.attempt, request),
        )
        return Entry(cursor.lastrowid or 0, id, url, queue, priority) if cursor.rowcount else None

    def find(self, id: str) -> Known | None:
        row = self._execute(
            "SELECT seq, state, attempt FROM requests WHERE id = ?", (id,)
        ).fetchone()
        return Known(row[0], State(row[1]), row[2]) if row else None

    def pending_before(self, seq: int) -> int:
        query = "SELECT count(*) FROM requests WHERE state <= 1 AND seq < ?"
        return int(self._execute(query, (seq,)).fetchone()[0])

    def entry(self, seq: int) -> Entry:
        query = "SELECT seq, id, url, queue, priority FROM requests WHERE seq = ?"
        return Entry(*self._execute(query, (seq,)).fetchone())

    def is_settled(self, id: str) -> bool:
        """Say whether a request has no more business in failed.jsonl."""
        known = self.find(id)
        return known is not None and known.state in (State.OK, State.SKIPPED)

    def touch(self, seq: int) -> None:
        """Note that this attempt has asked for a request too."""
        self._execute("UPDATE requests SET attempt = ? WHERE seq = ?", (self.attempt, seq))

    def remove(self, seq: int) -> None:
        self._execute("DELETE FROM requests WHERE seq = ?", (seq,))

    def move(self, entry: Entry, hop: str | None) -> None:
        """Note an entry's next hop, which goes to the back of its queue."""
        self._arrival += 1
        self._execute(
            "UPDATE requests SET queue = ?, priority = ?, arrival = ?, hop = ? WHERE seq = ?",
            (entry.queue, entry.priority, self._arrival, hop, entry.seq),
        )

    def set_state(self, entry: Entry, state: State) -> None:
        self._execute("UPDATE requests SET state = ? WHERE seq = ?", (int(state), entry.seq))

    def settle(self, entry: Entry, state: State, reason: str | None) -> None:
        self._execute(
            "UPDATE requests SET state = ?, reason = ?, request = NULL, hop = NULL WHERE seq = ?",
            (int(state), reason, entry.seq),
        )

    def head(self, queue: str, *, last: bool = False) -> Entry | None:
        """Return a queue's next entry, or its last."""
        order = "priority, arrival DESC" if last else "priority DESC, arrival"
        row = self._execute(
            "SELECT seq, id, url, queue, priority FROM requests WHERE state = 0 AND queue = ?"
            f" ORDER BY {order} LIMIT 1",
            (queue,),
        ).fetchone()
        return Entry(*row) if row else None

    def request_of(self, entry: Entry, *, first_hop: bool = False) -> str | None:
        column = "request" if first_hop else "coalesce(hop, request)"
        row = self._execute(f"SELECT {column} FROM requests WHERE seq = ?", (entry.seq,)).fetchone()
        return row[0] if row else None

    def queues(self) -> list[str]:
        rows = self._execute("SELECT DISTINCT queue FROM requests WHERE state = 0")
        return [queue for (queue,) in rows]

    def counts(self) -> Counter[State]:
        rows = self._execute("SELECT state, count(*) FROM requests GROUP BY state")
        return Counter({State(state): count for state, count in rows})

    def breakdown(self) -> list[tuple[str, State, str | None, int]]:
        """Return (host, state, reason, count) rows."""
        rows = self._execute("SELECT host, state, reason, count(*) FROM requests GROUP BY 1, 2, 3")
        return [(host, State(state), reason, count) for host, state, reason, count in rows]

    def delivered(self, id: str) -> list[tuple[str, str]]:
        query = "SELECT digest, timeless_digest FROM delivered WHERE id = ?"
        return self._execute(query, (id,)).fetchall()

    def add_delivered(self, id: str, digest: str, timeless_digest: str) -> None:
        self._execute("INSERT INTO delivered VALUES (?, ?, ?)", (id, digest, timeless_digest))

    def forget_delivered(self, id: str) -> None:
        self._execute("DELETE FROM delivered WHERE id = ?", (id,))

    def read_note(self, key: str) -> Any:
        if (text := self._unsaved_notes.get(key, "")) == "":
            row = self._execute("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
            text = row[0] if row else None
        return None if text is None else parse_json(text)

    def read_notes(self, prefix: str) -> Iterator[tuple[str, Any]]:
        """Yield the notes whose keys begin so, each with the rest of its key."""
        self._save_notes()
        query = "SELECT key, value FROM notes WHERE key >= ?1 AND key < ?1 || char(1114111)"
        for key, value in self._execute(query, (prefix,)):
            yield key.removeprefix(prefix), parse_json(value)

    def write_note(self, key: str, value: object) -> None:
        self._unsaved_notes[key] = None if value is None else json_text(value)
        if len(self._unsaved_notes) >= MOST_UNSAVED_NOTES:
            self._save_notes()

    def _save_notes(self) -> None:
        notes, self._unsaved_notes = self._unsaved_notes, {}
        for key, text in notes.items():
            if text is None:
                self._execute("DELETE FROM notes WHERE key = ?", (key,))
            else:
                self._execute("REPLACE INTO notes VALUES (?, ?)", (key, text))

    @property
    def changed(self) -> bool:
        return self._db.in_transaction or bool(self._unsaved_notes)

    def commit(self) -> None:
        if self.error:
            raise self.error
        self._save_notes()
        self._db.commit()

    def reopen(self, path: Path) -> None:
        self._db = schema.connect(path)

    def rollback(self) -> None:
        self._unsaved_notes.clear()
        self._db.rollback()

    def close(self) -> None:
        self._db.close()

    def _execute(self, statement: str, values: tuple[object, ...] = ()) -> sqlite3.Cursor:
        try:
            return self._db.execute(statement, values)
        except sqlite3.DatabaseError as error:
            self.error = self.error or error
            raise
