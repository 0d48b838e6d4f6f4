"""Knows the rows that a list has had on another page, so that each is written once."""

from collections.abc import Sequence
from itertools import islice, repeat
from typing import NamedTuple

from scrapy.utils.datatypes import LocalCache

from crawler.extraction.repeats import Fingerprint
from crawler.listing.ending import ListRecord
from crawler.sources.pages import Pages
from crawler.tasks import Task

MOST_REMEMBERED = 20_000  # Rows of all lists, so that memory stays flat.
MOST_RECALLED, MOST_AT_HAND = 500, 64  # Pages.


class Spot(NamedTuple):
    """Where a page stands: the names of its list, of itself, and of the pages that it may repeat.

    A list that shifts repeats rows of the pages beside it; a pinned row, of the one read first.
    """

    list: str
    own: str
    before: str
    after: str
    front: str

    @classmethod
    def among(cls, numbers: Pages, name: str, number: int, front: int | None) -> "Spot":
        beside = number, numbers.before(number), numbers.after(number), front
        return cls(name, *(f"#{each}" for each in beside))

    @classmethod
    def in_open_list(cls, numbers: Pages, task: Task) -> "Spot":
        if task.number is not None:
            return cls.among(numbers, task.name, task.number, numbers.first)
        return cls(task.name, task.page_name, f"+{task.index - 1}", f"+{task.index + 1}", "+0")


class Print(NamedTuple):
    """What is remembered of a page."""

    fingerprint: Fingerprint = Fingerprint()
    left_out: Sequence[int] = ()  # The places of its rows that another page had.


class Around(NamedTuple):
    """What is remembered of the pages at a spot."""

    spot: Spot
    own: Print
    before: Fingerprint
    after: Fingerprint
    front: Fingerprint


class MetRows:
    def __init__(self, record: ListRecord) -> None:
        self._record = record
        self._page_of_row: dict[tuple[str, str], str] = {}  # By its list and its mark.
        self._recalled: set[str] = set()
        self._at_hand = LocalCache[str, Print](MOST_AT_HAND)

    def around(self, spot: Spot) -> Around:
        own, *beside = (self._print(spot, page) for page in (spot.own, spot.before, spot.after))
        front = Print() if spot.front == spot.own else self._print(spot, spot.front)
        self._recall(spot, beside[0].fingerprint)
        return Around(spot, own, *(each.fingerprint for each in (*beside, front)))

    def places(self, around: Around, page: Fingerprint, *, has_grown: bool = False) -> set[int]:
        """Return where on a page the rows stand that were met before."""
        spot, own, before, after, front = around
        met = set[str]().union(*map(page.rows_also_on, (before, after, front)))
        # A list with an unsteady order repeats rows of any page, in the place of some that it owes.
        keys = zip(repeat(spot.list), page.rows if page.has_keys else ())
        known = filter(self._page_of_row.__contains__, keys)
        met.update(key[1] for key in known if self._page_of_row[key] != spot.own)
        places = {place for place, mark in enumerate(page.rows) if mark in met}
        pushed = set[str]()
        for other in (before, after):  # A range may be given backwards.
            pushed.update(other.pushed_to(page, has_grown), page.pushed_to(other, has_grown))
        places.update(place for place, record in enumerate(page.records) if record in pushed)
        for other in (before, after, front):
            if 1 in (len(page.verbatim), len(other.verbatim)):
                places.update(n for n, mark in enumerate(page.verbatim) if mark in other.verbatim)
        if not places:
            return places
        # Other pages may have left out the rows that this one gave when it was first read.
        given = {r for place, r in enumerate(own.fingerprint.records) if place not in own.left_out}
        return {place for place in places if page.records[place] not in given}

    def note(self, spot: Spot, page: Fingerprint, left_out: set[int]) -> None:
        key = f"{spot.list} {spot.own}"
        self._at_hand[key] = self._record.prints[key] = Print(page, sorted(left_out))
        self.remember(spot, page)

    def remember(self, spot: Spot, page: Fingerprint) -> None:
        for mark in page.rows if page.has_keys else ():
            self._page_of_row.setdefault((spot.list, mark), spot.own)
        if (surplus := len(self._page_of_row) - MOST_REMEMBERED) > MOST_REMEMBERED / 4:
            self._page_of_row = dict(islice(self._page_of_row.items(), surplus, None))

    def _recall(self, spot: Spot, before: Fingerprint) -> None:
        """Take up a list that an earlier attempt began. It may have shifted by many pages since."""
        is_new = before.has_keys and (spot.list, before.rows[-1]) not in self._page_of_row
        if not is_new or spot.list in self._recalled:
            return
        self._recalled.add(spot.list)
        for name, (page, _) in islice(self._record.prints.under(f"{spot.list} "), MOST_RECALLED):
            if " " not in name:  # Or it is of a list whose name only begins like this one's.
                self.remember(spot._replace(own=name), Fingerprint(*page))

    def _print(self, spot: Spot, page: str) -> Print:
        if (key := f"{spot.list} {page}") not in self._at_hand:
            stored = self._record.prints[key]
            self._at_hand[key] = Print(Fingerprint(*stored[0]), stored[1]) if stored else Print()
        return self._at_hand[key]


def count_strays(around: Around, page: Fingerprint, met: set[int]) -> int:
    """Count the repeated rows that stand neither at an edge, nor where they stood before."""
    own = [place for place in range(len(page.records)) if place not in met] if met else []
    inner = (place for place in met if own and own[0] < place < own[-1])
    others = around.before.records, around.after.records, around.front.records
    return sum(
        all(page.records[place] not in o[place : place + 1] for o in others) for place in inner
    )


def count_from_afar(around: Around, page: Fingerprint) -> int:
    """For a page of known rows only. A pin or a shift would have them on a page beside it too."""
    beside = {*around.before.records, *around.after.records} or set(around.front.records)
    return sum(record not in beside for record in page.records)
