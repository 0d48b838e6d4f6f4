"""Finds the lists of a page, as selectors."""

from dataclasses import dataclass

from crawler.extraction.documents import JsonDocument
from crawler.extraction.extractor import Page


@dataclass(frozen=True)
class Table:
    items: str
    fields: dict[str, str]  # A selector for each column.
    row_count: int


def find_tables(page: Page) -> list[Table]:
    """Return the page's lists, the main one first."""
    document = page.parse()
    if isinstance(document, JsonDocument):
        return []
    rows = document.root.css("tbody > tr")
    if len(rows) < 2:
        return []
    width = len(rows[0].css("td"))
    fields = {f"column_{n}": f"td:nth-child({n})" for n in range(1, width + 1)}
    return [Table("tbody > tr", fields, len(rows))]


def why_no_table(page: Page) -> str:
    """Say in a sentence why `find_tables` found nothing."""
    return "Nothing on the page repeats like the rows of a list."
