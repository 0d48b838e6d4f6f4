"""Finds the lists of a page, as selectors."""

import json
import re
from itertools import islice

from crawler.detection.elements import read_elements
from crawler.detection.featured import with_featured, without_copy
from crawler.detection.html_tables import CLEAR_SCORE, html_tables
from crawler.detection.json_tables import json_tables, script_tables
from crawler.detection.table import Table
from crawler.detection.xml_tables import xml_tables
from crawler.extraction.documents import CsvDocument, JsonDocument
from crawler.extraction.page import Page
from crawler.extraction.remarks import IS_A_SHELL, SHELL_TEXT
from crawler.extraction.selectors import Selector
from crawler.extraction.xml_document import XmlDocument

_MOST = 4  # Of a page's elements, or of a JSON answer.
_LINES = Selector.parse("items", "@")  # Lets a text be read as CSV.
ONE_CARD = (
    "A single result shows no pattern: crawl a search with several results too, "
    "or give your own items and field.NAME selectors."
)
_MARKUP_VALUE = re.compile(r'"(?:\s|\\n)*<[a-zA-Z]')


def find_tables(page: Page) -> list[Table]:
    """Return the page's lists, the main one first.

    Raises ExtractionError for a page that is declared as JSON or XML and is not.
    """
    document = page.parse(_LINES)
    if isinstance(document, XmlDocument):
        return xml_tables(document.xml)[:_MOST]
    if isinstance(document, JsonDocument):
        return _in_json(document, len(page.text))[:_MOST]
    shown = list(islice(html_tables(read_elements(document)), _MOST))
    held = list(script_tables(document))
    # A clear list that is shown comes before any in a script.
    if held and not (shown and shown[0][0] >= min(CLEAR_SCORE, held[0][0])):
        shown, held = held, shown
    tables = [table for _, table in shown + held]
    return [with_featured(page, without_copy(page, tables[0])), *tables[1:]] if tables else []


def _in_json(document: JsonDocument, size: int) -> list[Table]:
    """The HTML in an answer is its list, unless it is only a value of each record."""
    tables = [table for _, table in json_tables(document.root, is_answer=True)]
    if not (html := document.html):
        return tables
    rows = (document.rows(Selector.parse("items", tables[0].items)) or []) if tables else []
    records = [row for row in rows if isinstance(row, dict | list)]
    with_markup = sum(_MARKUP_VALUE.search(json.dumps(row)) is not None for row in records)
    if records and (with_markup * 2 > len(records) or html.size * 2 < size):
        return tables
    return [table for _, table in islice(html_tables(read_elements(html)), _MOST)] + tables


def why_no_table(page: Page) -> str:
    """Say in a sentence or two why `find_tables` found nothing."""
    document = page.parse(_LINES)
    signs = document.warning_signs()
    if isinstance(document, JsonDocument | XmlDocument):
        kind = {XmlDocument: "XML", CsvDocument: "CSV"}.get(type(document), "JSON")
        return f"The {kind} holds {'an error, and ' if signs else ''}no list of records."
    if signs:
        return f"The page has no list, and looks like {signs[0]}."
    root = read_elements(document)
    if frame := document.root.css_first("body iframe[src]:not(noscript *), frame[src]"):
        source = (frame.attributes["src"] or "")[:200]
        return f"The page has no list, but a frame, which is a page of its own: {source!r}."
    if root.size < SHELL_TEXT and document.root.css_first("script"):
        return IS_A_SHELL
    if not root.size:
        return "The page is empty."
    return (
        "Apart from menus and running text, nothing on the page repeats like the rows of a list. "
        + ONE_CARD
    )
