"""The rows known after a run, and when each was seen."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from crawler.changes.ages import Period
from crawler.changes.key import Comparison, RowKey
from crawler.common.text import json_line
from crawler.ledger import folder
from crawler.ledger.folder import Row, earlier_runs, has_failures, read_rows
from crawler.ledger.records import OtherLedger, RunRecord, Storage
from crawler.listing.watching import ShownDates

MOST_COMPARED = 20  # Of the rows that share a key.
_SEEN = ".polite-crawler"  # In a stored row: what else its Sighting holds.


class Sighting(NamedTuple):
    """A row as one run saw it."""

    row: Row
    read: Period  # When its run fetched pages.
    shown: dict[str, Any]  # The words of its relative dates.
    is_missed: bool = False  # The latest run did not find it, in a list that was moving.

    def packed(self) -> bytes:
        return marshal.dumps(tuple(self))


def _unpacked(data: bytes) -> Sighting:
    return Sighting(*marshal.loads(data))


class RunRows:
    """The rows in one run's folder."""

    def __init__(self, place: Path, storage: Storage | None = None) -> None:
        self._place = place
        self._shown = ShownDates(storage or OtherLedger(place / folder.LEDGER))

    def items(self) -> Iterator[Sighting]:
        columns = self._shown.columns_with_ages
        for row in read_rows(self._place / folder.ITEMS):
            yield Sighting(row, self._period, self._shown.of(row, columns) if columns else {})

    def unconfirmed(self) -> Iterator[Sighting]:
        for row in read_rows(self._place / folder.UNCONFIRMED):
            yield Sighting(row, *row.pop(_SEEN, (self._period, {})))

    @cached_property
    def _period(self) -> Period:
        first, last = float("inf"), 0.0
        for line in read_rows(self._place / folder.OK):
            with suppress(KeyError, TypeError, ValueError):
                at = datetime.fromisoformat(line["fetched_at"]).timestamp()
                first, last = min(first, at), max(last, at)
        return min(first, last), last


def compared_runs(previous: Path | None) -> Iterator[Path]:
    """Yield the earlier runs, newest first, but none that died before comparing its rows."""
    for run in earlier_runs(previous):
        if RunRecord.of_run(run).is_compared or not Comparison.of_run(run).row_key:
            yield run


def runs_with_known_rows(previous: Path | None) -> Iterator[Path]:
    for run in compared_runs(previous):
        yield run
        record = Comparison.of_run(run)
        if record.row_key or not (has_failures(run) or record.has_lost_paging):
            return  # Only a run without a key keeps no account of the rows that it missed.


def known_after(previous: Path | None) -> Iterator[Iterator[Sighting]]:
    """Yield the known rows in layers. The first layer that has a key has all its rows."""
    for run in runs_with_known_rows(previous):
        yield RunRows(run).unconfirmed()
        # A retry that was cut short has added rows that nobody has heard of.
        yield islice(RunRows(run).items(), Comparison.of_run(run).compared_rows)


def known_as_shown(previous: Path | None, count: int) -> list[Row]:
    """Return the first few different rows, with relative dates in their words."""
    seen = islice(chain.from_iterable(known_after(previous)), count)
    return list({json_line(each.row): each.row | each.shown for each in seen}.values())


class Gap(NamedTuple):
    """Known rows that are missing, between two that are not."""

    before: Row | None
    rows: list[Row]
    after: Row | None


class Known(NamedTuple):
    number: int
    sighting: Sighting
    is_seen: bool


class KnownRows:
    """On disk, so that memory does not grow with them. Several may have one key."""

    def __init__(self, layers: Iterable[Iterable[Sighting]], key: RowKey) -> None:
        self.key, self.without_key = key, 0
        self.columns: set[str] = set()
        self._db = sqlite3.connect("")
        self._db.executescript("""
            CREATE TABLE rows (
                key, content, line, layer, is_seen DEFAULT 0, is_held DEFAULT 0, is_gone DEFAULT 0
            );
            CREATE INDEX by_key ON rows (key, is_seen, content);
            CREATE TABLE keyless (content UNIQUE);
            CREATE TABLE waiting (key, line);
        """)
        insert = """INSERT INTO rows (key, content, line, layer) SELECT ?1, ?2, ?3, ?4
            WHERE ifnull((SELECT layer FROM rows WHERE key = ?1 LIMIT 1), ?4) = ?4"""
        for number, layer in enumerate(layers):
            self._db.executemany(insert, ((*row, number) for row in self._keyed(layer)))

    def get(self, identity: bytes | None) -> list[Known]:
        """Return rows with this key: the first few that are not yet seen, then some that are."""
        condition = f"key = ? AND is_seen = ? LIMIT {MOST_COMPARED}"
        return [*self._select(condition, identity, 0), *self._select(condition, identity, 1)]

    def see_if_same(self, identity: bytes, new: Sighting, *, is_held: bool) -> bool:
        """Return whether a row is just the same as this one, which then takes its place."""
        update = """UPDATE rows SET line = ?, is_held = ?, is_seen = 1 WHERE rowid =
            (SELECT rowid FROM rows WHERE key = ? AND is_seen = 0 AND content = ?)"""
        values = new.packed(), is_held, identity, self.key.digest(new.row)
        return bool(self._db.execute(update, values).rowcount)

    def unseen(self) -> Iterator[Known]:
        return self._select("NOT is_seen")

    def tick_off(self, rows: Iterable[Row]) -> None:
        """Note that their keys have been seen, whatever their values."""
        identities = ((self.key.of(row),) for row in rows)
        self._db.executemany(
            "UPDATE rows SET is_seen = 1 WHERE key = ? AND is_seen = 0", identities
        )

    def gaps(self) -> Iterator[Gap]:
        before: Any = None
        missing: list[Row] = []
        for line, is_seen in self._db.execute("SELECT line, is_seen FROM rows"):
            if not is_seen:
                missing.append(_unpacked(line).row)
                continue
            if missing:
                yield Gap(before and _unpacked(before).row, missing, _unpacked(line).row)
            before, missing = line, []
        if missing:
            yield Gap(before and _unpacked(before).row, missing, None)

    def see(self, identity: bytes, new: Sighting, old: Known | None, *, is_held: bool) -> None:
        """The row takes the place of the old one."""
        values = old and old.number, identity, new.packed(), is_held
        self._db.execute(
            "REPLACE INTO rows (rowid, key, line, is_held, is_seen) VALUES (?, ?, ?, ?, 1)", values
        )

    def dealt_with(self, old: Known) -> Iterator[Sighting]:
        """Yield the other rows of its key that have been seen or settled."""
        condition = f"key = ? AND is_seen = 1 LIMIT {MOST_COMPARED}"
        return (each.sighting for each in self._select(condition, self.key.of(old.sighting.row)))

    def settle(self, old: Known, held: Sighting | None) -> None:
        """Keep a row that was not seen as `held`, or else forget it."""
        self._db.execute(
            "UPDATE rows SET line = ?, is_held = ?, is_gone = ?, is_seen = 1 WHERE rowid = ?",
            ((held or old.sighting).packed(), bool(held), not held, old.number),
        )

    def held(self) -> Iterator[bytes]:
        """Yield a line for each row that is held for the next run, and for all of the same key."""
        query = """SELECT line FROM rows
            WHERE NOT is_gone AND key IN (SELECT key FROM rows WHERE is_held) ORDER BY rowid"""
        sightings = (_unpacked(line) for (line,) in self._db.execute(query))
        return (json_line(each.row | {_SEEN: each[1:]}) for each in sightings)

    def put_off(self, identity: bytes, new: Sighting) -> None:
        self._db.execute("INSERT INTO waiting VALUES (?, ?)", (identity, new.packed()))

    def waiting(self) -> Iterator[tuple[bytes, Sighting]]:
        for identity, line in self._db.execute("SELECT key, line FROM waiting"):
            yield identity, _unpacked(line)

    def see_keyless(self, content: bytes) -> None:
        self._db.execute("INSERT OR IGNORE INTO keyless VALUES (?)", (content,))

    def has_seen_keyless(self, content: bytes) -> bool:
        query = "SELECT 1 FROM keyless WHERE content = ?"
        return bool(self._db.execute(query, (content,)).fetchone())

    def close(self) -> None:
        self._db.close()

    def _select(self, condition: str, *values: object) -> Iterator[Known]:
        query = f"SELECT rowid, line, is_seen FROM rows WHERE {condition}"
        for number, line, is_seen in self._db.execute(query, values):
            yield Known(number, _unpacked(line), is_seen)

    def _keyed(self, layer: Iterable[Sighting]) -> Iterator[tuple[bytes, bytes, bytes]]:
        for sighting in layer:
            self.columns.update(sighting.row)
            if (identity := self.key.of(sighting.row)) is None:
                self.without_key += 1
            else:
                yield identity, self.key.digest(sighting.row), sighting.packed()
