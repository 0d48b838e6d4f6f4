"""Before a row is called gone, it is looked for again.

A list moves while it is read: a row deleted from one page makes another slide past us from the
next. So the pages where a missing row could be are read a second time.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import msgspec

from crawler.changes.key import Comparison, RowKey, listed_values
from crawler.changes.known import KnownRows
from crawler.changes.links import page_of
from crawler.common.urls import without_password
from crawler.extraction import extractor
from crawler.ledger.folder import Row
from crawler.ledger.records import Note, Record, Storage, Topic
from crawler.tasks import Task

_Place = tuple[str, int]  # A list's name, and a page's position in it.


class SecondLook(Record):
    """Which rows each page had, and which rows are being looked for again."""

    pages = Topic[Any]("watched")  # A page's place -> its task, and the keys of its rows.
    sought = Topic[bool]("sought")  # A missing row's identity -> whether it may have slid.
    sought_without = Note[dict[str, Any]]({})  # The idle parts of links, in those identities.
    is_moving = Note(False)  # A page did not show the same rows the second time.

    def may_have_slid(self, row: Row) -> bool:
        key = Comparison(self.storage).key._replace(idle=self.sought_without)
        return self.is_moving and bool(self.sought[(key.of(row) or b"").hex()])


class MissingRows:
    """`is_in_order`: rows are written as their page has them, and wait for no other request."""

    def __init__(self, storage: Storage, key: RowKey, *, is_in_order: bool) -> None:
        self._record, self._key, self._is_in_order = SecondLook(storage), key, is_in_order

    def note_page(self, task: Task, rows: Sequence[extractor.Row]) -> None:
        if rows and task.may_be_repeated and not task.is_second_look:
            keys = [self._key_of(task, row) for row in rows]
            self._record.pages[_name(_place_of(task))] = msgspec.to_builtins(task), keys

    def sought_on(self, task: Task, rows: Sequence[extractor.Row]) -> list[extractor.Row]:
        """Take the second look at a page. Return the missing rows that it has."""
        record, key = self._record, self._key._replace(idle=self._record.sought_without)
        _, before = record.pages[_name(_place_of(task))] or (None, [])
        identities = [key.of(self._key_of(task, row)) for row in rows]
        # With a key that is on the rows' own pages, this one shows nothing.
        record.is_moving |= identities != list(map(key.of, before)) or not any(identities)
        pairs = zip(rows, identities, strict=True)
        return [row for row, name in pairs if name and record.sought[name.hex()] is not None]

    def has_long_list(self) -> bool:
        lists = groupby(name.rpartition(" ")[0] for name, _ in self._record.pages)
        return any(len(list(pages)) > 1 for _, pages in lists)

    def tasks(self, known: KnownRows, may_be_unread: Callable[[Row], bool]) -> Iterator[Task]:
        """Yield the pages to read again. `known` has been told which rows this run has."""
        record, key = self._record, known.key
        gaps = [gap for gap in known.gaps() if not all(map(may_be_unread, gap.rows))]
        beside = {key.of(row) for gap in gaps for row in (gap.before, gap.after) if row}
        lists: dict[str, list[int]] = defaultdict(list)
        places: dict[bytes | str | None, _Place] = {}  # Of those rows, and of each page's URL.
        for _, (stored, keys) in record.pages if gaps else ():
            place = _place_of(task := msgspec.convert(stored, Task))
            lists[place[0]].append(place[1])
            places[without_password(task.call.url)] = place
            places |= dict.fromkeys(beside.intersection(map(key.of, keys)), place)
        record.sought_without, record.is_moving, wanted = dict(key.idle), False, set[_Place]()
        for gap in gaps:
            pages = {page_of(row) for row in gap.rows}
            sides = [row for row in (gap.before, gap.after) if row and page_of(row) in pages]
            near = [places[own] for row in sides if (own := key.of(row)) in places]
            # One answer that has the rows on both sides shows that nothing lay between them.
            is_closed = self._is_in_order and len(near) == 2 and near[0] == near[1]
            if not (near and self._is_in_order and len(pages) == 1):
                near += [places[page] for page in pages if page in places]
            near = [place for place in near if len(lists[place[0]]) > 1]
            for name, position in near:
                wanted.add((name, lists[name][0]))  # A row that is edited may jump to the top.
                wanted.update((name, n) for n in _around(position, lists[name]) if not is_closed)
            for row in gap.rows:
                record.sought[(key.of(row) or b"").hex()] = bool(near) and not is_closed
        for place in sorted(wanted):
            task = msgspec.convert((record.pages[_name(place)] or [])[0], Task)
            yield task.but(seeks_rows=True, is_forced=True, is_later=False, is_ahead=False, tries=0)

    def _key_of(self, task: Task, row: extractor.Row) -> Row:
        item = listed_values(task, row)
        return {name: item.get(name) for name in self._key.fields}


def _place_of(task: Task) -> _Place:
    if task.listed is not None:  # Each page of a closed range has a name of its own.
        return str(task.columns), task.listed
    return task.name, task.index if task.number is None else task.number


def _name(place: _Place) -> str:
    return f"{place[0]} {place[1]:020}"


def _around(position: int, positions: list[int]) -> Iterable[int]:
    at = positions.index(position)
    return positions[max(at - 1, 0) : at + 2]
