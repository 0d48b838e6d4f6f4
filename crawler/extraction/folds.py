"""Tells rows that wait behind "Show all" from those that a page hides for good.

Folded rows come after all the shown ones, are built like them, say something new, and have a
control nearby. Templates, decoys, rows that a filter hides and copies for small screens do not.
"""

import re
from collections import Counter
from itertools import dropwhile, islice, takewhile

from selectolax.lexbor import LexborNode

from crawler.extraction.css import ancestry

_NO_ROWS = {"td", "th", "span", "b", "i", "input", "option", "script", "style", "form", "button"}
_SCRIPTED = 'button, summary, [onclick], [role=button], a[href^="#"], a[href^="javascript:"]'
_UNFOLDS = re.compile(
    r"(?<![a-z])(?:all|more|expand|unfold|alle|mehr|meer|tou[st]|plus|más|mais|tod[oa]s?|tutt[ie]"
    r"|все|ещ[её])(?![a-z])|更多|全部|展开|もっと|すべて|더보기",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"\{\{|\$\{|<%|\{\w+\}|__\w+__|%\w+%")
_OTHER_PURPOSE = re.compile(
    r"templ|tmpl|proto|empty|no-?result|error|skeleton|clone|modal|dialog|tab(?:s?\b|pane)", re.I
)
_NEAR = 4  # How many levels out from the rows their control may lie.


def folded(hidden: dict[int, LexborNode]) -> set[int]:
    """Return the `mem_id` of those hidden nodes that are folded rows, or hold such rows."""
    candidates = (n for n in hidden.values() if n.is_element_node and n.tag not in _NO_ROWS)
    parents = {parent.mem_id: parent for node in candidates if (parent := node.parent)}
    found: set[int] = set()
    controls: dict[int, bool] = {}
    for parent in parents.values():
        folds = _folds_in(parent, hidden)
        if folds and _has_control(parent, folds[-1], controls):
            found.update(fold.mem_id for fold in folds)
    return found


def _folds_in(parent: LexborNode, hidden: dict[int, LexborNode]) -> list[LexborNode]:
    elements = (child for child in parent.iter() if child.is_element_node)
    children = list(dropwhile(lambda child: child.mem_id in hidden, elements))
    before = list(takewhile(lambda child: child.mem_id not in hidden, children))
    rest = children[len(before) :]
    if not (before and rest):
        return []
    # The shown rows stand beside the fold, or in an element of their own just before it.
    for shown in before, _inside(before[-1]):
        shown = [row for row in shown if row.mem_id not in hidden]
        kinds = {kind for kind, count in Counter(map(_kind, shown)).items() if count > 1}
        if not kinds or any(n.mem_id not in hidden and _is_row(n, kinds) for n in rest):
            continue
        texts, outlines = set(map(_words, shown)), set(map(_outline, shown[-20:]))
        folds, is_alike = [], False
        for fold in (node for node in rest if node.mem_id in hidden and _may_be_data(node)):
            rows = [fold] if _is_row(fold, kinds) else _inside(fold)
            own = {_words(row) for row in rows if _is_row(row, kinds)}
            if len(own) * 2 > len(rows) and own.isdisjoint(texts):
                folds.append(fold)
                texts |= own
                is_alike = is_alike or any(_outline(row) in outlines for row in rows)
        if is_alike:
            return folds
    return []


def _inside(node: LexborNode) -> list[LexborNode]:
    """Return the elements in a node, through any wrappers that hold only one."""
    inner = [node]
    while len(inner) == 1 and (deeper := [n for n in inner[0].iter() if n.is_element_node]):
        if inner[0] is not node and inner[0].tag in ("tr", "li", "article"):
            break
        inner = deeper
    return inner


def _kind(row: LexborNode) -> tuple[str | None, str, int]:
    """A row's tag, its first class, and in a table its number of cells."""
    width = sum(cell.tag in ("td", "th") for cell in row.iter()) if row.tag == "tr" else 0
    is_plain = row.tag in ("tr", "li")
    return row.tag, "" if is_plain else next(iter(row.attrs.sget("class").split()), ""), width


def _outline(row: LexborNode) -> frozenset[tuple[str | None, str]]:
    """Rows differ by a badge or a picture, but some folded row has just what a shown one has."""
    return frozenset(
        (node.tag, re.sub(r"\d", "", node.attrs.sget("class"))) for node in row.css("*")[1:]
    )


def _is_row(node: LexborNode, kinds: set[tuple[str | None, str, int]]) -> bool:
    """A row that is nothing but the control is none."""
    tag, name, width = _kind(node)
    if not ({(tag, name, width), (tag, "", width)} & kinds and (words := _words(node))):
        return False
    return tag not in _NO_ROWS and not any(_words(n) == words for n in node.css(_SCRIPTED))


def _may_be_data(node: LexborNode) -> bool:
    attributes = node.attributes
    names = " ".join([*attributes, *(attributes.get(n) or "" for n in ("class", "id", "role"))])
    return not (_OTHER_PURPOSE.search(names) or _PLACEHOLDER.search(node.text()))


def _has_control(parent: LexborNode, last: LexborNode, known: dict[int, bool]) -> bool:
    """The control says what it does, or else is the next thing after the rows."""
    for node in islice(ancestry(last), _NEAR):
        after = node.next
        while after is not None and not after.is_element_node:
            after = after.next
        if after is not None:
            if any(_words(one) == _words(after) for one in islice(after.css(_SCRIPTED), 1)):
                return True
            break
    *_, around = islice(ancestry(parent), _NEAR)
    if around.mem_id not in known:
        controls = around.css(f"{_SCRIPTED}, label[for], [aria-expanded]")
        texts = (f"{n.text()[:60]} {n.attrs.sget('class')} {n.id or ''}" for n in controls)
        known[around.mem_id] = any(map(_UNFOLDS.search, texts))
    return known[around.mem_id]


def _words(node: LexborNode) -> str:
    return "".join(node.text().split())
