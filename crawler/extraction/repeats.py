"""How to know a page, or a row, that comes again."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

SHORTEST_TELLING = 4  # Characters. Positions and weekdays are alike on pages that differ.

_SESSION = re.compile(
    r"[;?&](?:\w*sess\w*|sid|cfid|cftoken|_|ts|nonce|csrf\w*)=[^&#;?/'\"\s<>]*|/\(S\(\w+\)\)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[;?&]\w+=(?=[\w.%-]*\d)[\w.%-]{8,}")
_IS_LINK = re.compile(r"https?://")
IS_ID = re.compile(r"_?id|uuid|pk|key|sku|slug", re.IGNORECASE)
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
        (IS_ID.fullmatch(name) or _IS_LINK.match(cells[0] or "")) and len(set(cells)) == len(cells)
        for name, cells in columns.items()
    )


def lines_of(columns: Sequence[list[str | None]], separator: str) -> list[str]:
    """Without the nulls, a row stays the same when `auto` adds a column."""
    filled = [cells for cells in columns if cells.count(None) < len(cells)] or columns
    rows: Any = zip(*filled, strict=True)
    if any(None in cells for cells in filled):
        rows = ([cell for cell in row if cell is not None] for row in rows)
    return list(map(separator.join, rows))


def loose_digest(rows: Sequence[str], wholes: Sequence[str]) -> str:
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


def _marks(texts: Sequence[str]) -> list[str]:
    return [hashlib.blake2b(t.encode("utf-8", "replace"), digest_size=6).hexdigest() for t in texts]


class Fingerprint(NamedTuple):
    """Short digests of each row of a page, and of each column that tells its rows apart."""

    rows: Sequence[str] = ()
    columns: Sequence[str] = ()

    @classmethod
    def of(cls, columns: Columns, wholes: Sequence[str], count: int) -> "Fingerprint":
        """Take the first so many rows. `wholes` has all the text of each, if they are selected."""
        columns = {name: columns[name][:count] for name in sorted(columns)}
        rows = lines_of(list(columns.values()), "\0")
        if wholes:  # Sorted, since columns may change places.
            pairs = zip(rows, wholes, strict=False)
            rows = [row + "".join(sorted(whole.split())) for row, whole in pairs]
        distinct = (list(map(str, c)) for c in columns.values() if len(set(c)) == len(c) > 1)
        telling = ["\0".join(c) for c in distinct if max(map(len, c)) >= SHORTEST_TELLING]
        return cls(_marks(rows), _marks([str(columns)] if count == 1 else telling))

    def rows_also_on(self, other: "Fingerprint") -> set[str]:
        """Rows that are equal within one page, or that no column tells apart, may be so on two."""
        rows, others = set(self.rows), set(other.rows)
        are_distinct = len(rows) == len(self.rows) and len(others) == len(other.rows)
        is_telling = self.columns and other.columns and len(rows) + len(others) > 2
        return rows & others if are_distinct and is_telling else set()

    def is_like(self, other: "Fingerprint") -> bool:
        """As a last page is that comes again with a new advert or time stamp."""
        columns = len(set(self.columns) & set(other.columns))
        has_most_rows = 2 * len(self.rows_also_on(other)) > len(self.rows)
        return has_most_rows or 2 * columns >= len(self.columns) > 0
