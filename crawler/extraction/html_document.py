"""The rows, values and links of an HTML page, as a person sees them in a browser."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, repeat
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.extraction import ExtractionError
from crawler.extraction.css import Match, Part, ancestry, elements_among, share_a_parent
from crawler.extraction.fields import Field
from crawler.extraction.links import LinkBase
from crawler.extraction.looks import LOGIN_PAGE
from crawler.extraction.numbers import Notation, number_text
from crawler.extraction.remarks import Remarks, explain_html_miss, explain_json_miss
from crawler.extraction.script_json import json_in_script
from crawler.extraction.selectors import Selector
from crawler.extraction.text import cell_text, label_of, text_of
from crawler.extraction.titles import title_of
from crawler.extraction.trees import Markup, Tree, swallowed_rows

_TBODY = re.compile("<tbody", re.IGNORECASE)
_PASSWORD = re.compile(rb"<input\b[^<>]*\btype\s*=\s*[\"']?password")
_CHALLENGE_WORDS = (
    *(b"captcha", b"challenge-platform", b"cf-chl", b"cf-turnstile", b"just a moment"),
    "验证码".encode(),
)
_CHALLENGE = re.compile(rb"are you (?:a )?(?:human|robot)|verify (?:that )?you are (?:a )?human")
_TROUBLE = re.compile(
    r"\b(?:error|unavailable|maintenance|denied|forbidden|too many requests"
    r"|log ?in|sign ?in)\b|登录",
    re.IGNORECASE,
)


class HtmlDocument:
    """Selectors run on the tree that a browser builds, or on the source's if only that has a match.

    A selector runs once for all the rows, when its value is first asked for in one of them.
    """

    def __init__(
        self,
        url: str,
        markup: Markup,
        encoding: str = "utf-8",
        column_names: Sequence[str] = (),
    ) -> None:
        self._url, self._text, self._encoding = url, markup.text, encoding
        self._markup, self._is_shared = markup, True
        self._column_names = column_names
        self.remarks = Remarks()
        self._items: Selector | None = None
        self._rows: list[LexborNode] = []
        self._row_numbers: dict[int, int] = {}
        self._are_rows_siblings = True
        self._columns: dict[int, tuple[object, list[Any]]] = {}

    @property
    def tree(self) -> Tree:
        return self._markup.tree

    @property
    def size(self) -> int:
        return len(self._text)

    @property
    def root(self) -> LexborNode:
        return self.tree.root

    def rows(self, selector: Selector) -> list[Any] | None:
        tree, (found,) = self._select(selector, [self.root])
        if not found and self._markup.is_fragment:
            tree, found = self.tree, self._rows_of_fragment(selector)
        is_broken = _are_emptied(found) or _are_copied(found)
        if is_broken and (written := self._select_in_source(selector, [self.root])):
            tree, (found,) = written
        elements = elements_among(found)
        if elements and (swallowed := swallowed_rows(elements, self._text)):
            if self._is_shared:  # Other readers of the page must not see its elements move.
                self._markup, self._is_shared = Markup(self._text, self._markup.language), False
                return self.rows(selector)
            tree.move_out(*swallowed)
        rows = _shown(found, tree, selector, tree.root)
        self.remarks.hidden_rows = len(found) - len(rows)
        self._items, self._columns = selector, {}
        self._rows = elements_among(rows)
        self._row_numbers = {row.mem_id: number for number, row in enumerate(self._rows)}
        self._are_rows_siblings = share_a_parent(self._rows)
        return rows

    def whole(self, row: Any) -> dict[str, Any]:
        return {"text": self._tree_of(row).styles.text_of(row)}

    def value(self, field: Field, row: Any) -> Any:
        if isinstance(row, Part):
            return field.value([])
        if (number := self._row_numbers.get(row.mem_id)) is None:
            return self._values(field, [row])[0]
        if id(field) not in self._columns:
            self._columns[id(field)] = field, self._values(field, self._rows)
        return self._columns[id(field)][1][number]

    def column(self, field: Field, rows: list[Any]) -> list[Any]:
        """Return a field's value in each row."""
        if rows and len(rows) == len(self._rows) and rows[0] is self._rows[0]:
            return self._values(field, self._rows)
        return [self.value(field, row) for row in rows]

    def links(self, selector: Selector, row: Any) -> list[str]:
        if isinstance(row, Part):
            return []
        if (number := self._row_numbers.get(row.mem_id)) is None:
            links, hidden = self._links(selector, [row])
            self.remarks.hidden_rows += hidden
            return links[0]
        if id(selector) not in self._columns:
            self._columns[id(selector)] = selector, self._links(selector, self._rows)[0]
        return list(self._columns[id(selector)][1][number])

    def column_names(self) -> list[str]:
        """Return the header over the rows that were last selected, for `Page.column_names`."""
        return self._tree_of(self._rows[0]).columns.names(self._rows[0]) if self._rows else []

    def labelled_links(self, selector: Selector) -> list[tuple[str, str]]:
        """Return the page's links that match, each with its text. A closed menu counts too."""
        _, (found,) = self._select(selector, [self.root])
        return [
            (self._base.resolve(link), text_of(_element_of(match), set()))
            for match in found
            if (link := _link_of(match))
        ]

    def shows(self, selector: Selector) -> bool:
        """Say whether a browser shows any match."""
        tree, (found,) = self._select(selector, [self.root])
        return any(
            tree.styles.hidden.isdisjoint(node.mem_id for node in ancestry(_element_of(match)))
            for match in found
        )

    def next_link(self, selector: Selector | None) -> str | None:
        if selector:
            (links,), _ = self._links(selector, [self.root])
        else:
            found = (n for n in self.root.css("[rel~=next i][href]") if n.tag in ("a", "link"))
            links = [self._base.resolve(link) for link in map(_link_of, found) if link]
        return next((link for link in links if not link.startswith("javascript:")), None)

    def resolve(self, link: str) -> str:
        return self._base.resolve(link)

    def explain_miss(self, selector: Selector, rows: list[Any] | None = None) -> str:
        """Say what comes nearest to a selector that matches nothing in the page, or in its rows."""
        if selector.into_json:
            scripts, path = selector.into_json
            _, (found,) = self._select(scripts, [self.root])
            if values := [value for m in found if (value := json_in_script(text_of(m, set())))]:
                return explain_json_miss(path, values)
            return f"{scripts.text!r} matches nothing that holds JSON."
        scopes = elements_among(rows) or [self.root]

        if "<" not in self._text and "\n" in self._text.strip():
            return "The answer is plain text. If it is CSV, write items=@ for its lines."
        if column := selector.column:
            columns = self._tree_of(scopes[0]).columns
            if not any(columns.cells(row, column.header, column.nth) for row in scopes):
                names = ", ".join(map(repr, filter(None, columns.names(scopes[0]))))
                return f"The headers are {names[:500]}." if names else "The rows have no header."

        def count(other: Selector, within: list[LexborNode] = scopes) -> int:
            return sum(map(len, self._select(other, within)[1]))

        if rows and selector.xpath and not count(selector) and count(selector, [self.root]):
            return "It matches on the page, but not inside a row."
        text = text_of(self.root, self.tree.styles.hidden)
        return explain_html_miss(selector, self.tree.lxml.root, text, count)

    def warning_signs(self) -> list[str]:
        """Name what makes this look like a wall or an error, rather than a list."""
        text, data = self._text, self._text.encode(errors="replace").lower()  # Quicker as bytes.
        signs = {
            LOGIN_PAGE: b"password" in data and _PASSWORD.search(data),
            "a challenge": any(map(data.__contains__, _CHALLENGE_WORDS))
            or ((b"are you" in data or b"verify " in data) and _CHALLENGE.search(data)),
            "an error or login page": _TROUBLE.search(title_of(text) or ""),
        }
        return [name for name, found in signs.items() if found]

    @cached_property
    def _base(self) -> LinkBase:
        return LinkBase(self._url, self._encoding, self.tree.base_href)

    def _rows_of_fragment(self, selector: Selector) -> list[Match]:
        """Rows that a script appends come without the list that their selector starts with."""
        for tail in selector.tails:
            (found,) = self.tree.select(tail, [self.root])
            rows = [row for row in found if isinstance(row, LexborNode) and _is_outermost(row)]
            # A lone `div` or `p` is as likely a notice.
            is_generic = tail.text.lstrip("/") in ("div", "p", "span", "a", "*")
            if len(rows) >= (2 if is_generic else 1):
                return list(rows)
        return []

    def _assume_header(self, rows: list[LexborNode]) -> None:
        """Rows that come without their table stand under the header of the list's first page."""
        if self.root.css_first("thead, tr:first-child > th + th"):
            return
        if not self._column_names:
            raise ExtractionError(
                "The rows come without their table, so no header names their columns. "
                "Select the cells by their place, as in td:nth-child(2)."
            )
        self.tree.columns.assume(rows[0], self._column_names)

    def _tree_of(self, match: Match) -> Tree:
        tree = self._markup.tree
        return tree if _element_of(match).parser is tree.parser else self._markup.source.tree

    def _values(self, field: Field, rows: list[LexborNode]) -> list[Any]:
        if field.is_plain and (values := self._one_in_each(field.selector, rows)):
            return values
        selector, options = field.selector, field.options
        tree, found = self._select(selector, rows)
        styles, doubts = tree.styles, self.remarks.doubts[field.name]
        # A gallery shows one picture at a time, and `all` asks for the address of each.
        keeps_hidden = options.all and selector.selects_attributes
        passed_over = styles.hidden
        if options.number and not options.all:
            passed_over = passed_over | styles.struck_out
        if passed_over and not keeps_hidden:
            pairs = zip(found, rows, strict=True)
            found = [_shown(matches, tree, selector, row, passed_over) for matches, row in pairs]

        # Words for a screen reader repeat or explain a table's cell, unless they are all it has.
        unseen = styles.out_of_sight if selector.column else styles.hidden

        def read(match: Match) -> Any:
            if isinstance(match, Part):
                text = text_of(match, styles.hidden)
                return self._base.readable(str(text)) if selector.selects_links else text
            if options.number:
                return number_text(match, styles, unseen)
            return cell_text(match, unseen)

        def label(element: LexborNode) -> Any:
            return text_of(element, styles.hidden) or label_of(element, styles.hidden)

        def read_all(matches: list[Match]) -> list[Any]:
            """An icon or a control speaks only where there is no text."""
            if any(texts := list(map(read, matches))):
                return texts
            return [read(m) if isinstance(m, Part) else label(m) for m in matches]

        if field.is_plain:  # Most cells have one match with a text, which is then the value.
            return [(len(ms) == 1 and read(ms[0])) or field.value(read_all(ms)) for ms in found]
        is_data = selector.selects_attributes or selector.into_json is not None
        if field.has_markup and not is_data:  # An element's text has been read once already.
            field = replace(field, has_markup=False)
        notation = Notation(self._markup.language if options.number else "", is_data)
        return field.values(list(map(read_all, found)), doubts, notation)

    def _one_in_each(self, selector: Selector, rows: list[LexborNode]) -> list[str] | None:
        """Read the usual column at the least cost: one element with a text in every row."""
        css, tree = selector.css, self._tree_of(rows[0])
        if not css or selector.names_columns or selector.into_json or "tbody" in selector.text:
            return None
        are_siblings = self._are_rows_siblings if rows is self._rows else share_a_parent(rows)
        if not (are_siblings and (nodes := css.one_in_each(tree.root, rows, tree.known))):
            return None
        if name := css.attribute:
            texts = [(node.attributes.get(name) or "").strip() for node in nodes]
        elif css.wants_text:
            inner = (node.first_child for node in nodes)
            texts = [(n.text_content or "").strip() if n and not n.next else "" for n in inner]
        else:
            texts = list(map(cell_text, nodes, repeat(tree.styles.hidden)))
        if not all(texts):
            return None
        return list(map(self._base.readable, texts)) if selector.selects_links else texts

    def _links(self, selector: Selector, rows: list[LexborNode]) -> tuple[list[list[str]], int]:
        """Return the links of each row, and how many others are hidden."""
        tree, found = self._select(selector, rows)
        links, hidden = [], 0
        for row, matches in zip(rows, found, strict=True):
            matches = [match for match in matches if _link_of(match)]
            shown = [_link_of(match) for match in _shown(matches, tree, selector, row)]
            if len(shown) < len(matches):
                hidden += len(set(map(_link_of, matches)) - set(shown))
            links.append([self._base.resolve(link) for link in shown])
        return links, hidden

    def _select(self, selector: Selector, rows: list[LexborNode]) -> tuple[Tree, list[list[Match]]]:
        tree = self._tree_of(rows[0])
        if selector.names_columns and self._markup.is_bare_rows:
            self._assume_header(rows)
        found = tree.select(selector, rows)
        if selector.css and all(found) and not (selector.css.attribute or "tbody" in selector.text):
            return tree, found  # The usual case: every row has it.
        filled = 0 if self._may_mean_written_tbody(selector) else sum(map(_has_content, found))
        if filled < len(rows) and self._may_fit_source(selector, filled):
            return self._select_in_source(selector, rows, filled) or (tree, found)
        return tree, found

    def _may_fit_source(self, selector: Selector, filled: int) -> bool:
        """Spare a second parse where a field is simply absent, from some rows or from the page."""
        if not (css := selector.css):
            return True
        return all(name in self._text for name in css.names) and bool(css.further or not filled)

    def _may_mean_written_tbody(self, selector: Selector) -> bool:
        """Where only some tables have a `tbody` in the source, it tells them from the others."""
        if "tbody" not in selector.text:
            return False
        return 0 < len(_TBODY.findall(self._text)) < len(self.root.css("tbody"))

    def _select_in_source(
        self, selector: Selector, rows: list[LexborNode], filled: int = 0
    ) -> tuple[Tree, list[list[Match]]] | None:
        """Return the matches in the source's tree, if more than `filled` rows have one there."""
        if selector.into_json or selector.names_columns or rows[0].parser is not self.tree.parser:
            return None
        is_whole_page = rows[0].mem_id == self.root.mem_id
        items = None if is_whole_page else self._items
        if not is_whole_page and rows is not self._rows:
            return None
        if self._markup.source.rows_with(selector, items) <= filled:
            return None
        tree = self._markup.source.tree
        twins = [tree.root]
        if items:
            shown = _shown(tree.select(items, twins)[0], tree, items, tree.root)
            twins = elements_among(shown)
        return (tree, tree.select(selector, twins)) if len(twins) == len(rows) else None


def _shown(
    matches: list[Match],
    tree: Tree,
    selector: Selector,
    row: LexborNode,
    hidden: set[int] | None = None,
) -> list[Match]:
    """Leave out hidden matches, unless the selector, or one of its alternatives, has no others."""
    hidden = tree.styles.hidden if hidden is None else hidden
    if not hidden or len(matches) < 2:
        return matches
    # Counted, so that what is hidden in a hidden row is told from the rest of it.
    layers = [sum(n.mem_id in hidden for n in ancestry(_element_of(m))) for m in matches]
    if (fewest := min(layers)) == max(layers):
        return matches
    shown = {_element_of(m).mem_id for m, n in zip(matches, layers, strict=True) if n == fewest}
    for other in selector.alternatives if row.parser is tree.parser else ():
        (own,) = tree.select(other, [row]) if other.column else [tree.lxml.select(other, row)]
        found = _shown(own, tree, other, row, hidden)
        shown |= {_element_of(match).mem_id for match in found}
    return [match for match in matches if _element_of(match).mem_id in shown]


def _is_outermost(row: LexborNode) -> bool:
    """Say whether nothing is around a row of a fragment but wrappers of its own."""
    for node in ancestry(row):
        if not (parent := node.parent) or parent.tag in ("body", "tbody"):
            return not any(outer.tag in ("td", "th") for outer in ancestry(parent))
        if any(other.is_element_node and other.mem_id != node.mem_id for other in parent.iter()):
            return False
    return False


def _element_of(match: Match) -> LexborNode:
    return match.element if isinstance(match, Part) else match


def _has_content(matches: list[Match]) -> bool:
    """XPath's `string()` and `count()` answer a miss with "" and 0."""
    for match in matches:  # noqa: SIM110  It runs for every cell.
        if type(match) is not Part or match.value:
            return True
    return False


def _are_emptied(rows: list[Match]) -> bool:
    """A browser empties a `form` or a `div` that the source puts around a table's rows."""
    return bool(rows) and all(
        isinstance(row, LexborNode) and not row.first_child and row.tag not in ("img", "input")
        for row in rows
    )


def _are_copied(rows: list[Match]) -> bool:
    """A browser splits a link that has another link inside it into several."""
    links = [row.attributes for row in rows if isinstance(row, LexborNode) and row.tag == "a"]
    return any(one == other for one, other in pairwise(links))


def _link_of(match: Match) -> str:
    """Return where a match leads, or an empty string if that is not another page."""
    if isinstance(match, Part):
        link = match.value if isinstance(match.value, str) else ""
    else:
        holder = match.css_first("[href]")
        link = (holder.attributes.get("href") or "") if holder else ""
    return "" if link.lstrip().startswith("#") else link.strip()
