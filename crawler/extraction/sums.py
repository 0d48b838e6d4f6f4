"""Knows a table's row of totals by arithmetic and by its markup, and so in any language."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from selectolax.lexbor import LexborNode

LEAST_TERMS = 3
# So many different numbers hardly add up by chance to one with so many digits.
ENOUGH_TERMS, LARGE = 5, 1000
_AMOUNT = re.compile(r"([^\d\s]{0,4}) ?(\d[\d.,'\s]{0,20})\D{0,5}")
_NO_DIGIT = re.compile(r"\D")
_BLANK: tuple[object, ...] = (None, "", [], "-", "–", "—")

Record = Mapping[str, Any]


def ends_in_sums(records: Sequence[Record], rows: Sequence[Any]) -> bool:
    """A true row must never be lost, so it takes more than a sum that may be chance."""
    *others, last = records
    if any("://" in str(cell) for cell in last.values()):  # It has a page of its own.
        return False
    amounts = ((name, _amount(cell)) for name, cell in last.items())
    parts = [(whole, terms) for name, whole in amounts if (terms := _terms(name, whole, others))]
    if not parts:
        return False
    gaps = (name for name in others[0] if last.get(name) in _BLANK)
    has_gap = any(all(row.get(name) not in _BLANK for row in others) for name in gaps)
    stands_out = bool(_emphasis(rows[-1]).difference(*map(_emphasis, rows[:-1])))
    sums = [(whole, len(set(terms))) for whole, terms in parts if _adds_up(terms, whole)]
    if not sums:  # A grand total is more than this page's part of it.
        return has_gap and stands_out and any(whole > sum(terms) for whole, terms in parts)
    is_no_chance = any(count >= ENOUGH_TERMS and abs(whole) >= LARGE for whole, count in sums)
    return has_gap or stands_out or is_no_chance or len(sums) > 1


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
