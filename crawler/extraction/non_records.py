"""Finds what matches as a row and holds no record: a spacer, a repeated header, totals, a copy."""

from collections.abc import Callable, Sequence
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.extraction import repeats
from crawler.extraction.sums import Record, places_of_sums

_EMPTY: tuple[object, ...] = (None, "", [])


def places_of_records(
    records: Sequence[Record], nodes: Sequence[Any], header: Callable[[], list[str]]
) -> Sequence[int]:
    """`records` has the values of each of the `nodes`, and `header` gives their table's."""
    half = len(records) // 2
    # A page may have its list once for wide screens and once for narrow ones.
    is_doubled = half > 1 and records[:half] == records[half:]
    is_doubled = is_doubled and repeats.have_keys(repeats.columns_of(records[:half]))
    places: Sequence[int] = range(half if is_doubled else len(records))
    if len(places) < 3 or getattr(nodes[-1], "tag", "") != "tr":
        return places
    names = header()
    telling_nothing = (*_EMPTY, *names)
    fillers = {
        place
        for place in places[1:]
        if all(cell in telling_nothing for cell in records[place].values())
        and _is_filler(nodes[place], names)
    }
    if 2 * len(fillers) < len(places):  # Or else the page is a skeleton, which must show.
        places = [place for place in places if place not in fillers]
    sums = places_of_sums([records[n] for n in places], [nodes[n] for n in places])
    return [place for n, place in enumerate(places) if n not in sums]


def _is_filler(row: Any, header: list[str]) -> bool:
    if not isinstance(row, LexborNode):
        return False
    texts = [" ".join(cell.text().split()) for cell in row.iter()]
    return texts == header or not (any(texts) or row.css_first("a, img, input"))
