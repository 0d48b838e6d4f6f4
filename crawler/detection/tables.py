"""Finds the lists of a page, as selectors."""

from itertools import islice

from crawler.detection.elements import read_elements
from crawler.detection.featured import with_featured
from crawler.detection.html_tables import CLEAR_SCORE, html_tables
from crawler.detection.json_tables import json_tables, script_tables
from crawler.detection.table import Table
from crawler.extraction.documents import JsonDocument
from crawler.extraction.page import Page
from crawler.extraction.remarks import SHELL_TEXT

_MOST = 4  # Of a page's elements, or of a JSON answer.


def find_tables(page: Page) -> list[Table]:
    """Return the page's lists, the main one first.

    Raises ExtractionError for a page that is declared as JSON and is not.
    """
    document = page.parse()
    if isinstance(document, JsonDocument):
        return [table for _, table in json_tables(document.root, is_answer=True)[:_MOST]]
    shown = list(islice(html_tables(read_elements(document)), _MOST))
    held = list(script_tables(document))
    # A clear list that is shown comes before any in a script.
    if held and not (shown and shown[0][0] >= min(CLEAR_SCORE, held[0][0])):
        shown, held = held, shown
    tables = [table for _, table in shown + held]
    return [with_featured(page, tables[0]), *tables[1:]] if tables else []


def why_no_table(page: Page) -> str:
    """Say in a sentence or two why `find_tables` found nothing."""
    document = page.parse()
    signs = document.warning_signs()
    if isinstance(document, JsonDocument):
        return f"The JSON holds {'an error, and ' if signs else ''}no list of records."
    if signs:
        return f"The page has no list, and looks like {signs[0]}."
    root = read_elements(document)
    if frame := document.root.css_first("body iframe[src]:not(noscript *), frame[src]"):
        source = (frame.attributes["src"] or "")[:200]
        return f"The page has no list, but a frame, which is a page of its own: {source!r}."
    if root.size < SHELL_TEXT and document.root.css_first("script"):
        return (
            "The page looks like an empty shell that JavaScript fills. Look in a browser's network "
            "tab for the request that brings the data, and use its URL."
        )
    if not root.size:
        return "The page is empty."
    return "Apart from menus and running text, nothing on the page repeats like the rows of a list."
