"""What the browser shows at one moment, and which of its rows it did not show before."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from selectolax.lexbor import LexborNode

from crawler.browser.in_page import MARK
from crawler.extraction.css import ancestry, elements_among
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from crawler.items import PageError

Row = tuple[str, ...]  # Its texts, and its links.
_MARKS = re.compile(rf' {MARK}="\d+"')


class View:
    """A copy of the page, whose elements are numbered as the tab knows them."""

    def __init__(self, url: str, html: str, items: Selector | None) -> None:
        self.url, self.html, self.items = url, html, items
        self.document = Page(url, html, False).parse()
        found = self.document.rows(items) or [] if items and not items.into_json else []
        self._nodes = elements_among(found)
        read = [(node, row) for node in self._nodes if (row := _row_of(node))]
        self._filled = [node for node, _ in read]  # The others only hold a place.
        self.rows = [row for _, row in read]

    @cached_property
    def page(self) -> Page:
        """As it is read and kept."""
        return Page(self.url, _MARKS.sub("", self.html), False)

    @property
    def row_numbers(self) -> list[int]:
        return [number_of(node) for node in self._filled]

    def with_only(self, places: Sequence[int]) -> "View":
        """Return the page without its other rows."""
        if len(places) == len(self._nodes):
            return self
        kept = {number_of(self._filled[place]) for place in places}
        nodes = Page(self.url, self.html, False).parse().rows(self.items) if self.items else None
        copies = elements_among(nodes)
        root = [node for node in ancestry(copies[0]) if node.tag == "html"][-1]
        for node in reversed(copies):
            if number_of(node) not in kept:
                node.decompose()
        view = View(self.url, f"<!DOCTYPE html>{root.html}", self.items)
        if len(view.rows) != len(places):
            raise PageError("items selects rows by their position, which changes with each step.")
        return view


def number_of(node: LexborNode) -> int:
    return int(node.attrs.get(MARK) or -1)


def new_places(before: Sequence[Row], rows: Sequence[Row], *, may_turn: bool = False) -> list[int]:
    """Return where the rows stand that were not there before. Equal rows each count.

    With `may_turn`, another page may have taken the place of the whole list.
    """
    unmet, places = Counter(before), []
    for place, row in enumerate(rows):
        if unmet[row]:
            unmet[row] -= 1
        else:
            places.append(place)
    if not (places and unmet.total()):
        return places
    # A row whose price or "2 minutes ago" has changed is known by what only it has.
    counts = Counter(piece for row in before for piece in set(row))
    telling = [[piece for piece in row if counts[piece] == 1] for row in before]
    pairs = enumerate(zip(before, rows, strict=False))
    stayed = {at for at, (old, row) in pairs if old == row or _share(telling[at], row) >= 0.5}
    # The last may have been a notice that more is loading.
    if len(stayed) >= max(len(before) - 1, 1) and len(rows) >= len(before) + may_turn:
        return [place for place in places if place not in stayed]
    gone = {_name_in(telling[at]): telling[at] for at, row in enumerate(before) if unmet[row]}

    def has_moved(row: Row) -> bool:
        return any(_share(gone[piece], row) > 0.5 for piece in row if piece in gone)

    return [place for place in places if not has_moved(rows[place])]


def _share(pieces: list[str], row: Row) -> float:
    return sum(piece in row for piece in pieces) / len(pieces) if pieces else 0


def _name_in(pieces: list[str]) -> str:
    """Return the piece that best names a row: a title or a link, not a price or a category."""
    return max(pieces, key=lambda piece: (sum(map(str.isalpha, piece)), len(piece)), default="")


def _row_of(node: LexborNode) -> Row:
    texts = filter(None, node.text(separator="\0", strip=True).split("\0"))
    links = (link.attrs.get("href") or "" for link in node.css("a[href]"))
    row = (*texts, *links)
    return row or tuple(picture.attrs.get("src") or "" for picture in node.css("img[src]"))
