"""changes.jsonl: this run's rows against those known after the previous one.

A known row that this run could not confirm is not gone. It is written to a file of its own, and
stays known as it was.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from crawler.common.text import json_line
from crawler.ledger import folder
from crawler.ledger.rows import Row, RowKey, parse_row, read_rows


@dataclass
class Changes:
    new: int = 0
    changed: int = 0
    gone: int = 0
    unconfirmed: int = 0
    without_key: int = 0


class KnownRows:
    """The rows known after a run, on disk so that memory does not grow with them."""

    def __init__(self, rows: Iterable[Row], key: RowKey) -> None:
        self.without_key = 0
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE rows (key UNIQUE, line, is_seen DEFAULT 0)")
        self._db.execute("CREATE TABLE keyless (content UNIQUE)")
        insert = "INSERT OR IGNORE INTO rows (key, line) VALUES (?, ?)"
        self._db.executemany(insert, self._keyed(rows, key))

    def get(self, identity: bytes | None) -> bytes | None:
        found = self._db.execute("SELECT line FROM rows WHERE key = ?", (identity,)).fetchone()
        return found[0] if found else None

    def see(self, identity: bytes) -> bytes | None:
        """Return a row's line, and note that it is still there."""
        found = self._db.execute(
            "SELECT rowid, line FROM rows WHERE key = ?", (identity,)
        ).fetchone()
        if found:
            self._db.execute("UPDATE rows SET is_seen = 1 WHERE rowid = ?", found[:1])
        return found[1] if found else None

    def unseen(self) -> Iterator[bytes]:
        return (line for (line,) in self._db.execute("SELECT line FROM rows WHERE NOT is_seen"))

    def see_keyless(self, content: bytes) -> None:
        self._db.execute("INSERT OR IGNORE INTO keyless VALUES (?)", (content,))

    def has_seen_keyless(self, content: bytes) -> bool:
        query = "SELECT 1 FROM keyless WHERE content = ?"
        return bool(self._db.execute(query, (content,)).fetchone())

    def close(self) -> None:
        self._db.close()

    def _keyed(self, rows: Iterable[Row], key: RowKey) -> Iterator[tuple[bytes, bytes]]:
        for row in rows:
            if (identity := key.of(row)) is None:
                self.without_key += 1
            else:
                yield identity, json_line(row)


def write_changes(
    place: Path,
    key: RowKey,
    known: KnownRows,
    emptied: Collection[str],
    may_be_unread: Callable[[Row], bool],
) -> Changes:
    """An `emptied` column is taken for a broken selector, and so changes no row."""
    counts = Changes()
    with (
        folder.replacing(place / folder.CHANGES) as changes,
        folder.replacing(place / folder.UNCONFIRMED) as unconfirmed,
    ):
        for row in read_rows(place / folder.ITEMS):
            if (identity := key.of(row)) is None:
                counts.without_key += 1
                known.see_keyless(_without_key(key, row))
            elif (line := known.see(identity)) is not None:
                old = parse_row(line)
                if kept := {name: old[name] for name in emptied if name in old}:
                    unconfirmed.write(json_line(row := row | kept))
                if was := _differences(key, old, row):
                    counts.changed += _write(changes, "changed", row, was)
            elif set(emptied).isdisjoint(key.fields):
                counts.new += _write(changes, "new", row, {})
        is_key_broken = counts.without_key > known.without_key or set(emptied) & set(key.fields)
        for line in known.unseen():
            old = parse_row(line)
            has_lost_key = counts.without_key and known.has_seen_keyless(_without_key(key, old))
            if is_key_broken or has_lost_key or may_be_unread(old):
                unconfirmed.write(line)
                counts.unconfirmed += 1
            else:
                counts.gone += _write(changes, "gone", old, {})
    return counts


def _without_key(key: RowKey, row: Row) -> bytes:
    return key.digest(row | dict.fromkeys(key.fields))


def _differences(key: RowKey, old: Row, new: Row) -> Row:
    before, after = key.content(old), key.content(new)
    if before == after:
        return {}
    return {
        name: before.get(name) for name in before | after if before.get(name) != after.get(name)
    }


def _write(file: IO[bytes], change: str, item: Row, was: Row) -> int:
    file.write(json_line({"change": change, "item": item, "was": was}))
    return 1
