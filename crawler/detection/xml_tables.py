"""The lists in a feed or other XML, as XPath."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from crawler.detection.column_names import unique
from crawler.detection.table import Table
from crawler.extraction.xml_document import Xml

_FEED_ROWS = {"rss": "item", "feed": "entry", "RDF": "item"}  # By the name of the root.
_ROW_NAMES = {"item", "entry", "record", "row", "result", "doc", "hit", "url"}
_NO_ROWS = {"link", "error", "facet", "header", "meta", "pagination"}
_USUALLY_SEVERAL = {"category", "subject", "tag", "keyword"}
_OWN_VALUE = {"href", "term"}  # The attributes that are what their element stands for.
_NO_VALUE = {"rel", "isPermaLink", "nil", "space", "base"}
_DEEPEST_LIST, _DEEPEST_VALUE = 8, 5
_FOR_A_ROW_NAME, _FOR_LYING_IN_A_LIST = 3, 0.15


class _Leaf(NamedTuple):
    path: str
    words: tuple[str, ...]  # Of its column's name, with their prefixes.


def xml_tables(xml: Xml) -> list[Table]:
    """Return the lists, the likeliest first. A feed has one, or none if it has no entries."""
    root = xml.name_of(xml.root.tag, xml.root)
    feed_row = _FEED_ROWS.get(_local(root))
    lists = list(_lists(xml, [xml.root], f"/{root}", 1.0))
    entries = [one for one in lists if _local(one[0].rpartition("/")[2]) == feed_row]
    is_feed = entries or root == "rss" or (feed_row and xml.root.find("updated") is not None)
    found = []
    for path, rows, weight in entries[:1] if is_feed else lists:
        if fields := _fields(xml, rows):
            score = weight * math.pow(len(rows), 0.85) * min(len(fields), 4)
            found.append((score, Table(path, fields, len(rows))))
    return [table for _, table in sorted(found, key=lambda one: -one[0])]


def _lists(
    xml: Xml, parents: list[Any], path: str, weight: float
) -> Iterator[tuple[str, list[Any], float]]:
    """Yield the elements that repeat, or are named as the one row of a list would be."""
    by_tag = defaultdict(list)
    for child in (child for parent in parents for child in parent):
        by_tag[child.tag].append(child)
    holder = _local(path.rpartition("/")[2]).lower()
    for tag, rows in by_tag.items() if path.count("/") < _DEEPEST_LIST else ():
        name = xml.name_of(tag, rows[0])
        if (word := _local(name).lower()) in _NO_ROWS or word.removesuffix("s") in _NO_ROWS:
            continue
        is_named = word in _ROW_NAMES or (holder != word and holder.startswith(word[:-1] or word))
        has_parts = any(len(row) or row.attrib for row in rows)
        below, repeats = f"{path}/{name}", len(rows) > len(parents)
        if repeats or (is_named and has_parts):
            yield below, rows, weight * (_FOR_A_ROW_NAME if is_named else 1)
            yield from _lists(xml, rows, below, weight * _FOR_LYING_IN_A_LIST)
        else:
            yield from _lists(xml, rows, below, weight)


def _fields(xml: Xml, rows: list[Any]) -> dict[str, str]:
    is_several: dict[_Leaf, bool] = {}
    for row in rows:
        for leaf, count in Counter(_leaves(xml, row, _Leaf(".", ()))).items():
            is_usual = bool(leaf.words) and _local(leaf.words[-1]) in _USUALLY_SEVERAL
            is_several[leaf] = is_several.get(leaf, is_usual) or count > 1
    short = ["_".join(map(_local, leaf.words)) or "value" for leaf in is_several]
    counts = Counter(short)
    names = (
        "_".join(leaf.words).replace(":", "_") if counts[name] > 1 else name
        for name, leaf in zip(short, is_several, strict=True)
    )
    paths = (
        ("xpath:." if leaf.path == "." else leaf.path) + ("::all" if several else "")
        for leaf, several in is_several.items()
    )
    return dict(zip(unique(names), paths, strict=True))


def _leaves(xml: Xml, element: Any, place: _Leaf, naming: str = "") -> Iterator[_Leaf]:
    """Yield each text and attribute in an element. `naming` is the attribute that named it."""
    is_prose = element.get("type") == "xhtml" or bool((element.text or "").strip())
    is_whole = is_prose or place.path.count("/") >= _DEEPEST_VALUE
    if is_whole or not (len(element) or element.attrib):
        yield place
    for key, value in element.items():
        name = xml.name_of(key, element)
        is_format = (
            _local(name) == "type" and (is_prose or "href" in element.attrib) and place.words
        )
        if not (name == naming or _local(name) in _NO_VALUE or is_format) and value:
            is_own = name in _OWN_VALUE and place.words and not is_prose
            yield _Leaf(f"{place.path}/@{name}", place.words if is_own else (*place.words, name))
    for child in () if is_whole else element:
        name = xml.name_of(child.tag, child)
        step, word, naming = name, name, ""
        relation, label = child.get("rel", "alternate"), child.get("name", "")
        if "href" in child.attrib and relation == "alternate":
            step = f'{name}[not(@rel) or @rel="alternate"]'
        elif "href" in child.attrib and '"' not in relation:
            step, word = f'{name}[@rel="{relation}"]', f"{name}_{relation.rpartition('/')[2]}"
        elif label.isidentifier() and ((child.text or "").strip() or len(child)):
            step, word, naming = f'{name}[@name="{label}"]', label, "name"  # <field name="price">
        yield from _leaves(xml, child, _Leaf(f"{place.path}/{step}", (*place.words, word)), naming)


def _local(name: str) -> str:
    return name.rpartition(":")[2]
