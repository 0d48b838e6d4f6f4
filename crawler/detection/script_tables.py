"""The lists in the JSON that a page holds in its scripts."""

import re
from collections.abc import Iterator
from dataclasses import replace

from selectolax.lexbor import LexborNode

from crawler.detection.json_tables import json_tables
from crawler.detection.markup_names import frailty
from crawler.detection.table import Table
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.script_json import json_in_script
from crawler.extraction.selectors import Selector

_TYPE = re.compile(r"[\w/+.-]*json")
_MOST = 4


def script_tables(document: HtmlDocument) -> Iterator[tuple[float, Table]]:
    """Yield each list with its score, the best first."""
    found: dict[str, tuple[float, Table]] = {}
    for script in document.root.css("script:not([src])"):
        value = json_in_script(script.text())
        is_linked_data = script.attributes.get("type") == "application/ld+json"
        for score, table in json_tables(value, is_answer=False) if value else ():
            path = table.items
            if is_linked_data and path.endswith("itemListElement[]"):
                path = path.replace("[].", "[?\"@type\" != 'BreadcrumbList'].", 1)
            elif is_linked_data and path == "itemListElement":
                path = "[@][?\"@type\" != 'BreadcrumbList'].itemListElement[]"
            items = f"{_selector_of(script)}::json({path})"
            found.setdefault(items, (score, replace(table, items=items)))
    for score, table in sorted(found.values(), key=lambda one: -one[0])[:_MOST]:
        # Several scripts may each hold a part of the list.
        if rows := document.rows(Selector.parse("items", table.items)):
            yield score, replace(table, row_count=len(rows))


def _selector_of(script: LexborNode) -> str:
    name, kind = script.attributes.get("id") or "", script.attributes.get("type") or ""
    if name and (frailty(name) == 0 or re.fullmatch("[A-Z_]+", name)):
        return f"script#{name}"
    return f'script[type="{kind}"]' if _TYPE.fullmatch(kind) else "script"
