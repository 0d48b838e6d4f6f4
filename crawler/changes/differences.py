"""changes.jsonl: this run's rows against those known after the previous one.

A known row that this run could not confirm is not gone. It is written to a file of its own, and
stays known as it was.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from crawler.changes.ages import mean_the_same
from crawler.changes.key import RowKey
from crawler.changes.known import KnownRows, Sighting
from crawler.common.text import json_line
from crawler.ledger import folder
from crawler.ledger.folder import Row


@dataclass
class Changes:
    new: int = 0
    changed: int = 0
    gone: int = 0
    unconfirmed: int = 0
    without_key: int = 0


class _Comparer:
    """An `emptied` column is taken for a broken selector, and so changes no row."""

    def __init__(self, known: KnownRows, emptied: Collection[str], file: IO[bytes]) -> None:
        self._known, self._key, self._emptied, self._file = known, known.key, emptied, file
        self._has_key = set(emptied).isdisjoint(self._key.fields)
        self._everywhere: set[str] | None = None  # The columns that all of this run's rows have.
        self.counts = Changes()

    def see(self, rows: Iterable[Sighting]) -> None:
        """Unchanged rows go first, so that no other row of their key is matched with them."""
        known, key = self._known, self._key
        for new in rows:
            self._everywhere = new.row.keys() & (self._everywhere or new.row.keys())
            if (identity := key.of(new.row)) is None:
                self.counts.without_key += 1
                known.see_keyless(_without_key(key, new.row))
            elif not known.see_if_same(identity, new, is_held=bool(self._emptied)):
                known.put_off(identity, new)
        for identity, new in known.waiting():
            self._match(identity, new)

    def settle_unseen(
        self, may_be_unread: Callable[[Row], bool], may_slide: Callable[[Row], bool]
    ) -> None:
        """Each known row that this run did not have is either gone or unconfirmed."""
        known, key, counts = self._known, self._key, self.counts
        is_key_broken = counts.without_key > known.without_key or not self._has_key
        for old in known.unseen():
            last, held = old.sighting, None
            if any(not self._differences(last, other) for other in known.dealt_with(old)):
                pass  # The earlier run had met it twice.
            elif (
                is_key_broken
                or (counts.without_key and known.has_seen_keyless(_without_key(key, last.row)))
                or may_be_unread(last.row)
            ):
                held = last
            elif may_slide(last.row) and not last.is_missed:
                held = last._replace(is_missed=True)
            else:
                counts.gone += self._write("gone", last.row, {})
            counts.unconfirmed += bool(held)
            known.settle(old, held)

    def _match(self, identity: bytes, new: Sighting) -> None:
        """Pair a row with the known row of its key that it differs from least, if there is one."""
        offers = [(self._differences(o.sighting, new), o) for o in self._known.get(identity)]
        offers = [(was, old) for was, old in offers if not (was and old.is_seen)]
        was, old = min(offers, key=lambda offer: len(offer[0]), default=({}, None))
        if old:
            before = old.sighting.row
            new = new._replace(row=new.row | {n: before[n] for n in self._emptied if n in before})
            self.counts.changed += bool(was) and self._write("changed", new.row, was)
        elif self._has_key:
            self.counts.new += self._write("new", new.row, {})
        self._known.see(identity, new, old, is_held=bool(self._emptied))

    def _differences(self, old: Sighting, new: Sighting) -> Row:
        before, after = self._key.content(old.row), self._key.content(new.row)
        return {
            name: old.row.get(name)
            for name in before | after
            if before.get(name) != after.get(name)
            and self._is_in_both(name, old.row, new.row)
            and not _has_only_aged(name, old, new)
        }

    def _is_in_both(self, name: str, old: Row, new: Row) -> bool:
        """A column that was added or taken out is no change. One that a few JSON rows gain is."""
        if name in self._emptied:
            return False
        if self._key.has_fixed_columns:
            return name in old and name in new
        return name in self._known.columns or name not in (self._everywhere or ())

    def _write(self, change: str, item: Row, was: Row) -> int:
        self._file.write(json_line({"change": change, "item": item, "was": was}))
        return 1


def write_changes(
    place: Path,
    rows: Iterable[Sighting],
    known: KnownRows,
    emptied: Collection[str],
    may_be_unread: Callable[[Row], bool],
    may_slide: Callable[[Row], bool],
) -> Changes:
    """A missing row that `may_slide` is gone only if the next run misses it too."""
    with (
        folder.replacing(place / folder.CHANGES) as changes,
        folder.replacing(place / folder.UNCONFIRMED) as unconfirmed,
    ):
        comparer = _Comparer(known, emptied, changes)
        comparer.see(rows)
        comparer.settle_unseen(may_be_unread, may_slide)
        unconfirmed.writelines(known.held())
    return comparer.counts


def as_table_row(change: Row) -> Row:
    """Flatten a line of changes.jsonl. Its item's own columns make way where names clash."""
    added = {f"{name}_was": value for name, value in change["was"].items()}
    taken = {"change", *added}
    item = {f"row_{k}" if k in taken else k: value for k, value in change["item"].items()}
    return {"change": change["change"], **item, **added}


def _without_key(key: RowKey, row: Row) -> bytes:
    return key.digest(row | dict.fromkeys(key.fields))


def _has_only_aged(name: str, old: Sighting, new: Sighting) -> bool:
    def are_alike(before: Any, after: Any) -> bool:
        if isinstance(before, list) and isinstance(after, list):
            return len(before) == len(after) and all(map(are_alike, before, after))
        if before == after or not (isinstance(before, str) and isinstance(after, str)):
            return bool(before == after)
        return mean_the_same(before, old.read, after, new.read)

    return are_alike(*(each.shown.get(name, each.row.get(name)) for each in (old, new)))
