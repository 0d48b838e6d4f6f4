"""Knows rows that only stand in for true ones: skeletons, masks, a notice in a row's markup."""

import re
from collections import Counter
from collections.abc import Sequence

from crawler.extraction.extractor import Listing

LEAST_ALIKE = 3
STAND_INS = "The page has only stand-ins for its rows: they are blank, or all the same."
_TEMPLATE = re.compile(r"\{\{.*\}\}")


def are_stand_ins(listing: Listing, filled: Sequence[str]) -> bool:
    """`filled` names the columns that every row had on a good page of the list."""
    records, marks = [row.values for row in listing.rows], listing.fingerprint.rows
    if not (records and marks):
        return False
    is_wide = len(records[0]) > 1  # A lone column may well be empty, or the same in many rows.
    if len(records) == 1 and is_wide and all(_TEMPLATE.search(str(v)) for v in records[0].values()):
        return True
    if filled and set(filled).isdisjoint(listing.look.filled):
        needed = filled if len(filled) > 1 else list(records[0])
        if 2 * sum(all(row.get(n) in (None, "") for n in needed) for row in records) > len(records):
            return True
    if (alike := max(Counter(marks).values())) < LEAST_ALIKE:
        return False
    if alike == len(marks):
        return bool(filled) or is_wide or not any(records[0].values())
    return len(filled) > 1 and 2 * alike > len(marks)
