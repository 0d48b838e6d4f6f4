"""The lists in JSON, be it an answer or in a page's scripts, as JMESPath."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.detection.column_names import unique
from crawler.detection.elements import spread
from crawler.detection.markup_names import frailty, words_in
from crawler.detection.paging.answers import place_of_rows
from crawler.detection.table import Table
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.script_json import json_in_script
from crawler.extraction.selectors import Selector

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_MAX_DEPTH = 12
_MAX_COLUMNS = 2000
_LIST_WORDS = {"results", "items", "data", "rows", "records", "hits", "entries", "edges", "list"}
_OTHER_WORDS = {
    *("menu", "menus", "nav", "navigation", "footer", "header", "breadcrumb", "breadcrumbs"),
    *("facet", "facets", "filters", "aggregations", "links", "pagination", "errors", "columns"),
    *("locales", "languages", "translations", "routes", "fields", "included", "config", "meta"),
}
_NO_OBJECT = "type(@) != 'object' && @ || `null`"  # A row that is a bare value among records.
_BOOKKEEPING = {"@type", "@context", "__typename"}
_NOT_RECORDS = {"BreadcrumbList", "SiteNavigationElement", "ImageObject", "ContactPoint"}
_WRAPPERS = {"node", "item", "attributes", "fields", "_source", "properties", "data"}

Path = tuple[str, ...]


def json_tables(root: Any, *, is_answer: bool) -> list[tuple[float, Table]]:
    """Return each list with its score. An answer is all data; a page's JSON is mostly not."""
    found = []
    for path, rows, holder in _lists([root], "", 0):
        if _is_beside_the_point(path, root):
            continue
        fields = _fields(rows, holder, is_answer)
        if fields and (score := _score(path, rows, fields, is_answer)):
            # Beside a paged list, an answer may bring along the records that it refers to.
            is_paged = is_answer and "." in path and not _is_projection(path) and _is_paged(holder)
            found.append((score * (10 if is_paged else 1), Table(path or "@", fields, len(rows))))
    return sorted(found, key=lambda one: -one[0])


def further_fields(rows: list[Any], selectors: Iterable[str]) -> dict[str, str]:
    """Return the columns of these rows that none of the selectors gives."""
    known = tuple(f"{selector}." for selector in selectors)
    return {
        name: path
        for name, path in (_fields(rows, None, is_answer=False) if rows else {}).items()
        if not f"{path}.".startswith(known)
    }


def _is_paged(holder: Any) -> bool:
    return isinstance(holder, dict) and any("page" in words_in(key)[-2:] for key in holder)


def _is_beside_the_point(path: str, root: Any) -> bool:
    """Errors are no rows, and neither are the facets of an answer whose own list is empty."""
    words = set(words_in(path))
    is_empty = isinstance(root, dict) and any(root.get(key) == [] for key in _LIST_WORDS)
    return bool(words & {"error", "errors"} or (is_empty and words & _OTHER_WORDS))


def _lists(values: list[Any], path: str, depth: int) -> Iterator[tuple[str, list[Any], Any]]:
    """Yield the path, the rows and the holder of each list under `values`, which `path` selects."""
    if depth == 0 and (place := place_of_rows(values[0])) is not None:
        yield from _list_and_inner(values[0][place], f"[{place}]", None, depth)
        return
    if depth == 0 and isinstance(values[0], list):
        yield from _list_and_inner(values[0], "", None, depth)
        return
    if len(values) == 1 and not _is_projection(path) and _is_keyed_by_id(values[0]):
        yield f"{path}.*".lstrip("."), list(values[0].values()), None
        return
    members: dict[str, list[Any]] = defaultdict(list)
    for value in values:
        for key, inner in value.items() if isinstance(value, dict) else ():
            is_record = str(value.get("@type")) not in _NOT_RECORDS
            if is_record and inner and isinstance(inner, dict | list):
                members[key].append(inner)
    for key, inner in members.items() if depth < _MAX_DEPTH else ():
        below = f"{path}.{_quoted(key)}".lstrip(".")
        if rows := [row for value in inner if isinstance(value, list) for row in value]:
            flat = below + ("[]" if _is_projection(path) else "")
            yield from _list_and_inner(rows, flat, values[0], depth)
        else:
            yield from _lists(inner, below, depth + 1)


def _list_and_inner(
    rows: list[Any], path: str, holder: Any, depth: int
) -> Iterator[tuple[str, list[Any], Any]]:
    """JSON-LD mixes things of all types, such as products and breadcrumbs. Each type is a list."""
    by_type: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        by_type[str(row.get("@type")) if isinstance(row, dict) else "None"].append(row)
    is_mixed = len(by_type) > 1 and (not path or path.removesuffix("[]").endswith('"@graph"'))
    if not is_mixed:
        by_type = {next(iter(by_type), ""): rows}
    for kind, alike in by_type.items():
        if kind in _NOT_RECORDS or not alike or (is_mixed and not kind.isalnum()):
            continue
        typed = f"""{path}[?"@type" == '{kind}']""" if is_mixed else path
        yield typed, alike, holder
        yield from _lists(alike, typed if _is_projection(typed[-2:]) else f"{typed}[]", depth + 1)


def _is_projection(path: str) -> bool:
    return "[]" in path or "']" in path


def _is_keyed_by_id(value: Any) -> bool:
    if not isinstance(value, dict) or len(value) < 3:
        return False
    if not all(isinstance(row, dict) for row in value.values()):
        return False
    first, *others = (row.keys() for row in spread(list(value.values()), 10))
    return len(first) > 1 and all(len(first & keys) > 0.7 * len(first | keys) for keys in others)


def _fields(rows: list[Any], holder: Any, is_answer: bool) -> dict[str, str]:
    if all(isinstance(row, list) for row in rows):
        width = max(map(len, rows))
        names = _column_names(holder, width) or [f"column_{n + 1}" for n in range(width)]
        is_table = is_answer and width <= _MAX_COLUMNS
        return {name: f"[{n}]" for n, name in enumerate(unique(names))} if is_table else {}
    if not any(isinstance(row, dict | list) for row in rows):
        return {"value": "@"} if is_answer and rows else {}
    columns: dict[Path, list[Any]] = defaultdict(list)
    for row in rows:
        for path, value in _leaves(row, ()) if isinstance(row, dict) else ():
            columns[path].append(value)
    # An object that is null in some rows has its columns already.
    outer = {path[:n] for path in columns for n in range(1, len(path))}
    paths = [
        path
        for path, values in columns.items()
        if (path not in outer or any(values))
        and (is_answer or any(value not in (None, "", [], {}) for value in values))
    ][:_MAX_COLUMNS]
    names = ["_".join(p[1:] if p[1:] and p[0] in _WRAPPERS else p).replace("@", "") for p in paths]
    selectors = [".".join(map(_quoted, path)) for path in paths]
    if any(row and not isinstance(row, dict) for row in rows):
        names, selectors = [*names, ""], [*selectors, _NO_OBJECT]
    return dict(zip(unique(name or "value" for name in names), selectors, strict=True))


def _leaves(row: dict[str, Any], path: Path) -> Iterator[tuple[Path, Any]]:
    for key, value in row.items():
        if isinstance(value, dict) and 0 < len(value) <= 60 and len(path) < 2:
            yield from _leaves(value, (*path, key))
        elif key not in _BOOKKEEPING and key:
            yield (*path, key), value


def _column_names(holder: Any, width: int) -> list[str]:
    """Rows that are arrays often have their names beside them."""
    for key in ("columns", "fields", "headers", "header", "cols"):
        found = holder.get(key) if isinstance(holder, dict) else None
        if isinstance(found, list) and len(found) == width:
            names = [n.get("name") or n.get("id") if isinstance(n, dict) else n for n in found]
            if all(name and isinstance(name, str) for name in names):
                return list(map(str, names))
    return []


def _score(path: str, rows: list[Any], fields: dict[str, str], is_answer: bool) -> float:
    sample = spread(rows, 10)
    keys = Counter(key for row in sample if isinstance(row, dict) for key in row)
    words = set(words_in(path))
    is_named_list = not path or not _LIST_WORDS.isdisjoint(words_in(path.rpartition(".")[2]))
    if not is_answer and (len(rows) < 2 or len(fields) < 2 or words & _OTHER_WORDS):
        return 0.0
    if not is_named_list and (list(fields.values()) == ["@"] and ("." in path or len(rows) < 5)):
        return 0.0
    regularity = sum(keys.values()) / len(keys) / len(sample) if keys else 1.0
    size = sum(math.sqrt(min(len(json.dumps(row)) / 2, 400)) for row in sample) / len(sample)
    score = size * math.pow(len(rows), 0.85) * regularity * min(len(fields), 4) / 4
    # The tags of each record may outnumber the records.
    if is_answer or "itemListElement" not in path:
        score *= 0.15 ** path.removesuffix("[]").count("[]")
    return score * (3 if is_named_list else 1) * (0.05 if words & _OTHER_WORDS else 1)


def _quoted(key: str) -> str:
    return key if _IDENTIFIER.fullmatch(key) else json.dumps(key, ensure_ascii=False)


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
