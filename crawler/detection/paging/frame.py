"""What an HTML page has around its rows, and how far from them.

The rows are most of a page and say nothing of its paging, so they are left unread.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.detection.paging.controls import may_page
from crawler.detection.paging.words import plain
from crawler.extraction.css import ancestry, elements_among
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.selectors import Selector

_CONTROLS = frozenset(("a", "area", "button", "input", "link"))
_UNSEEN = frozenset(("script", "style", "noscript", "title", "option", "textarea", "text"))
_NO_PROSE = _UNSEEN | _CONTROLS | {"label"}
_INLINE = frozenset(("-text", "b", "bdi", "em", "font", "i", "mark", "small", "span", "strong"))
_OTHER_PARTS = frozenset(("aside", "dialog"))
_OF_A_PLAIN_LINK = frozenset(("href", "class", "id", "title", "target", "rel", "role"))
_DIGITS = re.compile(r"\d+")
_MOST_PIECES, _LONGEST_LINE = 15, 160
_FEW_ROWS = 7  # With fewer, the row in the middle may be a pager too.
_NEAR = 300  # Letters of prose. Menus and filters, which often lie between, do not count.
_MOST_MENUS = 1000

# A site's menus come again on each page. This has the letters of prose in each, by its markup.
_menus: dict[int, int] = {}


class Line(NamedTuple):
    text: str  # In small letters. Two spaces stand between the texts of two elements.
    node: LexborNode
    distance: int


class Frame:
    """Without rows, it is the whole page, and everything in it counts as near."""

    def __init__(self, document: HtmlDocument, items: Selector | None) -> None:
        self._root, self._tree = document.root, document.tree
        found = self._tree.select(items, [self._tree.root])[0] if items and items.xpath else []
        self.rows = elements_among(found)
        self._row_ids = {row.mem_id for row in self.rows}
        parents = {parent.mem_id: parent for row in self.rows if (parent := row.parent)}
        self._holders = {n.mem_id for parent in parents.values() for n in ancestry(parent)}
        self.controls: list[LexborNode] = []
        self._below: set[int] = set()  # The branches that follow the last row.
        self._figures: list[LexborNode] = []  # Texts with a digit.
        self._places: dict[int, int] = {}  # How many letters of prose precede a node.
        self._letters = self._list_start = self._list_end = 0
        self._read()

    def distance(self, node: LexborNode) -> int:
        """Return the letters of prose between the list and a node: below 0 if it is above."""
        places = (self._places.get(outer.mem_id) for outer in self.branch_of(node))
        place = next((place for place in places if place is not None), self._list_end)
        if place < self._list_start:
            return place - self._list_start
        return max(place - self._list_end, 0) if self.rows else 0

    def is_near(self, node: LexborNode) -> bool:
        """Say whether a node is shown, in the list's own part of the page and close to it."""
        if abs(self.distance(node)) > _NEAR or not self.is_shown(node):
            return False
        return not any(outer.tag in _OTHER_PARTS for outer in self.branch_of(node))

    def is_shown(self, node: LexborNode) -> bool:
        hidden = self._tree.styles.hidden
        return not hidden or hidden.isdisjoint(outer.mem_id for outer in ancestry(node))

    def is_below(self, node: LexborNode) -> bool:
        return any(outer.mem_id in self._below for outer in self.branch_of(node))

    def is_at_end(self, node: LexborNode) -> bool:
        """Say whether a node lies in the last row or below it, or is what holds the list."""
        around = [outer.mem_id for outer in self.branch_of(node)]
        return not (self.rows and around) or self.rows[-1].mem_id in around or self.is_below(node)

    def is_in_row(self, node: LexborNode) -> bool:
        return any(outer.mem_id in self._row_ids for outer in self.branch_of(node))

    def branch_of(self, node: LexborNode) -> Iterator[LexborNode]:
        """Yield a node and the elements around it that hold no rows."""
        return takewhile(lambda outer: outer.mem_id not in self._holders, ancestry(node))

    @cached_property
    def lines(self) -> list[Line]:
        """The short runs of text with a number in them that stand near the list."""
        lines = []
        read: set[int] = set()
        for node in self._figures:
            if node.mem_id in read or abs(distance := self.distance(node)) > _NEAR:
                continue
            pieces = self._pieces_around(node)
            read.update(piece.mem_id for piece in pieces)
            text = "  ".join(filter(None, (plain(piece.text_content or "") for piece in pieces)))
            if len(text) <= _LONGEST_LINE and not text.isdecimal():
                lines.append(Line(text, node, distance))
        return lines

    def _read(self) -> None:
        unread, met = [self._root], 0
        while unread:
            node = unread.pop()
            if node.mem_id in self._row_ids:
                if not met:
                    self._list_start = self._letters
                    self.controls += self._controls_of_odd(node)
                met, last = met + 1, node
                self._list_end, end = self._letters, len(self.controls)
                self._below.clear()
            elif node.mem_id in self._holders:
                unread += reversed(list(node.iter(include_text=True, skip_empty=True)))
            else:
                self._places[node.mem_id] = self._letters
                self._below.update([node.mem_id] if met else [])
                self._read_branch(node)
        if met:
            self.controls[end:end] = self._controls_of_odd(last) if met > 1 else []

    def _controls_of_odd(self, row: LexborNode) -> list[LexborNode]:
        """A grid's pager may be its first or its last row, which is then unlike the others."""
        nodes, usual = list(row.traverse()), self.rows[len(self.rows) // 2].traverse()
        if len(self.rows) >= _FEW_ROWS and [n.tag for n in nodes] == [n.tag for n in usual]:
            return []
        return [node for node in nodes if node.tag in _CONTROLS]

    def _read_branch(self, branch: LexborNode) -> None:
        if branch.is_text_node:
            self._read_node(branch)
            return
        around = (outer.attributes for outer in islice(ancestry(branch.parent), 2))
        if (markup := hash((branch.html, *map(str, around)))) in _menus:
            self._letters += _menus[markup]
            return
        letters, found = self._letters, len(self.controls) + len(self._figures)
        for node in branch.traverse(include_text=True, skip_empty=True):
            self._read_node(node)
        if len(self.controls) + len(self._figures) == found:
            if len(_menus) == _MOST_MENUS:
                _menus.clear()
            _menus[markup] = self._letters - letters

    def _read_node(self, node: LexborNode) -> None:
        if (text := node.text_content) is None:
            if node.tag in _CONTROLS and not _is_plain_link(node):
                self.controls.append(node)
                self._places[node.mem_id] = self._letters
        elif (text := text.strip()) and (parent := node.parent):
            if (tag := parent.tag) not in _NO_PROSE:
                self._letters += len(text)
            # A link's one number is no count, and a range or a fraction has two.
            is_link = tag == "a" and node.prev is None and node.next is None
            if tag not in _UNSEEN and len(_DIGITS.findall(text)) > is_link:
                self._figures.append(node)
                self._places[node.mem_id] = self._letters

    def _pieces_around(self, node: LexborNode) -> list[LexborNode]:
        """Return the texts that run on from one without a block or a control between."""
        while (parent := node.parent) and self._is_inline(parent):
            node = parent
        for _ in range(_MOST_PIECES):
            if not (before := node.prev) or not self._is_inline(before):
                break
            node = before
        run = takewhile(self._is_inline, islice(_from(node), 2 * _MOST_PIECES))
        inner = ((n,) if n.is_text_node else n.traverse(include_text=True) for n in run)
        return [piece for pieces in inner for piece in pieces if piece.is_text_node]

    def _is_inline(self, node: LexborNode) -> bool:
        if node.is_text_node or node.is_comment_node:
            return True
        if node.tag not in _INLINE or node.mem_id in self._holders or node.mem_id in self._row_ids:
            return False
        return all(inner.tag in _INLINE for inner in node.traverse() if inner.is_element_node)


def _is_plain_link(node: LexborNode) -> bool:
    return node.tag == "a" and _OF_A_PLAIN_LINK.issuperset(node.attributes) and not may_page(node)


def _from(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
        yield node
        node = node.next
