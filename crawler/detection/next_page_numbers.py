"""Rows of page numbers, and which of them is this page."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.detection.next_page_links import Control, is_marked_current
from crawler.detection.next_page_words import numbers_in
from crawler.extraction.css import ancestry

_LEVELS = 4  # How far above its numbers a pager's own element may be.
_MOST_NODES, _MOST_LETTERS = 1500, 120


class Number(NamedTuple):
    first: int
    last: int  # Differs in "21-30".
    node: LexborNode  # The link, or what holds the plain text.
    control: Control | None


class NumberRow(NamedTuple):
    node: LexborNode
    numbers: list[Number]

    def steps(self) -> Iterator[tuple[Number, Control]]:
        """Yield each number with the link beside it that counts on from it."""
        for number, after in pairwise(self.numbers):
            if after.first == number.last + 1 and after.control:
                yield number, after.control

    def is_current(self, number: Number) -> bool:
        """Say whether the markup sets this number, and no other link, apart."""
        marked = [n for n in self.numbers if self._is_marked(n)]
        if marked and (len({n.first for n in marked}) == 1):
            return number.first == marked[0].first
        return not (number.control and number.control.href)

    def _is_marked(self, number: Number) -> bool:
        nodes = [number.node, *(number.control or Control(number.node)).wrappers]
        return any(map(is_marked_current, nodes))


def number_rows(controls: list[Control]) -> list[NumberRow]:
    links = {c.node.mem_id: c for c in controls if numbers_in(c.text)}
    read: dict[int, NumberRow | None] = {}
    rows = {}
    for control in links.values():
        for node in islice(ancestry(control.node.parent), _LEVELS):
            if node.mem_id not in read:
                read[node.mem_id] = _row_in(node, links)
            if (row := read[node.mem_id]) is None:
                break
            counts_up = any(a.last + 1 == b.first for a, b in pairwise(row.numbers))
            if counts_up:
                rows[node.mem_id] = row
                if any(map(row.is_current, row.numbers)):
                    break
    return list(rows.values())


def _row_in(holder: LexborNode, links: dict[int, Control]) -> NumberRow | None:
    """Return the numbers in an element, or None if it holds too much else to be a pager."""
    grid = holder.parent if holder.tag == "tr" else holder
    if grid and grid.tag == "tbody" and len(list(islice(grid.iter(), 3))) > 2:
        return None  # A table of figures.
    numbers: list[Number] = []
    letters = 0
    for count, node in enumerate(holder.traverse(include_text=True)):
        if count > _MOST_NODES or letters > _MOST_LETTERS:
            return None
        if control := links.get(node.mem_id):
            numbers.append(Number(*numbers_in(control.text) or (0, 0), node, control))
        elif (text := (node.text_content or "").strip()) and (parent := node.parent):
            around = list(islice(ancestry(parent), _LEVELS))
            if parent.tag in ("option", "script", "style") or any(
                n.mem_id in links for n in around
            ):
                continue
            if found := numbers_in(text):
                numbers.append(Number(*found, parent, None))
            else:
                letters += sum(map(str.isalpha, text))
    return NumberRow(holder, numbers)
