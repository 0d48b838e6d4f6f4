"""Knows a table's row of totals by arithmetic, and so in any language."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

# So many different numbers hardly add up to the next by chance. Fewer need an empty cell too.
ENOUGH_TERMS, LEAST_TERMS = 5, 3
_AMOUNT = re.compile(r"([^\d\s]{0,4}) ?(\d[\d.,'\s]{0,20})\D{0,5}")
_NO_DIGIT = re.compile(r"\D")
_BLANK: tuple[object, ...] = (None, "", [])


def ends_in_sums(records: Sequence[Mapping[str, Any]]) -> bool:
    *others, last = records
    if any("://" in str(cell) for cell in last.values()):  # It has a page of its own.
        return False
    terms = max((_terms_of(name, cell, others) for name, cell in last.items()), default=0)
    if terms < LEAST_TERMS:
        return False
    blanks = (name for name in others[0] if last.get(name) in _BLANK)
    return terms >= ENOUGH_TERMS or any(
        all(row.get(name) not in _BLANK for row in others) for name in blanks
    )


def _terms_of(name: str, cell: Any, others: Sequence[Mapping[str, Any]]) -> int:
    """Return how many different numbers of a column add up to this cell; 0 if they do not."""
    if not (whole := _amount(cell)):
        return 0
    terms, so_far = set(), 0.0
    for row in others:
        if amount := _amount(row.get(name)):
            terms.add(amount)
            so_far += amount
        if so_far > 2 * whole:  # Most tables are done with after a few rows.
            return 0
    return len(terms) if math.isclose(so_far, whole, rel_tol=1e-12) else 0


def _amount(cell: Any) -> float:
    """A column's texts have equally many decimals, so their marks do not matter."""
    if isinstance(cell, int | float):
        return cell
    if not (found := isinstance(cell, str) and _AMOUNT.fullmatch(cell)):
        return 0
    return int(_NO_DIGIT.sub("", found[2])) * (-1 if "-" in found[1] else 1)
