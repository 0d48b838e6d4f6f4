"""What `items=auto` and `next=auto` make of a page."""

from collections.abc import Mapping
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.detection.accounting import accounted, elements_of, parsed_items
from crawler.detection.column_names import unique
from crawler.detection.doubts import NEVER_CLOSED, are_never_closed, only_lead_to_other_lists
from crawler.detection.elements import as_built, read_elements
from crawler.detection.json_tables import further_fields
from crawler.detection.paging.claims import find_claims
from crawler.detection.paging.counts import Noun, figures_in
from crawler.detection.paging.words import plain
from crawler.detection.table import Table
from crawler.detection.tables import ONE_CARD, find_tables, why_no_table
from crawler.extraction import ExtractionError
from crawler.extraction.css import elements_among
from crawler.extraction.documents import JsonDocument
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.looks import ancestors, box_of
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from crawler.extraction.xml_document import XmlDocument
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


def revise(page: Page, choice: dict[str, Any]) -> dict[str, Any]:
    """Return the choice itself if it takes all of the page's list, or else one that does.

    That keeps the names, and what they gave on earlier pages. Raises ExtractionError if something
    is left over that cannot be taken in for certain.
    """
    items, selector = choice["items"], parsed_items(choice["items"])
    fields = {name[6:]: _selector_of(s) for name, s in choice.items() if name.startswith("field.")}
    try:
        document = page.parse(selector)
        rows = document.rows(selector) or []
    except ExtractionError:  # Reading the page reports it.
        return choice
    html = document.html if isinstance(document, JsonDocument) else document
    if isinstance(document, XmlDocument) or (rows and isinstance(rows[0], list)):
        wider = items, _with_detected(page, items, fields)
    elif selector.into_json:
        wider = items, _with_new_keys([row.value for row in rows], fields)
    elif rows and rows[0] is document.root:  # In an array's place, it is likely an error.
        return choice
    elif rows and not isinstance(rows[0], LexborNode):
        wider = items, _with_new_keys(rows, fields)
    elif html and selector.xpath and fields:
        wider = accounted(html, items, fields, rows, page.text)
        if wider[1] != fields and _was_repaired(page, html):
            raise ExtractionError(NEVER_CLOSED)
    else:
        return choice
    if wider == (items, fields):
        return choice
    changed = {f"field.{name}": s for name, s in wider[1].items() if s != fields.get(name)}
    return {**choice, "items": wider[0], **changed}


def _was_repaired(page: Page, document: HtmlDocument) -> bool:
    """Extraction parts rows that are never closed, but they still hold the rest of the page."""
    shared = page.parse()
    return isinstance(shared, HtmlDocument) and shared.tree is not document.tree


def _selector_of(field: str | Mapping[str, Any]) -> str:
    return field if isinstance(field, str) else str(field["selector"])


def _with_new_keys(rows: list[Any], fields: dict[str, str]) -> dict[str, str]:
    records = [row for row in rows if isinstance(row, dict)]
    taken = {selector.strip('"') for selector in fields.values()}
    keys, bare = set[str]().union(*records) - taken, [r for r in rows if not isinstance(r, dict)]
    if not (records and (keys or any(bare))):
        return fields
    rest = [*({key: value for key, value in row.items() if key in keys} for row in records), *bare]
    return _joined(fields, further_fields(rest, fields.values()))


def _with_detected(page: Page, items: str, fields: dict[str, str]) -> dict[str, str]:
    """For XML, and for rows that are arrays."""
    found = next((table.fields for table in find_tables(page) if table.items == items), {})
    for name in found.keys() & fields.keys():
        if found[name].startswith("[") and found[name] != fields[name]:
            raise ExtractionError(f"The column {name!r} has another place than on earlier pages.")
    taken = {*fields.values(), *(selector.removesuffix("::all") for selector in fields.values())}
    return _joined(fields, {name: s for name, s in found.items() if s not in taken})


def _joined(fields: dict[str, str], more: dict[str, str]) -> dict[str, str]:
    names = unique([*fields, *more])
    return dict(zip(names, [*fields.values(), *more.values()], strict=True))


def why_no_list_page(page: Page, table: Table) -> str:
    """Return a sentence if the list is only part of a notice, or else nothing."""
    document = page.parse(items := parsed_items(table.items))
    rows = elements_among(document.rows(items))
    if rows and all(any(outer.tag == "aside" for outer in ancestors(row)) for row in rows):
        return "Its only list is in a sidebar."
    if 0 < len(rows) <= _MOST_HINTS and _are_labels_of_a_card(rows):
        return f"It has a single card, whose labels are no list. {ONE_CARD}"
    if len(rows) > 1 and _says_one_result(page, items):
        return (
            f"It says that it has one result, so what repeats on it is no list of them. {ONE_CARD}"
        )
    if rows and isinstance(document, HtmlDocument):
        root = read_elements(document)
        found = elements_of(root, as_built(document, items, rows))
        if found and are_never_closed(found, page.text):
            return NEVER_CLOSED
        if found and only_lead_to_other_lists(found, root, page.url):
            return f"What repeats on it is filters or a menu, which are no list. {ONE_CARD}"
    if table.row_count <= _MOST_HINTS and (signs := page.parse().warning_signs()):
        is_notice = len(words_of(page.text)) <= _LONGEST_NOTICE
        return f"It looks like {signs[-1]}." if is_notice else ""
    return ""


def _says_one_result(page: Page, items: Selector) -> bool:
    """A count within the rows, as beside a filter, is not the page's."""
    if find_claims(page, None, 1).total != 1:
        return False
    rows = elements_among(page.parse(items).rows(items))
    figures = (figure for row in rows for figure in figures_in(plain(row.text(separator=" "))))
    return not any(figure.value == 1 and figure.noun is Noun.RESULTS for figure in figures)


def _are_labels_of_a_card(rows: list[LexborNode]) -> bool:
    """They stand under a heading that leads to the card's own page."""
    box = box_of(rows[0]) if rows[0].tag == "dt" else None
    link = box and next(box.iter()).css_first("a[href]:not([href^='#'])")
    return bool(box and link and len(box.css("dt")) == len(rows))
