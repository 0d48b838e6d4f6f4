"""How to know a page, or a row, that comes again."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, takewhile
from operator import eq
from typing import Any, NamedTuple
from zlib import crc32

MOST_PINNED = 10  # Rows at the top of every page.
SHORTEST_TELLING = 4  # Characters. Positions and weekdays are alike on pages that differ.

_SESSION = re.compile(
    r"[;?&](?:\w*sess\w*|sid|cfid|cftoken|_|ts|nonce|csrf\w*)=[^&#;?/'\"\s<>]*|/\(S\(\w+\)\)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[;?&]\w+=(?=[\w.%-]*\d)[\w.%-]{8,}")
_IS_LINK = re.compile(r"https?://")
_RANK = re.compile(r"#?(\d{1,9})\.?")
_IS_ID = re.compile(r"_?id|uuid|pk|key|sku|slug", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
_BEFORE_PARAMETER = re.compile("[?&;#]")

Columns = dict[str, list[str | None]]


def digest(content: object) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]


def columns_of(records: Sequence[Mapping[str, Any]]) -> Columns:
    """Return the values as texts, with only as much of each link as tells the rows apart."""
    columns = {}
    for name in dict.fromkeys(chain.from_iterable(records)):
        cells = [None if (value := row.get(name)) is None else str(value) for row in records]
        text = "".join(filter(None, cells))
        columns[name] = _without_tracking(cells) if "://" in text and _has_parts(text) else cells
    return columns


def _has_parts(text: str) -> bool:
    return "?" in text or "&" in text or ";" in text or "#" in text or "/(" in text


def _without_tracking(cells: list[str | None]) -> list[str | None]:
    """A link may name the visit, the page or the row's position, and differ when it comes again."""
    links = {n: _BEFORE_PARAMETER.split(c) for n, c in enumerate(cells) if c and _IS_LINK.match(c)}
    if len(links) > 1:
        are_paths_enough = len({parts[0] for parts in links.values()}) == len(links)
        shared = set.intersection(*map(set, links.values()))
        for number, (path, *rest) in links.items():
            own = () if are_paths_enough else (part for part in rest if part not in shared)
            cells[number] = "&".join([path, *own])
    return cells


def have_keys(columns: Columns) -> bool:
    """Say whether each row has a link or an id of its own. Equal rows are then the same row."""
    return any(
        (_IS_ID.fullmatch(name) or _IS_LINK.match(cells[0] or "")) and len(set(cells)) == len(cells)
        for name, cells in columns.items()
    )


def variety_of(columns: Columns, wholes: Sequence[str]) -> tuple[bool, bool]:
    """Say whether each row has a text of its own, and whether all have the same one."""
    is_one = None
    for cells in (wholes, *columns.values()):
        if cells and not _IS_LINK.match(cells[0] or ""):
            if (count := len(set(cells))) == len(cells):
                return True, False
            is_one = count == 1 and is_one is not False
    return False, bool(is_one)


def lines_of(columns: Sequence[list[str | None]], separator: str) -> list[str]:
    """Without its blanks, a row stays the same when `auto` adds a column."""
    filled = [cells for cells in columns if any(cells)] or columns
    rows: Any = zip(*filled, strict=True)
    if not all(map(all, filled)):
        rows = (filter(None, row) for row in rows)
    return list(map(separator.join, rows))


def loose_digest(rows: Sequence[str], wholes: Iterable[str]) -> str:
    """Know rows again in another order, with other session ids, or beside a changing remark.

    `rows` is what was extracted from each, and `wholes` all of its text.
    """
    plain = bare = rows
    if _has_parts("".join(rows)):
        plain = [_SESSION.sub("", row) for row in rows]
        bare = [_TOKEN.sub("", row) for row in plain]
    for keys in (bare, plain):
        # Fields alone may be alike on pages that differ, such as a column of prices.
        if len(set(keys)) == len(keys) > 1 and all(map(_LETTER.search, keys)):
            return digest(sorted(keys))
    return digest([plain, [_SESSION.sub("", whole) for whole in wholes]])


def _marks(texts: Iterable[str]) -> list[str]:
    return [hashlib.blake2b(t.encode("utf-8", "replace"), digest_size=6).hexdigest() for t in texts]


def _is_rank(name: str, cells: list[str | None]) -> bool:
    """A column that only counts the rows changes when the list shifts."""
    starts = set()
    for place, cell in enumerate(cells):
        if not (found := _RANK.fullmatch(cell or "")):
            return False
        starts.add(int(found[1]) - place)
    return len(starts) == 1 < len(cells) and not _IS_ID.fullmatch(name)


class Fingerprint(NamedTuple):
    """Short digests of a page's rows and columns."""

    records: Sequence[str] = ()  # Of each row's values, but for its rank.
    has_keys: bool = False  # Each row has a link or an id of its own.
    rows: Sequence[str] = ()  # Of each row's values and all its text, where that was read.
    columns: Sequence[str] = ()  # Of each column that tells the rows apart.
    verbatim: Sequence[str] = ()  # Of each row with its links whole, if those have parameters.

    @classmethod
    def of(cls, columns: Columns, wholes: Sequence[str], count: int) -> "Fingerprint":
        """Take the first so many rows. `wholes` has all the text of each, or of the top ones."""
        if not count:
            return cls()
        columns = {name: columns[name][:count] for name in sorted(columns)}
        unranked = [cells for name, cells in columns.items() if not _is_rank(name, cells)]
        records = lines_of(unranked, "\0")
        rows = records if len(unranked) == len(columns) else lines_of([*columns.values()], "\0")
        records = records if any(records) else rows
        if wholes:  # A sum, since columns may change places.
            sums = (sum(map(crc32, text.encode("utf-8", "replace").split())) for text in wholes)
            rows = [f"{row}\0{whole}" for row, whole in zip(rows, sums, strict=False)]
        distinct = ([*filter(None, c)] for c in columns.values() if len(set(c)) == len(c) > 1)
        telling = ["\0".join(c) for c in distinct if any(len(v) >= SHORTEST_TELLING for v in c)]
        telling = [str(columns)] if count == 1 else telling
        marks = _marks(records)
        row_marks = marks if rows is records else _marks(rows)
        return cls(marks, have_keys(columns), row_marks, _marks(telling))

    def with_verbatim(self, rows: Sequence[Iterable[Any]]) -> "Fingerprint":
        """A lone row has no other to show which parameters of its link tell it apart."""
        links = (cell for cell in rows[0] if isinstance(cell, str) and "://" in cell)
        if not any(map(_has_parts, links)):
            return self
        cells = ([cell for cell in row if cell not in (None, "")] for row in rows)
        return self._replace(verbatim=_marks(map(repr, cells)))

    def pushed_to(self, after: "Fingerprint", has_grown: bool) -> Sequence[str]:
        """Return its last records, if they are the first of another page but for pinned ones.

        One record may equal its neighbour by chance. So that takes a link or an id in each row, or
        a total that `has_grown`.
        """
        own, others = self.records, after.records
        pinned = len(list(takewhile(bool, map(eq, own, others))))
        if pinned == len(others) or others[pinned] not in own:
            return ()
        tail = own[own.index(others[pinned]) :]
        are_distinct = len(set(own)) == len(own) > 1 and len(set(others)) == len(others)
        is_sure = are_distinct and (has_grown or self.has_keys or len(tail) > 1)
        return tail if is_sure and others[pinned : pinned + len(tail)] == tail else ()

    def rows_also_on(self, other: "Fingerprint") -> set[str]:
        """Rows that are equal within one page, or that no column tells apart, may be so on two."""
        if not other.rows or set(self.rows).isdisjoint(other.rows):
            return set()
        rows, others = set(self.rows), set(other.rows)
        are_distinct = len(rows) == len(self.rows) and len(others) == len(other.rows)
        is_telling = self.columns and other.columns and len(rows) + len(others) > 2
        return rows & others if are_distinct and is_telling else set()

    def is_like(self, other: "Fingerprint") -> bool:
        """As a last page is that comes again with a new advert or time stamp."""
        columns = len(set(self.columns) & set(other.columns))
        has_most_rows = 2 * len(self.rows_also_on(other)) > len(self.rows)
        return has_most_rows or 2 * columns >= len(self.columns) > 0
