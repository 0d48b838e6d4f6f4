"""What a person sees of a page: its text, less what attributes and `<style>` hide."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain, groupby
from typing import Any, NamedTuple

import tinycss2  # type: ignore[import-untyped]
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from crawler.extraction.css import Match, Part, ancestry
from crawler.extraction.folds import folded
from crawler.extraction.selectors import BRACKETED

_UNSEEN = {"script", "style", "template", "noscript", "-comment"}
_NOT_PLAIN = {*_UNSEEN, "select"}
_INLINE = {
    *("a", "abbr", "b", "bdi", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "label"),
    *("mark", "q", "s", "small", "span", "strong", "sub", "sup", "time", "u", "var", "wbr"),
}

_NOT_SEEN_AS_WORDS = (
    ".sr-only, .screen-reader-text, .visually-hidden, .visuallyhidden, "
    "[class*=material-icons], [class*=material-symbols]"
)
_TOUCHING = re.compile(r"\0(?<=\S\0)\S")

_LABEL_ATTRIBUTES = ("alt", "aria-label", "title", "data-original-title", "data-bs-title")
SHOWS_NO_VALUE = ("hidden", "password", "submit", "button", "image", "reset")
_TICK_OR_CROSS = re.compile(  # As icon fonts name them.
    r"\b(?:fa|bi|ti|mdi|glyphicon|icon|lucide|octicon)-(?:circle-|square-)?"
    r"(?:(?P<tick>check2?|checkmark|ok|tick|yes)|times|xmark|x|cross|close|remove|no)"
    r"(?:-(?:circle|square|fill|lg|o|sign|bold))*(?![\w-])"
)
_LABEL_CLASS = re.compile(r"(?<![a-z])(?:label|tag|badge|chip|pill)s?(?![a-z])", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d]")

_LAZY_SOURCES = (
    *("data-src", "data-lazy-src", "data-lazy", "data-original", "data-lazyload", "data-echo"),
    *("data-actualsrc", "data-cfsrc"),
)
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_LAZY_ATTRIBUTES = {*_LAZY_SOURCES, *_SOURCE_SETS}
_ADDRESS = re.compile(r"(?!\s*data:).*[./]", re.DOTALL)
_CANDIDATE = re.compile(r"([^\s,]\S*?)(?:,\s|,?\s*$|\s+(\d+(?:\.\d+)?)[wx])")
_PLACEHOLDER = re.compile(
    r"^\s*(?:$|#|data:|about:)|blank|placeholder|spacer|load(?:ing|er)|lazy|pixel|1x1|transparent"
)


def text_of(match: Match, hidden: set[int]) -> Any:
    """Return a match's text with white space tidied, without the hidden nodes inside it."""
    if isinstance(match, Part):
        if isinstance(value := match.value, str):
            return value.strip()
        return int(value) if isinstance(value, float) and value.is_integer() else value
    first = match.first_child
    if first is None:
        return " ".join((match.comment_content or "").split())
    text = first.text_content
    if match.tag in _UNSEEN:
        return (text or "").strip()
    if text is None or first.next is not None:
        text = "".join([piece for piece, _ in pieces_of(match, hidden)])
    return " ".join(text.split())


def cell_text(element: LexborNode, hidden: set[int]) -> str:
    """Like `text_of`, but several labels or links side by side are kept apart by commas."""
    holder, node = element, element.first_child
    # Most cells are one text, perhaps in a link. This finds it at the least cost.
    while node is not None and node.next is None and not (hidden and node.mem_id in hidden):
        if holder.tag in _NOT_PLAIN:
            break
        if (text := node.text_content) is not None:
            return " ".join(text.split())
        holder, node = node, node.first_child
    starts_with_text = node is not None and (node.text_content or "").strip()
    if not starts_with_text and (labels := _labels_in(element, hidden)):
        return _listed(labels)
    return text_of(element, hidden)  # type: ignore[no-any-return]


def text_of_markup(markup: str) -> str:
    """Return what a piece of HTML shows, such as the description in a feed."""
    if "<" not in markup and "&" not in markup:
        return " ".join(markup.split())
    body = LexborHTMLParser(b"<body>" + markup.encode(errors="replace")).body
    assert body
    return str(text_of(body, Styles(body).hidden))


def label_of(element: LexborNode, hidden: set[int]) -> str | bool:
    """Return what an element without text tells a person: by its icons, tick box or input."""
    labels = []
    waiting = [element]
    while waiting:
        node = waiting.pop()
        attributes = node.attributes if node.is_element_node else {}
        kind = (attributes.get("type") or "").lower()
        if node.tag == "input" and kind in ("checkbox", "radio"):
            return "checked" in attributes
        if attributes.get("aria-checked") in ("true", "false"):
            return attributes["aria-checked"] == "true"
        if node.tag == "input":
            labels.append("" if kind in SHOWS_NO_VALUE else attributes.get("value") or "")
        elif label := next(filter(None, map(attributes.get, _LABEL_ATTRIBUTES)), None):
            labels.append(label)
        elif icon := _TICK_OR_CROSS.search(attributes.get("class") or ""):
            if all(outer.tag not in ("a", "button") for outer in ancestry(node)):
                return icon["tick"] is not None
        elif node.tag not in _UNSEEN:
            waiting += reversed([inner for inner in node.iter() if inner.mem_id not in hidden])
    return _listed([" ".join(label.split()) for label in labels])


def load_pictures(root: LexborNode) -> None:
    """Put the address of each lazy picture into its `src`, as the page's script would."""
    for picture in root.css("img"):
        attributes = picture.attributes
        if _LAZY_ATTRIBUTES.isdisjoint(attributes):
            continue
        lazy = map(attributes.get, _LAZY_SOURCES)
        source = next((url for url in lazy if url and _ADDRESS.match(url)), None)
        sets = next(filter(None, map(attributes.get, _SOURCE_SETS)), None)
        if not source and sets and _PLACEHOLDER.search(attributes.get("src") or ""):
            choices = [(float(size or 1), url) for url, size in _CANDIDATE.findall(sets[:5000])]
            source = max((c for c in choices if _ADDRESS.match(c[1])), default=(0, None))[1]
        if source:
            picture.attrs["src"] = source


def _labels_in(element: LexborNode, hidden: set[int]) -> list[str]:
    """Return the texts of the like elements that are all that is in it, or else nothing."""
    parts = [element]
    while len(parts) == 1 and parts[0].is_element_node:
        inner = (node for node in parts[0].iter(include_text=True) if node.mem_id not in hidden)
        parts = [n for n in inner if n.is_element_node or (n.text_content or "").strip()]
    parts = [part for part in parts if part.tag != "br"]
    tags = {part.tag for part in parts}
    if len(tags) != 1 or tags & _UNSEEN or tags == {"option"} or not parts[0].is_element_node:
        return []
    shared = set.intersection(*(set(part.attrs.sget("class").split()) for part in parts))
    is_list = element.tag in ("td", "th", "dd") and (shared or tags <= {"a", "li"})
    names = " ".join(shared) if tags != {"a"} else _classes_around(parts[0])
    if not (is_list or _LABEL_CLASS.search(names)):
        return []
    texts = [text_of(part, hidden) for part in parts]
    # Digits in elements of their own are more often the parts of one value.
    return texts if tags != {"span"} or all(map(_LETTER.search, filter(None, texts))) else []


def _classes_around(link: LexborNode) -> str:
    """A label that is a link may have its class on what holds it, or on what it holds."""
    return " ".join(n.attrs.sget("class") for n in (link.parent, link, *link.iter()) if n)


def _listed(texts: list[str]) -> str:
    return ("; " if any("," in text for text in texts) else ", ").join(filter(None, texts))


def pieces_of(element: LexborNode, hidden: set[int]) -> list[tuple[str, LexborNode]]:
    """Return each text that is shown, with its node, and a space on both sides of a block."""
    pieces = []
    # A stack in place of recursion, because unclosed tags nest without limit.
    entered: list[tuple[LexborNode, bool]] = []
    node = element.first_child
    while node is not None or entered:
        if node is None:
            node, is_block = entered.pop()
            if is_block:
                pieces.append((" ", node))
        elif hidden and node.mem_id in hidden:
            pass
        elif (text := node.text_content) is not None:
            pieces.append((text, node))
        elif (tag := node.tag) == "select":
            chosen = node.css_first("option[selected]") or node.css_first("option")
            pieces.append((f" {chosen.text() if chosen else ''} ", node))
        elif tag not in _UNSEEN:
            if is_block := tag not in _INLINE:
                pieces.append((" ", node))
            entered.append((node, is_block))
            node = node.first_child
            continue
        node = node.next
    return pieces


_TURNED_ON_BY = {
    "display": {"none"},
    "visibility": {"hidden", "collapse"},
    "text-decoration": {"line-through"},
}
_NAME = re.compile(r"[.#](?:[\w-]|\\.)+")
_PSEUDO_ELEMENT = re.compile(r"::|:(?:before|after|first-l)")
_ATTRIBUTE_SPECIFICITY = (1000, 0, 0)  # Of a `style` attribute.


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
        self._unshown = self._hidden()
        self.hidden = self._unshown.keys() - folded(self._unshown)

    def text_of(self, match: Match) -> Any:
        """The same as `text_of(match, hidden)`, but quick for a large element such as a row."""
        if not (isinstance(match, Part) or match.mem_id in self._partly_shown):
            texts = match.text(separator="\0")
            # Where white space parts all the texts, it does not matter which elements are blocks.
            if texts and not _TOUCHING.search(texts):
                return " ".join(texts.replace("\0", "").split())
        return text_of(match, self.hidden)

    @cached_property
    def _partly_shown(self) -> set[int]:
        by_tag = map(self._root.parser.tags, _NOT_PLAIN - {"-comment"})  # Quicker than CSS.
        nodes = chain(self._unshown.values(), *by_tag)
        return {outer.mem_id for node in nodes for outer in ancestry(node)}

    @cached_property
    def struck_out(self) -> set[int]:
        found = self._cascade("text-decoration", "del, s, strike, [style*=line-through i]")
        return {key for key, (_, is_on) in found.items() if is_on}

    @cached_property
    def out_of_sight(self) -> set[int]:
        """The hidden nodes, those only for screen readers, and words that a font draws as icons."""
        return self.hidden | {node.mem_id for node in self._root.css(_NOT_SEEN_AS_WORDS)}

    def _hidden(self) -> dict[int, LexborNode]:
        """Return each node that is not shown, with all that is in it, by its `mem_id`."""
        if not (self._rules or self._root.css_first("[hidden], [style]")):
            return {}
        display = self._cascade("display", "[hidden]:not([hidden=until-found]), [style*=none i]")
        hidden = {key: node for key, (node, is_on) in display.items() if is_on}
        visibility = self._cascade("visibility", "[style*=visibility i]")
        # Unlike `display`, `visibility` can be turned back on further in.
        shown = {key for key, (_, is_on) in visibility.items() if not is_on}
        partly_shown = {n.mem_id for key in shown for n in ancestry(visibility[key][0])}
        invisible = [node for node, is_on in visibility.values() if is_on]
        while invisible:
            if (node := invisible.pop()).mem_id not in partly_shown:
                hidden[node.mem_id] = node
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
            for inline in _inline_rules(attributes.get("style") or ""):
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
    rules: list[Rule] = []
    if not any(name in sheet.lower() for name in _TURNED_ON_BY):
        return rules
    blocks = [(block, False) for block in reversed(tinycss2.parse_stylesheet(sheet, True, True))]
    while blocks:
        block, is_conditional = blocks.pop()
        if block.type == "qualified-rule":
            # Under a condition such as a screen's width, a rule may show but not hide.
            found = _declared(block.prelude, block.content)
            with suppress(RecursionError):  # A selector with brackets nested without end.
                rules += [rule for rule in found if not (is_conditional and rule.is_on)]
        elif block.type == "at-rule" and "print" not in _words(block.prelude):
            inner = tinycss2.parse_rule_list(block.content or [], True, True)
            blocks += [(rule, True) for rule in reversed(inner)]
    return rules


@lru_cache(maxsize=1024)
def _inline_rules(style: str) -> list[Rule]:
    return [
        Rule("", frozenset(), name, is_on, (is_important, _ATTRIBUTE_SPECIFICITY))
        for name, is_on, is_important in _switches(style)
    ]


def _declared(prelude: list[Any], content: list[Any]) -> Iterator[Rule]:
    switches = list(_switches(content))
    for is_comma, tokens in groupby(prelude if switches else (), lambda token: token == ","):
        if is_comma or _PSEUDO_ELEMENT.search(selector := tinycss2.serialize(tokens).strip()):
            continue
        outline = BRACKETED.sub("", selector)
        names = frozenset(name for name in _NAME.findall(outline) if "\\" not in name)
        specificity = (
            outline.count("#"),
            outline.count(".") + outline.count(":") + selector.count("["),
            len(re.findall(r"(?:^|[\s>+~])\w", outline)),
        )
        for name, is_on, is_important in switches:
            yield Rule(selector, names, name, is_on, (is_important, specificity))


def _switches(declarations: str | list[Any]) -> Iterator[tuple[str, bool, bool]]:
    """Yield each property that can hide or strike out, whether it does, and its `!important`."""
    for found in tinycss2.parse_blocks_contents(declarations):
        name = found.lower_name.removesuffix("-line") if found.type == "declaration" else ""
        if name in _TURNED_ON_BY:
            yield name, bool(_TURNED_ON_BY[name] & _words(found.value)), found.important


def _words(tokens: list[Any]) -> set[str]:
    return {token.lower_value for token in tokens if token.type == "ident"}
