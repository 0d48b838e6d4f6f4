"""Knows the rows that a newcomer has pushed over a page's edge, though their ranks have changed."""

import re
from collections.abc import Sequence
from typing import Any

from crawler.extraction.extractor import Row
from crawler.extraction.repeats import IS_ID, columns_of, have_keys

_RANK = re.compile(r"#?(\d{1,9})\.?")


def count_pushed_over(before: Sequence[Row], rows: Sequence[Row], *, has_grown: bool) -> int:
    """Return how many of a page's first rows were the last of the page before.

    Two records may be equal but for their numbers. So it takes a link or an id in each row, or a
    total that `has_grown`.
    """
    if not (before and rows):
        return 0
    last, first = before[-1].values, rows[0].values
    ranks = [name for name in first if _counts_on(name, [last, first])]
    if not (ranks or has_grown):
        return 0
    if (head := _without(ranks, rows[0])) not in (earlier := [_without(ranks, r) for r in before]):
        return 0
    tail, records = earlier[earlier.index(head) :], [_without(ranks, row) for row in rows]
    are_ranks = all(_counts_on(name, [row.values for row in (*before, *rows)]) for name in ranks)
    are_distinct = len(set(map(repr, earlier))) == len(earlier) > 1
    is_sure = are_ranks and are_distinct and (has_grown or have_keys(columns_of(earlier)))
    return len(tail) if is_sure and records[: len(tail)] == tail else 0


def _counts_on(name: str, records: Sequence[dict[str, Any]]) -> bool:
    starts = set()
    for place, record in enumerate(records):
        if not (found := _RANK.fullmatch(str(record.get(name)))):
            return False
        starts.add(int(found[1]) - place)
    return len(starts) == 1 and not IS_ID.fullmatch(name)


def _without(names: Sequence[str], row: Row) -> dict[str, Any]:
    return {name: value for name, value in row.values.items() if name not in names} | {"": row.link}
