"""Tells a page that breaks off from one that is merely sloppy, with no other page to go by."""

import re

from selectolax.lexbor import LexborNode

from crawler.extraction.looks import ancestors, name_of, seems_cut_short
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

_IN_A_TAG = re.compile(r"<(?:/?[a-zA-Z][^<>]*|/?)$")
_AFTER_A_LIST = re.compile(r"</(?:table|[oud]l)>\s*$", re.IGNORECASE)


def breaks_off(page: Page, items: Selector | None) -> bool:
    """Say whether it ends within a tag or within its rows, and leaves its blocks open."""
    if not seems_cut_short(page.text) or _AFTER_A_LIST.search(end := page.text[-1000:]):
        return False
    if page.text.lstrip()[0] in "{[":  # JSON that carries markup.
        return False
    rows = page.parse(items).rows(items) if items else None
    last = rows[-1] if rows and isinstance(rows[-1], LexborNode) else None
    if _IN_A_TAG.search(end) or last is None:
        return bool(_IN_A_TAG.search(end))
    # The next row may have begun, too little of it for the selector to match.
    return all(map(_is_last, (last, *ancestors(last))))


def _is_last(node: LexborNode) -> bool:
    later = node.next
    while later is not None:
        if later.is_element_node and name_of(later) != name_of(node):
            return False
        later = later.next
    return True
