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
_LINKED_DATA = 'script[type="application/ld+json"]'
_MOST = 4


def script_tables(document: HtmlDocument) -> Iterator[tuple[float, Table]]:
    """Yield each list with its score, the best first."""
    found: dict[str, tuple[float, Table]] = {}
    for scripts, score, table in (*_in_linked_data(document), *_in_other_scripts(document)):
        items = f"{scripts}::json({table.items})"
        found.setdefault(items, (score, replace(table, items=items)))
    for score, table in sorted(found.values(), key=lambda one: -one[0])[:_MOST]:
        # Several scripts may each hold a part of the list.
        if rows := document.rows(Selector.parse("items", table.items)):
            yield score, replace(table, row_count=len(rows))


def _in_linked_data(document: HtmlDocument) -> Iterator[tuple[str, float, Table]]:
    """JSON-LD is read as one list of things, because each may have a script of its own."""
    values = [json_in_script(script.text()) for script in document.root.css(_LINKED_DATA)]
    things = [thing for v in values for thing in (v if isinstance(v, list) else [v]) if thing]
    is_one = len(values) == 1
    for score, table in json_tables(values[0] if is_one else things, is_answer=False):
        # `[@][]` makes a list of what a script holds, be it one thing or many.
        path = table.items if is_one else f"[@][] | {table.items}".removesuffix(" | @")
        yield _LINKED_DATA, score, replace(table, items=path)


def _in_other_scripts(document: HtmlDocument) -> Iterator[tuple[str, float, Table]]:
    for script in document.root.css(f"script:not([src], {_LINKED_DATA})"):
        for score, table in json_tables(json_in_script(script.text()), is_answer=False):
            yield _selector_of(script), score, table


def _selector_of(script: LexborNode) -> str:
    name, kind = script.attributes.get("id") or "", script.attributes.get("type") or ""
    if name and (frailty(name) == 0 or re.fullmatch("[A-Z_]+", name)):
        return f"script#{name}"
    return f'script[type="{kind}"]' if _TYPE.fullmatch(kind) else "script"
