"""Rows that lie apart from their list: a blog's newest post, and those that an editor misplaced."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from selectolax.lexbor import LexborNode

from crawler.detection.elements import Element, likeness, spread
from crawler.detection.groups import Group, usual_shape
from crawler.detection.table import Table
from crawler.extraction.css import ancestry
from crawler.extraction.fields import Field
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*")
_LEAST_COLUMNS, _LEAST_SHARE = 3, 0.6
_LINK_PATTERN = re.compile(r"((?:\w+://[^/]*)?[^\d?]{0,12}).*?(\.\w{2,4})?(?:[?#].*)?", re.DOTALL)


def with_featured(page: Page, table: Table) -> Table:
    """Add a blog's newest post: an `article` before the list that has the list's columns."""
    items = Selector.parse("items", table.items)
    if items.is_xpath or not items.xpath or "<article" not in page.text:
        return table
    if not isinstance(document := page.parse(), HtmlDocument):
        return table
    rows = [row for row in document.rows(items) or () if isinstance(row, LexborNode)]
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


def with_strays(group: Group, root: Element) -> Group:
    """Add the elements that look like the rows, link to the same kind of page and lie near."""
    first = group.rows[0]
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
