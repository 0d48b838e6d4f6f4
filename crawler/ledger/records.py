"""What the ledger keeps beside its requests: typed records, each defined by the part that owns it.

The names of their notes and topics are part of the ledger's format.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

from crawler.ledger.schema import note_reader

T = TypeVar("T")
LEDGER = "ledger.sqlite3"


class Storage(Protocol):
    def read_note(self, key: str) -> Any: ...
    def read_notes(self, prefix: str) -> Iterator[tuple[str, Any]]: ...

    def write_note(self, key: str, value: object) -> None:
        """None removes the note."""


class Record:
    """Its attributes are read from the ledger, and written to it."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage

    @classmethod
    def of_run(cls, folder: Path) -> Self:
        """Read another run's. With no ledger there, every note has its default."""
        return cls(OtherLedger(folder / LEDGER))

    def clear(self) -> None:
        for part in vars(type(self)).values():
            if isinstance(part, Note):
                self.storage.write_note(part.key, None)
            elif isinstance(part, Topic):
                for key, _ in list(shelf := part.__get__(self, type(self))):
                    shelf[key] = None


class Note(Generic[T]):
    """One value."""

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.key = name

    def __get__(self, record: Record, owner: type) -> T:
        value: T | None = record.storage.read_note(self.key)
        return self._default if value is None else value

    def __set__(self, record: Record, value: T) -> None:
        record.storage.write_note(self.key, value)


@dataclass(frozen=True)
class Topic(Generic[T]):
    """A value for each of many keys."""

    name: str

    def __get__(self, record: Record, owner: type) -> "Shelf[T]":
        return Shelf(record.storage, f"{self.name}:")


class Shelf(Generic[T]):
    def __init__(self, storage: Storage, prefix: str) -> None:
        self._storage, self._prefix = storage, prefix

    def __getitem__(self, key: str) -> T | None:
        value: T | None = self._storage.read_note(self._prefix + key)
        return value

    def __setitem__(self, key: str, value: T | None) -> None:
        self._storage.write_note(self._prefix + key, value)

    def __iter__(self) -> Iterator[tuple[str, T]]:
        return self.under("")

    def under(self, start: str) -> Iterator[tuple[str, T]]:
        """Yield the values whose keys begin so, each with the rest of its key."""
        return self._storage.read_notes(self._prefix + start)


class OtherLedger:
    """Reads notes without opening the run, which may be of another version, or in use."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read_note(self, key: str) -> Any:
        with suppress(sqlite3.DatabaseError), note_reader(self._path) as read:
            return read(key)
        return None

    def read_notes(self, prefix: str) -> Iterator[tuple[str, Any]]:
        raise TypeError("Another run's notes are read one by one.")

    def write_note(self, key: str, value: object) -> None:
        raise TypeError("Another run's notes are only read.")


class RunRecord(Record):
    """What a run is, and how far its files have been committed."""

    spider = Note("")
    source = Note("")
    practice = Note(False)
    column_types = Note[dict[str, str]]({})
    has_files = Note(False)  # Whether it downloads into `files/`.
    started_at = Note("")
    folder = Note[str | None](None)  # Only if the ledger is elsewhere, so that a folder can move.
    previous = Note("")  # The previous finished run's folder, from this one's.
    is_compared = Note(False)  # It has reported its changes.
    # Of the crawl, or of the latest retry.
    identity = Note("")
    command = Note("")
    finished = Note(False)
    is_unreviewed = Note(False)  # It has finished, but for its last look over the rows.
    first_attempt = Note(0)
    rewrites = Note[str | None](None)  # The failed.jsonl that a retry was given.
    # As of the latest commit.
    attempt = Note(0)
    tallies = Note[dict[str, int]]({})
    marks = Note[dict[str, Any]]({})  # File name -> Mark.
    failed_mark = Note[Any](None)  # The Mark of failed.jsonl as a retry left it.
    feed_tails = Note[dict[str, Any]]({})  # Path -> Tail.
