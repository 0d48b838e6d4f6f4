"""Small pages with the usual surroundings, and the rows that detected selectors give on them."""

import json

from crawler.detection.tables import find_tables
from crawler.extraction.extractor import Extractor
from crawler.extraction.fields import Field
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

SITE = "http://shop.test"
NAMES = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fig", "Ginkgo", "Hazel"]
_SECTIONS = "Home About Shop Journal Careers Press Contact Help Returns Delivery Terms Privacy"
_LINKS = "".join(f'<li><a href="/{word}">{word}</a></li>' for word in _SECTIONS.split())


def each(template, count=6, start=0):
    """Repeat a template, which may be a function, with a number `n` and a `name`."""
    fill = template if callable(template) else template.format
    numbers = range(start, start + count)
    return "".join(fill(n=n, name=NAMES[n % len(NAMES)]) for n in numbers)


def html_page(content, head=""):
    pager = each('<li><a href="?page={n}">{n}</a></li>', 9, start=1)
    text = (
        f"<html><head><title>Trees</title>{head}</head><body><nav><ul>{_LINKS}</ul></nav>"
        f'<div id="content"><h1>Trees</h1>{content}<ul class="pagination">{pager}</ul></div>'
        f'<div class="footer"><ul>{_LINKS}</ul><p>All rights reserved.</p></div></body></html>'
    )
    return Page(f"{SITE}/list", text, False)


def json_page(value):
    return Page(f"{SITE}/api", json.dumps(value), True)


def extract(table, page):
    fields = tuple(Field.parse(f"field.{name}", text) for name, text in table.fields.items())
    extractor = Extractor(Selector.parse("items", table.items), fields)
    return [row.values for row in extractor.listing(page, paging=False).rows]


def rows_of(page):
    """Return the rows of the main list. A text is the content of a page."""
    page = html_page(page) if isinstance(page, str) else page
    table = find_tables(page)[0]
    rows = extract(table, page)
    assert len(rows) == table.row_count
    return rows


def column(rows, name):
    return [row[name] or None for row in rows]
