"""What `items=auto` and `next=auto` make of a page."""

from collections.abc import Mapping
from typing import Any

from crawler.detection.json_tables import further_fields
from crawler.detection.paging.next_page import find_next_page
from crawler.detection.table import Table
from crawler.detection.tables import find_tables, why_no_table
from crawler.extraction import ExtractionError
from crawler.extraction.documents import JsonDocument
from crawler.extraction.extractor import Extractor, Listing
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from crawler.pacing.suspicion import words_of

# A wall or an error page may list a few hints. Many real lists have a login form beside them.
_MOST_HINTS, _LONGEST_NOTICE = 8, 1500


def selectors_of(table: Table) -> dict[str, Any]:
    """Return a table as arguments of `list_pages`."""
    return {"items": table.items, **{f"field.{name}": s for name, s in table.fields.items()}}


def choose(page: Page) -> tuple[dict[str, Any], str]:
    """Return the selectors of a page's main list, or none and a sentence on why."""
    if not (tables := find_tables(page)):
        return {}, why_no_table(page)
    if doubt := why_no_list_page(page, tables[0]):
        return {}, doubt
    return selectors_of(tables[0]), ""


def fields_beyond(page: Page, arguments: Mapping[str, Any]) -> dict[str, str]:
    """Return the keys of a JSON answer's rows that the chosen fields leave out, as arguments."""
    try:
        if not isinstance(document := page.parse(), JsonDocument):
            return {}
        rows = document.rows(Selector.parse("items", arguments["items"]))
    except ExtractionError:  # Reading the page reports it.
        return {}
    selectors = [str(value) for name, value in arguments.items() if name.startswith("field.")]
    fields = {f"field.{n}": path for n, path in further_fields(rows or [], selectors).items()}
    return {name: path for name, path in fields.items() if name not in arguments}


def why_no_list_page(page: Page, table: Table) -> str:
    """Return a sentence if the list is only part of a notice, or else nothing."""
    if table.row_count <= _MOST_HINTS and (signs := page.parse().warning_signs()):
        is_notice = len(words_of(page.text)) <= _LONGEST_NOTICE
        return f"It looks like {signs[-1]}." if is_notice else ""
    return ""


def listing_with_next(extractor: Extractor, page: Page) -> Listing:
    """Read a page of a list whose `next` is auto.

    Without a pager, `rel=next` is still followed: some users walk from chapter to chapter.
    """
    listing, found = extractor.listing(page, True), find_next_page(page, with_selector=False)
    listing.next = found.url or listing.next
    listing.next_miss = "" if listing.next else found.obstacle
    return listing
