"""Knows a table's rows of totals by arithmetic and by its markup, and so in any language."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from selectolax.lexbor import LexborNode

LEAST_TERMS, LONGEST_GROUP = 3, 200
# So many different numbers hardly add up by chance to one with so many digits.
ENOUGH_TERMS, LARGE = 5, 1000
_AMOUNT = re.compile(r"([^\d\s]{0,4}) ?(\d[\d.,'\s]{0,20})\D{0,5}")
_NUMBER = re.compile(r"\d{1,9}")
_NO_DIGIT = re.compile(r"\D")
_BLANK: tuple[object, ...] = (None, "", [], "-", "–", "—")

Record = Mapping[str, Any]


def places_of_sums(records: Sequence[Record], rows: Sequence[Any]) -> set[int]:
    """Find the subtotals, and the total at the end."""
    found = _subtotals(records, rows)
    rest = [place for place in range(len(records)) if place not in found]
    if len(rest) > 2 and _ends_in_sums([records[n] for n in rest], [rows[n] for n in rest]):
        found.add(rest[-1])
    return found


def _subtotals(records: Sequence[Record], rows: Sequence[Any]) -> set[int]:
    """They have the same blanks, and each sums the rows since the one before."""
    by_blanks = defaultdict[frozenset[str], list[int]](list)
    for place, record in enumerate(records):
        if (blanks := _blanks(record)) and not _links(record):
            by_blanks[blanks].append(place)
    for places in by_blanks.values():
        for before, place in pairwise([-1, *places]):
            group = slice(before + 1, place + 1)
            is_inner = LEAST_TERMS < place - before < LONGEST_GROUP and place < len(rows) - 1
            if is_inner and _ends_in_subtotal(records[group], rows[group]):
                # Other groups may have begun on an earlier page, or be too short to tell.
                marked = _emphasis(rows[place]) - _emphasis(rows[place - 1])
                return {other for other in places if marked <= _emphasis(rows[other])}
    return set()


def _ends_in_subtotal(records: Sequence[Record], rows: Sequence[Any]) -> bool:
    """Any row might be one, so chance is ruled out by all three: a sum, a gap and its markup."""
    *others, last = records
    has_sum = any(_adds_up(terms, whole) for whole, terms in _parts(last, others))
    return has_sum and _has_gap(last, others) and _stands_out(rows)


def _ends_in_sums(records: Sequence[Record], rows: Sequence[Any]) -> bool:
    """A true row must never be lost, so it takes more than a sum that may be chance."""
    *others, last = records
    if _counts_the_others(last, others):
        return True
    if not (parts := _parts(last, others)):
        return False
    has_gap, stands_out = _has_gap(last, others), _stands_out(rows)
    sums = [(whole, len(set(terms))) for whole, terms in parts if _adds_up(terms, whole)]
    if not sums:  # A grand total is more than this page's part of it.
        return has_gap and stands_out and any(whole > sum(terms) for whole, terms in parts)
    is_no_chance = any(count >= ENOUGH_TERMS and abs(whole) >= LARGE for whole, count in sums)
    return has_gap or stands_out or is_no_chance or len(sums) > 1


def _counts_the_others(last: Record, others: Sequence[Record]) -> bool:
    """As "14 in total" does, under 14 rows that each lead to a page."""
    if _links(last) or len(others) < ENOUGH_TERMS or not all(map(_links, others)):
        return False
    texts = {name: last.get(name) for name, cell in others[0].items() if "://" not in str(cell)}
    if not _has_gap(texts, [{name: row.get(name) for name in texts} for row in others]):
        return False
    names = (name for name, cell in last.items() if _numbers_in(cell) == [len(others)])
    # Where other rows have numbers too, this one may be a size or the row's own number.
    return any(2 * sum(bool(_numbers_in(r.get(n))) for r in others) < len(others) for n in names)


def _numbers_in(cell: Any) -> list[int]:
    return [*map(int, _NUMBER.findall(cell))] if isinstance(cell, str) else []


def _parts(last: Record, others: Sequence[Record]) -> list[tuple[float, list[float]]]:
    """Return each number of a row, with those above it of which it may be the sum."""
    if _links(last):  # It has a page of its own.
        return []
    amounts = ((name, _amount(cell)) for name, cell in last.items())
    return [(whole, terms) for name, whole in amounts if (terms := _terms(name, whole, others))]


def _links(record: Record) -> bool:
    return any("://" in str(cell) for cell in record.values())


def _blanks(record: Record) -> frozenset[str]:
    return frozenset(name for name, cell in record.items() if cell in _BLANK)


def _has_gap(last: Record, others: Sequence[Record]) -> bool:
    gaps = (name for name in others[0] if last.get(name) in _BLANK)
    return any(all(row.get(name) not in _BLANK for row in others) for name in gaps)


def _stands_out(rows: Sequence[Any]) -> bool:
    return bool(_emphasis(rows[-1]).difference(*map(_emphasis, rows[:-1])))


def _terms(name: str, whole: float, others: Sequence[Record]) -> list[float]:
    """Return the numbers of a column, unless they come to far more than this one."""
    terms, so_far = [], 0.0
    for row in others if whole else ():
        if amount := _amount(row.get(name)):
            terms.append(amount)
            so_far += amount
        if so_far > 2 * whole:  # Most tables are done with after a few rows.
            return []
    return terms


def _adds_up(terms: list[float], whole: float) -> bool:
    return len(set(terms)) >= LEAST_TERMS and math.isclose(sum(terms), whole, rel_tol=1e-12)


def _emphasis(row: Any) -> set[str | None]:
    if not isinstance(row, LexborNode):
        return set()
    tags = {node.tag for node in row.css("th, b, strong, td[colspan]:not([colspan='1'])")}
    return tags | {name for name in row.attrs.sget("class").split() if name.isalpha()}


def _amount(cell: Any) -> float:
    """A column's texts have equally many decimals, so their marks do not matter."""
    if isinstance(cell, int | float):
        return cell
    if not (found := isinstance(cell, str) and _AMOUNT.fullmatch(cell)):
        return 0
    return int(_NO_DIGIT.sub("", found[2])) * (-1 if "-" in found[1] else 1)
