"""changes.jsonl: this run's rows against those known after the previous one.

A known row that this run could not confirm is not gone. It is written to a file of its own, and
stays known as it was.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterator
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

    def __init__(self, run: Path | None, key: RowKey) -> None:
        self.without_key = 0
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE rows (key UNIQUE, line, page, is_seen DEFAULT 0)")
        for name in (folder.UNCONFIRMED, folder.ITEMS) if run else ():
            assert run
            insert = "INSERT OR IGNORE INTO rows (key, line, page) VALUES (?, ?, ?)"
            self._db.executemany(insert, self._keyed(run / name, key))

    def __contains__(self, identity: bytes | None) -> bool:
        return bool(self._db.execute("SELECT 1 FROM rows WHERE key = ?", (identity,)).fetchone())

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

    def page_sizes(self) -> tuple[int, int]:
        """Return how many pages the rows came from, and the most that one had."""
        query = "SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM rows GROUP BY page)"
        pages, most = self._db.execute(query).fetchone()
        return pages, most or 0

    def close(self) -> None:
        self._db.close()

    def _keyed(self, path: Path, key: RowKey) -> Iterator[tuple[bytes, bytes, str]]:
        for row in read_rows(path):
            if (identity := key.of(row)) is None:
                self.without_key += 1
            else:
                yield identity, json_line(row), ascii(row.get("page_url", row.get("url")))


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
            if is_key_broken or may_be_unread(old := parse_row(line)):
                unconfirmed.write(line)
                counts.unconfirmed += 1
            else:
                counts.gone += _write(changes, "gone", old, {})
    return counts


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
