"""Tells an article's paragraphs and sections from rows, which may be paragraphs or sections too."""

from collections.abc import Iterable
from statistics import fmean

from crawler.detection.elements import HEADINGS, INLINE, TEXT, Element
from crawler.detection.groups import Group

Record = list[Element]  # A row and its tail.
_LINE = 120  # Characters.


def share(found: Iterable[object]) -> float:
    return fmean(map(bool, found))


def is_prose(group: Group, records: list[Record], short_fields: int) -> bool:
    """`records` are a sample, and `short_fields` counts the short texts that vary among them."""
    first = group.rows[0]
    if group.grids or first.tag == "dt":
        return False
    if first.tag in INLINE and share(any(p.tag == TEXT for p in r) for r in records) > 0.5:
        parents = {row.parent for row in group.rows if row.parent}
        breaks = sum(_ends_line(part, parent) for parent in parents for part in parent.parts)
        return breaks + len(parents) < len(group.rows)  # Words in sentences, not lines.
    if share(map(_has_own_link, records)) >= 0.7:
        return False
    if first.tag == "p":
        return share(_is_entry(record[0]) for record in records) < 0.75
    is_section = first.tag in HEADINGS or _first_part(first).tag in HEADINGS
    is_marked_up = first.tag not in HEADINGS and any("." in kind for kind in first.shape)
    return is_section and short_fields < 2 and not is_marked_up


def _ends_line(part: Element, parent: Element) -> bool:
    is_verbatim = parent.tag == "pre" and part.tag == TEXT
    return part.tag == "br" or (is_verbatim and part.source_text.endswith("\n"))


def _has_own_link(record: Record) -> bool:
    """A link in the middle of a long sentence is not what a row leads to."""
    for link in (inner for part in record if part.links for inner in part.walk() if inner.link):
        block = next((outer for outer in link.ancestors() if outer.tag not in INLINE), link)
        if block.size - block.linked_size < _LINE or any(c.tag == "br" for c in block.children):
            return True
        before, _, after = block.text.partition(link.text or " ")
        if len(before) < 30 or (len(after) < 4 and len(record) < 3):
            return True
    return False


def _is_entry(paragraph: Element) -> bool:
    """A name in bold, and lines below it."""
    has_lines = any(child.tag == "br" for child in paragraph.children)
    return has_lines and _first_part(paragraph).tag != TEXT


def _first_part(element: Element) -> Element:
    return next((part for part in element.parts if part.size), element)
