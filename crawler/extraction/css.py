"""Runs plain CSS selectors in lexbor, once for a page rather than once for each row.

The results are those of the selector's XPath, which runs everything that is not plain.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode

_NAME = r"[A-Za-z_][\w-]*"
_VALUE = rf"""{_NAME}|"[^"\\\n]+"|'[^'\\\n]+'"""
_TEST = rf"[.#]{_NAME}|\[[a-z][a-z0-9_-]*(?:[~^$*]?=(?:{_VALUE}))?\]"
_POSITION = r":(?:first|last)-(?:child|of-type)|:nth-(?:child|of-type)\((?:\d{1,4}|odd|even)\)"
_CONDITION = rf"(?:{_TEST}|{_POSITION}|:not\((?:{_TEST}|{_POSITION})\))"
_COMPOUND = rf"(?:{_NAME}{_CONDITION}*|{_CONDITION}+)"
_STEP = re.compile(rf"( *> *| +|^)({_COMPOUND})")
_PLAIN = re.compile(
    rf"(?P<path>{_COMPOUND}(?:(?: *> *| +){_COMPOUND})*)"
    r"(?:(?P<text>::text)|::attr\((?P<attribute>[a-z][a-z0-9_-]*)\))?"
)


class Part(NamedTuple):
    """A match that is no element, such as an attribute, and the element that holds it."""

    value: Any  # A text or a number, or any JSON from a script.
    element: LexborNode


Match = LexborNode | Part
# The elements that each path has found in a page. A link's text and its address share one.
Known = dict[object, list[tuple[LexborNode, LexborNode]]]


class PlainCss(NamedTuple):
    """Compound selectors joined by ` ` or `>`, and perhaps `::text` or `::attr()`."""

    first: str
    further: tuple[tuple[bool, str], ...]  # Whether it must be a child, and the compound.
    wants_text: bool
    attribute: str | None
    names: tuple[str, ...]  # Classes and ids that a page must have.

    @classmethod
    def parse(cls, text: str) -> "PlainCss | None":
        if not (plain := _PLAIN.fullmatch(text)):
            return None
        (_, first), *steps = _STEP.findall(plain["path"])
        further = tuple((">" in combinator, compound) for combinator, compound in steps)
        names = re.findall(r"[.#]([\w-]+)", re.sub(r"[(\[].*[)\]]", " ", plain["path"]))
        return cls(first, further, bool(plain["text"]), plain["attribute"], tuple(names))

    def select(self, root: LexborNode, rows: list[LexborNode], known: Known) -> list[list[Match]]:
        """Return the matches of each row. Every step of a match lies in the row, or is the row."""
        matches = self._matches(self._known_paths(root, known))
        if len(rows) == 1 and rows[0].mem_id == root.mem_id:
            return [[match for match, _ in matches]]
        found: dict[int, list[Match]] = {row.mem_id: [] for row in rows}
        may_nest = not share_a_parent(rows)
        outer: LexborNode | None
        for match, outer in matches:
            while outer is not None:
                if (in_row := found.get(outer.mem_id)) is not None:
                    in_row.append(match)
                    if not may_nest:
                        break
                outer = outer.parent
        return list(found.values())

    def one_in_each(
        self, root: LexborNode, rows: list[LexborNode], known: Known
    ) -> list[LexborNode] | None:
        """Return the element that matches in each of some siblings, if the page has just these."""
        if len(paths := self._known_paths(root, known)) != len(rows):
            return None
        outer: LexborNode | None
        for row, (_, outer) in zip(rows, paths, strict=True):
            wanted = row.mem_id
            while outer is not None and outer.mem_id != wanted:
                outer = outer.parent
            if outer is None:
                return None
        return [node for node, _ in paths]

    def by_cell(self, root: LexborNode) -> dict[int, list[Match]]:
        """Return the matches in the page, by the `mem_id` of the cell that is their first step."""
        found: dict[int, list[Match]] = {}
        is_anchored = not self.further or self.further[0][0]
        for tag in "td", "th":  # lexbor's `:is(td, th) a` misses all but children.
            css = self._replace(first=self.first.replace("td", tag, 1))
            for match, start in css._matches(css._paths(root)):
                # Only the nearest start is known, and the cell of an outer table matches too.
                for node in [start] if is_anchored else ancestry(start):
                    if node.tag == tag:
                        found.setdefault(node.mem_id, []).append(match)
        return found

    def _known_paths(self, root: LexborNode, known: Known) -> list[tuple[LexborNode, LexborNode]]:
        if (paths := known.get((self.first, self.further))) is None:
            paths = known[self.first, self.further] = self._paths(root)
        return paths

    def _paths(self, root: LexborNode) -> list[tuple[LexborNode, LexborNode]]:
        """Return each element that matches, with the nearest match of the first step."""
        paths = [(node, node) for node in root.css(self.first)]
        path = self.first
        for is_child, compound in self.further:
            path += f" > {compound}" if is_child else f" {compound}"
            starts = {node.mem_id: start for node, start in paths}
            paths = []
            for node in root.css(path) if starts else ():
                outer = node.parent
                while outer is not None and not is_child and outer.mem_id not in starts:
                    outer = outer.parent
                if outer is not None and outer.mem_id in starts:
                    paths.append((node, starts[outer.mem_id]))
        return paths

    def _matches(
        self, paths: list[tuple[LexborNode, LexborNode]]
    ) -> Sequence[tuple[Match, LexborNode]]:
        if name := self.attribute:
            return [
                (Part(attributes[name] or bare_value(name), node), start)
                for node, start in paths
                if name in (attributes := node.attributes)
            ]
        return list(_own_texts(paths)) if self.wants_text else paths


def _own_texts(paths: list[tuple[LexborNode, LexborNode]]) -> Iterator[tuple[Part, LexborNode]]:
    """Yield the elements' texts in the order of the page, also where the elements nest."""
    starts = {node.mem_id: start for node, start in paths}
    seen: set[int] = set()
    for element, start in paths:
        only = None if seen else element.first_child  # The usual case: nothing but a text inside.
        if only and only.next is None and (text := only.text_content):
            yield Part(text, element), start
            continue
        for node in () if element.mem_id in seen else element.traverse(include_text=True):
            seen.add(node.mem_id)
            if (text := node.text_content) and (parent := node.parent) and parent.mem_id in starts:
                yield Part(text, parent), starts[parent.mem_id]


def ancestry(node: LexborNode | None) -> Iterator[LexborNode]:
    """Yield a node and all that lie around it, from the inside out."""
    while node is not None:
        yield node
        node = node.parent


def elements_among(matches: Iterable[object] | None) -> list[LexborNode]:
    """A selector may also give texts, attributes or JSON."""
    return [match for match in matches or () if isinstance(match, LexborNode)]


def bare_value(attribute: str) -> str:
    """The value of an attribute that is written without one: `checked` reads as "checked"."""
    is_switch = attribute in ("checked", "disabled", "multiple", "readonly", "selected")
    return attribute if is_switch else ""


def share_a_parent(nodes: list[LexborNode]) -> bool:
    return len({parent.mem_id for node in nodes if (parent := node.parent)}) <= 1
