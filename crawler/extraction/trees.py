"""A page as a tree of elements, in which CSS and XPath find the same nodes.

lexbor builds the tree that a browser builds. It has no XPath, which runs on a copy in lxml.
"""

import re
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

from lxml import etree
from lxml.html.defs import tags as html_tags
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extraction import ExtractionError
from crawler.extraction.columns import Columns
from crawler.extraction.css import Known, Match, Part, PlainCss, ancestry, bare_value
from crawler.extraction.locales import language_of
from crawler.extraction.script_json import json_parts
from crawler.extraction.selectors import Selector
from crawler.extraction.text import Styles, load_pictures

DEEPEST_ROW = 32  # Rows within rows, as replies are. Deeper than this, end tags must be missing.

# A browser would take the rest of the page for the element's text, unless it is served as XHTML.
_SELF_CLOSED = re.compile(r"""<(?<!["']<)(script|iframe|textarea|title)\b[^<>]*["'\s]/>""")
_FIRST_TAG = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<([\w:]+)[\s>]")
_PAGE_TAG = re.compile(r"<(?:!doctype|html|head|body|title)[\s>]", re.IGNORECASE)
_FORMATTING = re.compile(
    r"</?(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?:\s[^<>]*)?>", re.IGNORECASE
)
_EARLY_END = re.compile(r"</(?:body|html)\s*>(?![\"'\\])", re.IGNORECASE)
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
NOT_IN_NAME = re.compile(r"[^\w:.@-]")
# A browser ends these by itself, so one inside another is meant to be there.
_END_IS_OPTIONAL = {"li", "dd", "dt", "p", "tr", "td", "th", "tbody", "option"}


class Markup:
    """A page's text and its trees. Each is built when first needed, and shared by all readers."""

    def __init__(self, text: str, content_language: str = "") -> None:
        self.text, self._content_language = text.replace("\0", ""), content_language

    @cached_property
    def language(self) -> str:
        return language_of(self.text, self._content_language)

    @cached_property
    def tree(self) -> "Tree":
        if not _suits_a_browser(self.text):
            return self.source.tree
        # A browser drops rows that have no table. A script would put these into one.
        tree = Tree(f"<table>{self.text}" if self.is_bare_rows else self.text)
        if "data-" in self.text or "srcset" in self.text:
            load_pictures(tree.root)
        return tree

    @property
    def is_fragment(self) -> bool:
        """Say whether it is a piece for a script to insert, rather than a whole page."""
        return not _PAGE_TAG.search(self.text)

    @property
    def is_bare_rows(self) -> bool:
        first = _FIRST_TAG.match(self.text)
        return first is not None and first[1].lower() in ("tr", "tbody", "thead")

    @cached_property
    def source(self) -> "Source":
        return Source(self.text)


def _suits_a_browser(text: str) -> bool:
    """Not XML, nor a page with so many unclosed tags that mending it would take minutes."""
    first = _FIRST_TAG.match(text)
    if first and first[1].lower() not in html_tags and "<html" not in text[:1000].lower():
        return False
    if len(text) < 30_000:
        return True
    # A browser copies each distinct unclosed <b>, <font> and so on into every later paragraph.
    tags = _FORMATTING.findall(text)
    unclosed = len(tags) - 2 * sum(tag[1] == "/" for tag in tags)
    too_deep = text.count("<div") - text.count("</div") > 30_000
    return min(unclosed, len(set(tags))) < 1000 and not too_deep


class Tree:
    def __init__(self, text: str) -> None:
        text = _SELF_CLOSED.sub(r"\g<0></\1>", text) if "/>" in text else text
        # Without a doctype, `.Price` would match `class=price`.
        self.parser = LexborHTMLParser(b"<!DOCTYPE html>" + text.encode(errors="replace"))
        assert self.parser.root
        self.root: LexborNode = self.parser.root
        self.known: Known = {}
        self._by_cell: dict[PlainCss, dict[int, list[Match]]] = {}

    @cached_property
    def styles(self) -> Styles:
        return Styles(self.root)

    @cached_property
    def base_href(self) -> str | None:
        return base.attributes["href"] if (base := self.root.css_first("base[href]")) else None

    @cached_property
    def lxml(self) -> "LxmlCopy":
        return LxmlCopy(self.root)

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.root, self.styles.hidden)

    def select(self, selector: Selector, rows: list[LexborNode]) -> list[list[Match]]:
        """Return the matches of each row, hidden or not."""
        if selector.into_json:
            scripts, path = selector.into_json
            return [list(json_parts(found, path)) for found in self.select(scripts, rows)]
        if selector.column:
            header, nth, rest = selector.column
            cells: list[Any] = [self.columns.cells(row, header, nth) for row in rows]
            if not rest:
                return cells
            return [[m for cell in row for m in self._in_cell(selector, cell)] for row in cells]
        if selector.names_columns and selector.alternatives:
            each = zip(*(self.select(one, rows) for one in selector.alternatives), strict=True)
            return [list(chain(*matches)) for matches in each]
        if selector.css:
            return selector.css.select(self.root, rows, self.known)
        return [self.lxml.select(selector, row) for row in rows]

    def move_out(self, rows: list[LexborNode], outermost: LexborNode) -> None:
        for row in reversed(rows):
            outermost.insert_after(row, move=True)
        vars(self).pop("lxml", None)
        vars(self).pop("columns", None)
        self.known, self._by_cell = {}, {}

    def _in_cell(self, selector: Selector, cell: LexborNode) -> list[Match]:
        if not (css := selector.css):
            return self.lxml.select(selector, cell)
        if css not in self._by_cell:  # One search serves every column.
            self._by_cell[css] = css.by_cell(self.root)
        return self._by_cell[css].get(cell.mem_id, [])


def swallowed_rows(
    rows: list[LexborNode], source: str
) -> tuple[list[LexborNode], LexborNode] | None:
    """Return the rows that lie in others only for lack of end tags, and the outermost of those."""
    row_ids, last = {row.mem_id for row in rows}, rows[-1]
    # A row that is never closed holds all later rows, and so the last.
    unclosed = [n for n in ancestry(last.parent) if n.mem_id in row_ids and _is_like(n, last)]
    if len(unclosed) <= DEEPEST_ROW:
        # Without a class in common, a few elements around the last row are mere wrappers.
        are_rows = last.attrs.sget("class") or len(unclosed) == len(rows) - 1
        if not (unclosed and are_rows and _missing_end_tags(last, source) >= len(unclosed)):
            return None
    unclosed_ids, inner = {row.mem_id for row in unclosed}, []
    for row in rows:
        outer = next((n for n in ancestry(row.parent) if n.mem_id in row_ids), None)
        if outer and outer.mem_id in unclosed_ids:
            inner.append(row)
    return inner, unclosed[-1]


class LxmlCopy:
    def __init__(self, root: LexborNode) -> None:
        self.root: Any = etree.HTMLParser().makeelement("html", _attributes(root))
        self._elements = {root.mem_id: self.root}
        self._nodes: dict[Any, LexborNode] = {self.root: root}
        unfilled = [(root, self.root)]
        while unfilled:
            node, element = unfilled.pop()
            last, run = None, ""
            for child in node.iter(include_text=True):
                if (text := child.text_content) is None:
                    last = self._elements[child.mem_id] = _append(element, child)
                    self._nodes[last] = child
                    unfilled.append((child, last))
                    run = ""
                    continue
                run += text
                try:
                    _put_text(run, element, last)
                except ValueError:
                    _put_text(run := _for_xml(run), element, last)

    def select(self, selector: Selector, row: LexborNode) -> list[Match]:
        matches: list[Match] = []
        for found in selector.in_html(self._elements[row.mem_id]):
            if etree.iselement(found):
                matches.append(self._nodes[found])
            elif isinstance(found, str):
                matches.append(Part(str(found), self._nodes.get(_holder_of(found), row)))
            else:
                matches.append(Part(found, row))
        return matches


class Source:
    """The page with its tags where the source has them, for selectors that were written from it.

    A browser adds `tbody`, drops a `tr` that has no table and moves a `form` out of its table.
    """

    def __init__(self, text: str) -> None:
        parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
        text = _EARLY_END.sub("", text).strip()
        root = etree.fromstring(text.encode(errors="replace") or b"<html/>", parser)
        self.root: Any = etree.Element("html") if root is None else root
        self._is_cut_short = any(error.level_name == "FATAL" for error in parser.error_log)

    def rows_with(self, selector: Selector, items: Selector | None) -> int:
        """Count the rows in which a selector matches. Without `items`, the page is the one row."""
        rows = filter(etree.iselement, items.in_html(self.root)) if items else [self.root]
        by_row = [[m for m in selector.in_html(row) if etree.iselement(m) or m] for row in rows]
        found = [match for matches in by_row for match in matches]
        # A lone match in a <template> is a pattern for a script to fill, not a row.
        if len(found) == 1 and "template" not in selector.text and _is_in_template(found[0]):
            return 0
        return sum(map(bool, by_row))

    @cached_property
    def tree(self) -> Tree:
        if self._is_cut_short:
            raise ExtractionError(
                "The page nests its tags too deeply to be read as it is written. A selector "
                "for the elements that a browser's inspector shows may still work."
            )
        tree = Tree("")
        for child in list(tree.root.iter()):
            child.decompose()
        unfilled = [(self.root, tree.root)]
        while unfilled:
            element, node = unfilled.pop()
            for name, value in element.items():
                node.attrs[name] = value
            if element.text:
                node.insert_child(element.text)
            for child in element:
                if isinstance(child.tag, str):
                    node.insert_child(copy := tree.parser.create_node(child.tag), move=True)
                    unfilled.append((child, copy))
                else:
                    node.insert_child(_COMMENT)  # Keeps the texts on its two sides apart.
                if child.tail:
                    node.insert_child(child.tail)
        load_pictures(tree.root)
        return tree


_COMMENT = next(n for n in Tree("<p><!---->").root.traverse(True) if n.is_comment_node)


def _is_like(one: LexborNode, other: LexborNode) -> bool:
    first, second = (set(node.attrs.sget("class").split()) for node in (one, other))
    return one.tag == other.tag and (first == second or bool(first & second))


def _missing_end_tags(like: LexborNode, source: str) -> int:
    if like.tag in _END_IS_OPTIONAL:
        return 0
    signs = re.findall(rf"<(/?){re.escape(like.tag or '')}[\s>]", source, re.IGNORECASE)
    return signs.count("") - signs.count("/")


def _is_in_template(match: Any) -> bool:
    element = match if etree.iselement(match) else _holder_of(match)
    return element is not None and bool(element.xpath("ancestor::template[not(@shadowrootmode)]"))


def _holder_of(text: Any) -> Any:
    """Return the element that a text or an attribute found by XPath lies in, if there is one."""
    element = text.getparent() if hasattr(text, "getparent") else None
    return element.getparent() if element is not None and text.is_tail else element


def _put_text(text: str, parent: Any, after: Any) -> None:
    if after is None:
        parent.text = text
    else:
        after.tail = text


def _append(parent: Any, node: LexborNode) -> Any:
    if not node.is_element_node:
        parent.append(comment := etree.Comment(""))
        with suppress(ValueError):
            comment.text = node.comment_content
        return comment
    tag = (node.tag or "").lower()
    try:
        return etree.SubElement(parent, tag, node.attributes)  # type: ignore[arg-type]
    except (ValueError, TypeError):
        return etree.SubElement(parent, NOT_IN_NAME.sub("_", tag), _attributes(node))


def _attributes(node: LexborNode) -> dict[str, str]:
    pairs = node.attributes.items()
    return {
        NOT_IN_NAME.sub("_", name): _for_xml(value or bare_value(name)) for name, value in pairs
    }


def _for_xml(text: str) -> str:
    return text if text.isprintable() else NOT_IN_XML.sub(" ", text)
