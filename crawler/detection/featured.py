"""Which elements are a list's rows, beyond those that repeat side by side, and which are not."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from operator import attrgetter
from statistics import median

from selectolax.lexbor import LexborNode

from crawler.detection.controls import is_unseen
from crawler.detection.elements import HEADINGS, INLINE, Element, likeness, link_form, spread
from crawler.detection.groups import WAY_UP, Group, usual_shape
from crawler.detection.table import Table
from crawler.extraction.css import ancestry, elements_among
from crawler.extraction.fields import Field
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.looks import SUGGESTING_NAME, says_nothing_found
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*")
_ALIKE = 0.6  # How much of its shape a record shares with the rows.
_MOST_LARGER, _A_BADGE = 4, 50  # A record has at most so many times a row's text, and a badge.
_LONGEST_HEADING = 100
_SUGGESTS = re.compile(
    r"\byou (?:may|might|could)(?: also)? (?:like|enjoy|be interested)|recommended for you"
    r"|(?:people|customers) also|^(?:related|similar|suggested) (?:products|items|posts)\W*$"
    r"|auch (?:gefallen|interessieren)|vous (?:aimerez|pourriez) aussi|te pueden? interesar"
    r"|potrebbe(?:ro)? (?:anche )?(?:piacerti|interessarti)|может понравиться|猜你喜欢",
    re.IGNORECASE,
)
_LEAST_COLUMNS, _LEAST_SHARE = 3, 0.6
_LINK_PATTERN = re.compile(r"((?:\w+://[^/]*)?[^\d?]{0,12}).*?(\.\w{2,4})?(?:[?#].*)?", re.DOTALL)


def with_featured(page: Page, table: Table) -> Table:
    """Add a blog's newest post: an `article` before the list that has the list's columns."""
    items = Selector.parse("items", table.items)
    if items.is_xpath or not items.xpath or "<article" not in page.text:
        return table
    if not isinstance(document := page.parse(), HtmlDocument):
        return table
    rows = elements_among(document.rows(items))
    if not rows or not (lead := _article_before(rows[0], document)):
        return table
    fields = [Field.parse(f"field.{name}", spec) for name, spec in table.fields.items()]
    filled = {field: value for field in fields if (value := document.value(field, lead))}
    is_new = any(
        field.selector.selects_links and all(document.value(field, row) != link for row in rows)
        for field, link in filled.items()
    )
    if is_new and len(filled) >= max(_LEAST_COLUMNS, _LEAST_SHARE * len(fields)):
        for selector in _selectors(lead):
            if len(document.root.css(selector)) == 1:
                return replace(table, items=f"{selector}, {table.items}", row_count=len(rows) + 1)
    return table


def without_copy(page: Page, table: Table) -> Table:
    """Take a list once that the page has twice, for wide screens and for narrow ones."""
    items = Selector.parse("items", table.items)
    if items.is_xpath or not items.xpath or items.alternatives or table.row_count % 2:
        return table
    if not isinstance(document := page.parse(), HtmlDocument):
        return table
    rows = elements_among(document.rows(items))
    half = len(rows) // 2
    if half < 2 or any(a.text() != b.text() for a, b in zip(rows, rows[half:], strict=False)):
        return table
    for name in (n for box in ancestry(rows[half].parent) for n in _classes(box)):
        once = f"{table.items}:not(.{name} *)"
        found = document.rows(Selector.parse("items", once)) or ()
        if [row.mem_id for row in found] == [row.mem_id for row in rows[:half]]:
            return replace(table, items=once, row_count=half)
    return table


def _classes(node: LexborNode) -> list[str]:
    return [name for name in (node.attributes.get("class") or "").split() if _NAME.fullmatch(name)]


def _article_before(row: LexborNode, document: HtmlDocument) -> LexborNode | None:
    if (first := row.css_first("article")) is None:
        return None
    around = {node.mem_id for node in ancestry(first)}
    before = takewhile(lambda node: node.mem_id != first.mem_id, document.root.css("article"))
    others = [node for node in before if node.mem_id not in around]
    return others[0] if len(others) == 1 else None


def _selectors(lead: LexborNode) -> Iterator[str]:
    for node in takewhile(lambda node: node.tag != "body", ancestry(lead)):
        attributes = node.attributes
        classes = (attributes.get("class") or "").split()
        for name in (f"#{attributes.get('id') or ''}", *(f".{name}" for name in classes)):
            if _NAME.fullmatch(name[1:]):
                yield f"article{name}" if node.mem_id == lead.mem_id else f"{name} article"


def lookalikes(rows: list[Element], taken: Iterable[Element]) -> list[Element]:
    """Return the records among the rows that have another class, or lie a level in or out."""
    first, shape = rows[0], usual_shape(rows)
    parents = {row.parent: None for row in rows if row.parent}
    forms = {link_form(row.first_link) for row in rows}
    known = {*taken, *rows, *parents, *(outer for p in parents for outer in p.ancestors())}
    links, size = {row.first_link for row in rows}, median(row.size for row in rows)
    outer = {parent.parent: None for parent in parents if parent.parent}
    # Where each row has a cell of a grid to itself, the grid's other cells hold rows too.
    kinds = {parent.kind for parent in parents} if len(parents) == len(rows) > 1 else set()
    cells = {
        cell: None
        for grid in outer
        for cell in grid.children
        if cell.kind in kinds and cell.classes and cell not in known
    }

    def is_alike(other: Element) -> bool:
        if other.tag != first.tag or other in known or not other.has_content:
            return False
        if WAY_UP.fullmatch(other.text):
            return False
        is_sibling = other.parent in parents or other.parent in cells
        is_like = likeness(shape, other.shape) >= _ALIKE
        is_new = other.first_link not in links or not other.links
        is_linked_alike = link_form(other.first_link) in forms and bool(other.links) == bool(
            first.links
        )
        if not is_new or other.size > _MOST_LARGER * size + _A_BADGE:
            return False
        if first.classes and any(e.kind == first.kind for e in other.walk() if e is not other):
            return False  # It holds rows.
        if not is_sibling:
            is_placed = other.kind == first.kind != first.tag
            return is_placed and is_like and is_linked_alike
        if is_like and shape:
            return is_linked_alike or len(shape) > 2
        if first.tag == "li" and not shape:
            return is_like
        # Built in another way, as a promoted record is, but it leads to the same kind of page.
        is_card = len(shape) > 1 and len(other.shape) > 1 and other.size * 2 > size
        return is_card and is_linked_alike and 0 < other.links <= first.links + 1

    beside = [child for element in (*parents, *outer, *cells) for child in element.children]
    boxes = (box for box in beside if box.parent in parents and box not in known)
    inside = [c for box in boxes if not box.is_hidden and not is_alike(box) for c in box.children]
    return [other for other in dict.fromkeys(beside + inside) if is_alike(other)]


def suggestions(rows: list[Element]) -> dict[Element, Element]:
    """Return the rows that are only suggested, each with the heading or the box that says so."""
    marks: dict[Element, Element | None] = {}

    def mark_of(element: Element) -> Element | None:
        if element not in marks and (parent := element.parent):
            mark = around = parent if suggesting_class(parent) else mark_of(parent)
            for child in parent.children:
                marks[child] = mark
                if child.size < _LONGEST_HEADING and not child.links and child not in own:
                    if _SUGGESTS.search(child.text) and not child.is_hidden:
                        mark = child
                    elif child.tag in HEADINGS:
                        mark = around
        return marks.get(element)

    own = set(rows)
    found = {row: mark for row in rows if (mark := mark_of(row))}
    if not found:
        return found
    # A class such as `related` may be that of the page's own list.
    follows_results = rows[0] not in found or says_no_results(rows[0])
    return {r: mark for r, mark in found.items() if follows_results or not suggesting_class(mark)}


def suggesting_class(box: Element) -> str:
    names = (name for name in box.classes if SUGGESTING_NAME.search(name))
    return next(names, "") if box.tag != "body" else ""


def says_no_results(row: Element) -> bool:
    """Say whether a notice that the search has no results comes before a row."""
    *_, root = row.ancestors()
    before = takewhile(lambda element: element is not row, root.walk())
    short = (element for element in before if 0 < element.size < _LONGEST_HEADING)
    return any(says_nothing_found(e.text) and not is_unseen(e) for e in short)


def with_strays(group: Group, root: Element) -> Group:
    """Add the elements that look like the rows, link to the same kind of page and lie near."""
    first = group.rows[0]
    is_whole = not (group.grids or group.names or group.tails or group.leads or first.tag in INLINE)
    if is_whole and (others := lookalikes(group.rows, ())):
        group = Group(sorted(group.rows + others, key=attrgetter("number")))
    if first.tag not in ("li", "p") or group.tails or group.leads:
        return group
    sample = spread(group.rows, 10)
    ((usual, count),) = Counter(map(_traits, sample)).most_common(1)
    if count < 0.6 * len(sample) or not first.links:
        return group
    shape, own = usual_shape(group.rows), set(group.rows)
    rows = [
        element
        for element in root.walk(hidden_too=True)
        if element in own
        or (
            element.tag == first.tag
            and _traits(element) == usual
            and likeness(shape, element.shape) >= 0.5
            and sum(inner.tag == first.tag for inner in element.walk()) == 1
        )
    ]
    return Group(rows) if len(rows) > len(own) else group


def _is_landmark(element: Element) -> bool:
    is_region = element.tag in ("nav", "aside", "header", "footer", "article", "main")
    return is_region or element.kind != element.tag or "id" in element.attributes


def _traits(element: Element) -> tuple[object, ...]:
    link = _LINK_PATTERN.fullmatch(element.first_link)
    named = (outer for outer in element.ancestors() if _is_landmark(outer))
    is_only_a_link = element.size == element.linked_size
    return element.kind, link and link.groups(), next(named, None), is_only_a_link
