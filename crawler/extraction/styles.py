"""Which elements a page hides or strikes out, by their attributes and its own `<style>`."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode, SelectolaxError

from crawler.extraction.css import ancestry
from crawler.extraction.selectors import BRACKETED

_TURNED_ON_BY = {
    "display": re.compile("none"),
    "visibility": re.compile("hidden|collapse"),
    "text-decoration": re.compile("line-through"),
}
_DECLARATION = re.compile(
    r"(?:^|;)\s*(display|visibility|text-decoration)(?:-line)?\s*:([^;!]*)(!\s*important)?"
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_BLOCK_EDGE = re.compile(r"([^{}]*)([{}]|\Z)")
_NAME = re.compile(r"[.#](?:[\w-]|\\.)+")
_PSEUDO_ELEMENT = re.compile(r"::|:(?:before|after|first-l)")
_INLINE = (1000, 0, 0)  # The specificity of a `style` attribute.


class Rule(NamedTuple):
    selector: str
    names: frozenset[str]  # The classes and ids without which it cannot match.
    property: str
    is_on: bool  # It hides, or strikes out.
    weight: tuple[bool, tuple[int, int, int]]  # `!important`, and specificity.


class Styles:
    def __init__(self, root: LexborNode) -> None:
        self._root = root
        sheets = (style.text() for style in root.css("style") if _is_for_screens(style))
        self._rules = [rule for sheet in sheets for rule in _rules_of(sheet)]
        self.hidden = self._hidden()

    @cached_property
    def struck_out(self) -> set[int]:
        found = self._cascade("text-decoration", "del, s, strike, [style*=line-through i]")
        return {key for key, (_, is_on) in found.items() if is_on}

    def _hidden(self) -> set[int]:
        """Return the `mem_id` of each node that is not shown, with all that is in it."""
        if not (self._rules or self._root.css_first("[hidden], [style]")):
            return set()
        display = self._cascade("display", "[hidden]:not([hidden=until-found]), [style*=none i]")
        hidden = {key for key, (_, is_on) in display.items() if is_on}
        visibility = self._cascade("visibility", "[style*=visibility i]")
        # Unlike `display`, `visibility` can be turned back on further in.
        shown = {key for key, (_, is_on) in visibility.items() if not is_on}
        partly_shown = {n.mem_id for key in shown for n in ancestry(visibility[key][0])}
        invisible = [node for node, is_on in visibility.values() if is_on]
        while invisible:
            if (node := invisible.pop()).mem_id not in partly_shown:
                hidden.add(node.mem_id)
            elif node.mem_id not in shown:
                invisible += node.iter(include_text=True)
        return hidden

    def _cascade(self, name: str, candidates: str) -> dict[int, tuple[LexborNode, bool]]:
        """Say of each element that may have a property turned on whether it is."""
        nodes = {node.mem_id: node for node in self._root.css(candidates)}
        rules = [rule for rule in self._rules if rule.property == name]
        winners: dict[int, Rule] = {}
        if nodes or any(rule.is_on for rule in rules):
            for rule in sorted(rules, key=lambda rule: rule.weight):
                for node in self._matching(rule):
                    winners[node.mem_id] = rule
                    if rule.is_on or name == "visibility":
                        nodes[node.mem_id] = node
        found = {}
        for key, node in nodes.items():
            attributes, winner = node.attributes, winners.get(key)
            for inline in _declared("", attributes.get("style") or "", _INLINE):
                if inline.property == name and (not winner or inline.weight >= winner.weight):
                    winner = inline
            if winner:
                found[key] = node, winner.is_on
            elif name == "display":
                found[key] = node, "hidden" in attributes
            elif name == "text-decoration":
                found[key] = node, node.tag in ("del", "s", "strike")
        return found

    def _matching(self, rule: Rule) -> list[LexborNode]:
        if len(self._rules) > 20 and not rule.names <= self._names:
            return []
        try:
            return self._root.css(rule.selector)
        except SelectolaxError:
            return []

    @cached_property
    def _names(self) -> set[str]:
        """The page's classes and ids, which spare a search for most rules of a long sheet."""
        classes = " ".join({node.attrs.sget("class") for node in self._root.css("[class]")})
        ids = {f"#{node.id}" for node in self._root.css("[id]")}
        return ids | {f".{name}" for name in classes.split()}


def _is_for_screens(style: LexborNode) -> bool:
    media = (style.attributes.get("media") or "all").strip().lower()
    return media in ("all", "screen") and all(n.tag != "noscript" for n in ancestry(style))


@lru_cache(maxsize=32)  # The pages of a site have the same sheets.
def _rules_of(sheet: str) -> list[Rule]:
    """Under a condition such as a screen's width, a rule may show an element but not hide it."""
    rules, around = [], []
    for text, edge in _BLOCK_EDGE.findall(_COMMENT.sub("", sheet)):
        if edge == "{":
            around.append(text.rpartition(";")[2].strip())
        elif around:
            selectors = around.pop()
            if not all(outer.startswith("@") and "print" not in outer for outer in around):
                continue
            if _DECLARATION.search(text.lower()):
                found = (rule for s in _split(selectors) for rule in _declared(s, text))
                rules += [rule for rule in found if not (around and rule.is_on)]
    return rules


def _split(selectors: str) -> list[str]:
    parts = re.findall(r"(?:\([^()]*\)|\[[^\[\]]*\]|[^,])+", selectors)
    return [part.strip() for part in parts if not _PSEUDO_ELEMENT.search(part)]


def _declared(
    selector: str, declarations: str, specificity: tuple[int, int, int] | None = None
) -> Iterator[Rule]:
    outline = BRACKETED.sub("", selector)
    names = frozenset(name for name in _NAME.findall(outline) if "\\" not in name)
    specificity = specificity or (
        outline.count("#"),
        outline.count(".") + outline.count(":") + selector.count("["),
        len(re.findall(r"(?:^|[\s>+~])\w", outline)),
    )
    for name, value, important in _DECLARATION.findall(_COMMENT.sub("", declarations).lower()):
        is_on = bool(_TURNED_ON_BY[name].search(value))
        yield Rule(selector, names, name, is_on, (bool(important), specificity))
