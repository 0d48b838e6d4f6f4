"""Knows rows that only stand in for true ones: skeletons, masks, a notice in a row's markup."""

import re
from collections import Counter

from crawler.extraction.extractor import Listing
from crawler.extraction.looks import Look
from crawler.extraction.non_records import LEAST_ALIKE

LEAST_WITH_ONE_TEXT = 5  # A few offers may differ only in their links.
STAND_INS = "The page has only stand-ins for its rows: they are blank, or all the same."
_TEMPLATE = re.compile(r"\{\{.*\}\}")


def are_stand_ins(listing: Listing, usual: Look) -> bool:
    """`usual` is the look of a good page of the list, or an empty one."""
    records, marks = [row.values for row in listing.rows], listing.fingerprint.rows
    if not (records and marks):
        return False
    filled, cells = usual.filled, records[0].values()
    if len(records) == 1 and cells and all(_TEMPLATE.search(str(cell)) for cell in cells):
        return True
    if filled and set(filled).isdisjoint(listing.look.filled):
        needed = filled if len(filled) > 1 else list(records[0])
        if 2 * sum(all(row.get(n) in (None, "") for n in needed) for row in records) > len(records):
            return True
    if usual.has_own_texts and listing.look.has_one_text and len(records) >= LEAST_WITH_ONE_TEXT:
        return True
    if (alike := max(Counter(marks).values())) < LEAST_ALIKE:
        return False
    if alike == len(marks):  # A lone column may well be the same in many rows.
        return bool(filled or listing.masks) or len(cells) > 1 or not any(cells)
    return len(filled) > 1 and 2 * alike > len(marks)


def count_withheld(listing: Listing, usual: Look, most_rows: int) -> int:
    """Count the rows that a page has a place for and does not show. Adverts take no row's place."""
    are_in_place = usual.filled and len(listing.rows) <= most_rows
    look = listing.look
    states_errors = look.is_json and look.signs and not usual.signs
    # Blanks may pad the last page of markup.
    has_holes = look.has_blanks and not usual.has_blanks and (look.is_json or listing.links_on)
    is_unbounded = listing.total is None and listing.more is not False
    lost = most_rows - len(listing.rows) if (states_errors or has_holes) and is_unbounded else 0
    return max(listing.unshown, lost) + (listing.masks if are_in_place else 0)
