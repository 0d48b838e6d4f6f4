"""Finds what matches as a row and holds no record: a spacer, a header, totals, a copy, a mask."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.extraction import repeats
from crawler.extraction.sums import Record, places_of_sums

LEAST_ALIKE = 3
_EMPTY: tuple[object, ...] = (None, "", [])


def places_of_blanks(
    records: Sequence[Record], nodes: Sequence[Any], whole: Callable[[Any], Record]
) -> set[int]:
    """Find the rows that show nothing. If most do, the page is a skeleton, which must show."""
    blanks = {
        place
        for place, values in enumerate(records)
        if not any(values.values()) and _is_blank(nodes[place], whole(nodes[place]))
    }
    if not blanks or 2 * len(blanks) > len(records):
        return set()
    # In a bare series, such as a row's cells, a blank holds a value's place.
    are_cells = isinstance(nodes[0], LexborNode) and nodes[0].tag in ("td", "th")
    return set() if are_cells or any(isinstance(n, str | int | float) for n in nodes) else blanks


def places_of_records(
    records: Sequence[Record], nodes: Sequence[Any], header: Callable[[], list[str]]
) -> Sequence[int]:
    """`records` has the values of each of the `nodes`, and `header` gives their table's."""
    half = len(records) // 2
    # A page may have its list once for wide screens and once for narrow ones.
    is_doubled = half > 1 and records[:half] == records[half:]
    if is_doubled:  # A row's link tells it from others, also where no field takes that.
        has_keys = repeats.have_keys(repeats.columns_of(records[:half]))
        links = [*map(_link_in, nodes)]
        is_doubled = has_keys or (links[:half] == links[half:] and len(set(links)) == half)
    places: Sequence[int] = range(half if is_doubled else len(records))
    if len(places) < 3 or getattr(nodes[-1], "tag", "") != "tr":
        return places
    names = header()
    telling_nothing = (*_EMPTY, *names)
    places = [
        place
        for place in places
        if not place
        or any(cell not in telling_nothing for cell in records[place].values())
        or names != [" ".join(cell.text().split()) for cell in nodes[place].iter()]
    ]
    sums = places_of_sums([records[n] for n in places], [nodes[n] for n in places])
    return [place for n, place in enumerate(places) if n not in sums]


def count_masks(marks: Sequence[str], columns: repeats.Columns, nodes: Sequence[Any]) -> int:
    """Count rows that are all the same, unless the others show that rows have no identity."""
    if len(marks) < LEAST_ALIKE or (commonest := Counter(marks).most_common(1)[0])[1] < LEAST_ALIKE:
        return 0
    (mask, count), links = commonest, [*map(_link_in, nodes)]
    if not (others := [place for place, mark in enumerate(marks) if mark != mask]):
        return count if links[0] else 0
    own = {name: [cells[n] for n in others] for name, cells in (columns | {"key": links}).items()}
    return count if len(others) > 1 and repeats.have_keys(own) else 0


def _link_in(row: Any) -> str | None:
    link = row.css_first("a[href]") if isinstance(row, LexborNode) else None
    return link.attrs.get("href") if link else None


def _is_blank(row: Any, whole: Record) -> bool:
    if isinstance(row, dict):
        return not row
    has_more = isinstance(row, LexborNode) and row.css_first("a[href], img, input")
    return not has_more and all(cell in _EMPTY for cell in whole.values())
