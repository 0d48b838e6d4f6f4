"""Reads what XML says beside its rows as JSON, so that an API is paged alike in either format."""

from typing import Any

from lxml import etree

from crawler.detection.paging.answers import Answer, whole_number
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.selectors import Selector
from crawler.extraction.xml_document import XmlDocument

_FLAGS = {"true": True, "false": False}
_ROWS = "rows"


def xml_answer(document: HtmlDocument, items: Selector | None) -> Answer | None:
    if not (isinstance(document, XmlDocument) and items):
        return None
    rows = [row for row in document.rows(items) or () if etree.iselement(row)]
    if not rows:
        return None
    own, holders = set(rows), list(rows[0].iterancestors())
    beside: dict[str, Any] = {}
    for holder in reversed(holders):
        beside |= _values(holder, own.union(holders))
    records = [_values(row, set()) for row in rows]
    return Answer(beside | {_ROWS: records}, Selector.parse("items", _ROWS))


def _values(element: Any, left_out: set[Any]) -> dict[str, Any]:
    values = {_local(name): _typed(text) for name, text in element.attrib.items()}
    for child in element.iterchildren("*"):
        if child not in left_out:
            text = (child.text or "").strip()
            values[_local(child.tag)] = _typed(text) if text else _values(child, left_out) or None
    return values


def _local(name: str) -> str:
    return name.rpartition("}")[2].rpartition(":")[2]


def _typed(text: str) -> Any:
    number = whole_number(text)
    return number if str(number) == text else _FLAGS.get(text, text)
