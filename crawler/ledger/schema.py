"""The ledger's file: its tables, its versions, and the checks before it is opened."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

VERSION = 3  # Requests of version 2 get their tasks as they are read.
APPLICATION_ID = 0x50434C47  # "PCLG"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")  # The last: a table is missing.

_DELIVERED = """
CREATE TABLE delivered (        -- the items of requests that may yet be made again
    id TEXT NOT NULL,
    digest TEXT NOT NULL,
    timeless_digest TEXT NOT NULL
);
CREATE INDEX delivered_by_id ON delivered (id);
"""
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE requests (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    queue TEXT NOT NULL,        -- that of the host where its next hop goes
    priority INTEGER NOT NULL,
    arrival INTEGER NOT NULL,
    state INTEGER NOT NULL,
    attempt INTEGER NOT NULL,   -- the latest attempt at the run that asked for it
    request TEXT,               -- as first made; NULL if it lives in memory, or is done with
    hop TEXT,                   -- the redirect or retry that stands for it now
    reason TEXT
);
CREATE INDEX queue ON requests (queue, priority DESC, arrival) WHERE state = 0;
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
{_DELIVERED}
"""
_FROM_VERSION_1 = f"""
ALTER TABLE requests RENAME lane TO queue;
ALTER TABLE requests RENAME sitting TO attempt;
UPDATE notes SET key = replace(key, 'sitting', 'attempt') WHERE key IN ('sitting', 'first_sitting');
{_DELIVERED}
"""


class LedgerError(Exception):
    """The file cannot be used as a ledger."""


def connect(path: Path | None) -> sqlite3.Connection:
    """Open a ledger, creating or upgrading it as needed. Without a path it is temporary."""
    if path is None:
        db = sqlite3.connect("", check_same_thread=False)
        db.executescript(SCHEMA)
        return db
    if not path.exists():
        _create(path)
    version = _check(path)
    db = sqlite3.connect(path, check_same_thread=False)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
    db.execute("PRAGMA secure_delete = ON")  # Or free pages would keep tokens and cookies.
    if version < VERSION:  # The transaction stays open, so that a refused run changes nothing.
        db.executescript(
            f"BEGIN; {_FROM_VERSION_1 * (version == 1)} PRAGMA user_version = {VERSION};"
        )
    return db


@contextmanager
def note_reader(path: Path) -> Iterator[Callable[[str], Any]]:
    """For reading many notes of another run."""

    def read(key: str) -> Any:
        with suppress(sqlite3.DatabaseError):
            for (value,) in db.execute("SELECT value FROM notes WHERE key = ?", (key,)):
                return json.loads(value)
        return None

    with _read_only(path) as db:
        yield read


def _create(path: Path) -> None:
    """Build the file under another name, so that a ledger is either whole or absent."""
    draft = path.with_name(path.name + ".new")
    draft.unlink(missing_ok=True)
    os.close(os.open(draft, os.O_CREAT | os.O_WRONLY, 0o600))  # Requests may carry credentials.
    with closing(sqlite3.connect(draft)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + SCHEMA)
    for suffix in ("-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    draft.replace(path)


def _check(path: Path) -> int:
    """Return the file's version."""
    try:
        with _read_only(path) as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise LedgerError("is not a polite-crawler ledger")
            version: int = db.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise LedgerError("was written by a newer version of polite-crawler")
            if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise LedgerError("is damaged")
            db.execute("SELECT count(*) FROM requests, notes WHERE 0")
    except sqlite3.DatabaseError as error:
        if not getattr(error, "sqlite_errorname", _DAMAGE[0]).startswith(_DAMAGE):
            raise  # The disk is at fault, not the file.
        raise LedgerError(f"is damaged ({error})") from None
    return version


def _read_only(path: Path) -> closing[sqlite3.Connection]:
    # A log left by a killed process has to be read too; without one, nothing need be created.
    has_log = path.with_name(path.name + "-wal").exists()
    options = "mode=ro" if has_log else "mode=ro&immutable=1"
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?{options}", uri=True))
