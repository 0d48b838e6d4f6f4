"""A page's elements and texts: their sizes, their shapes, and the labels that they carry."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

from selectolax.lexbor import LexborNode

from crawler.detection.markup_names import frailty, lasting_classes, words_in
from crawler.extraction.css import elements_among
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.selectors import Selector
from crawler.extraction.text import label_of as caption_of
from crawler.extraction.text import text_of
from crawler.extraction.trees import Tree

TEXT = "#text"
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
EMPHASIS = frozenset({"b", "strong", "i", "em", "u", "mark", "font", "sub", "sup", "code", "wbr"})
INLINE = EMPHASIS | {TEXT, "a", "span", "small", "abbr", "time", "cite", "img", "ins", "del", "s"}
LINK_ATTRIBUTES = {"a": "href", "link": "href", "enclosure": "url"}  # The last two are of feeds.
USUAL = 0.7  # What this share of the rows has is usual for them.
LONGEST_LINE = 150  # Characters. A longer text is a passage, and no value.
_FORMATTING = EMPHASIS | {"span", "center", "small", "big", "blockquote"}
_WITHOUT_DATA = frozenset(
    {"head", "script", "style", "template", "noscript", "svg", "select", "textarea", "iframe"}
)
_PREFIX = re.compile(r"""[^\W\d][^:：\d"\xa0]{0,38}(?::(?!\S)|：)""")
_PLAIN = re.compile(r"""[^\W\d][^"\xa0]{0,39}""")
_XML_SPACE = re.compile("[ \t\r\n]+")
_MOST_CAPTIONS = 8
_MAX_DEPTH = 120  # Unclosed tags nest without limit.
_NOTHING: Any = ()
_Item = TypeVar("_Item")


class Element:
    """An element, or with the tag `TEXT`, a text that is more than white space."""

    attributes: dict[str, str | None] = {}  # noqa: RUF012  Shared by texts, and never changed.
    classes: tuple[str, ...] = ()
    children: list["Element"] = _NOTHING  # Elements only.
    parts: list["Element"] = _NOTHING  # Elements and texts.
    position = 0  # As `:nth-child` counts.
    number = 0  # In the order of the page.
    size = 0  # Characters of text that are shown in it.
    linked_size = 0  # Those of them that lie in links.
    links = 0
    images = 0
    link = ""
    is_hidden = False  # By its own style. What lies in it is not marked.
    source_text = ""
    has_muted_text = False  # Its text, read whole, would take in that of a control.

    def __init__(self, tag: str, node: LexborNode, parent: "Element | None") -> None:
        self.tag, self.node, self.parent = tag, node, parent

    @property
    def has_content(self) -> bool:
        return bool(self.size or self.links or self.images) and not self.is_hidden

    @property
    def first_link(self) -> str:
        return next((inner.link for inner in self.walk() if inner.link), "") if self.links else ""

    @property
    def href(self) -> str:
        """Where it leads, even if that is a command and so no `link`."""
        return self.attributes.get("href") or ""

    @property
    def start(self) -> "Element":
        """Its first part that has text, or else itself."""
        return next((part for part in self.parts if part.size), self)

    @property
    def is_formatting(self) -> bool:
        """Say whether it only sets a look. Editors leave these around some rows and not others."""
        return self.tag in _FORMATTING and self.kind == self.tag

    @cached_property
    def text(self) -> str:
        if self.tag == TEXT:
            return " ".join(self.source_text.split())
        return " ".join([part.text for part in self.parts if part.size and not part.is_hidden])

    @cached_property
    def kind(self) -> str:
        """Its tag and its most telling class."""
        telling = self.classes and frailty(self.classes[0]) < 2
        return f"{self.tag}.{self.classes[0]}" if telling else self.tag

    @cached_property
    def shape(self) -> frozenset[str]:
        """The kinds of all that has content in it. Rows of one list have much the same shape."""
        inner = [child for child in self.children if child.has_content]
        kinds = ("a" if c.link else c.kind for c in inner if c.tag not in EMPHASIS)
        return frozenset(kinds).union(*(child.shape for child in inner))

    @cached_property
    def caption(self) -> str:
        """What it tells a person who sees no text in it: by icons, a tick box or an input."""
        return str(text_of(self.node, set()) or caption_of(self.node, set()))

    def mute(self, record: list["Element"], is_read: bool) -> None:
        """Count it as hidden within its record. `is_read` says that extraction does not."""
        self.is_hidden = True
        for outer in self.ancestors():
            outer.size -= self.size
            outer.linked_size -= self.linked_size
            outer.links -= self.links
            outer.images -= self.images
            outer.has_muted_text |= is_read and self.size > 0
            for measure in ("text", "shape"):
                vars(outer).pop(measure, None)
            if outer in record or outer.is_hidden:
                break

    def ancestors(self) -> Iterator["Element"]:
        outer = self.parent
        while outer:
            yield outer
            outer = outer.parent

    def walk(self, *, hidden_too: bool = False) -> Iterator["Element"]:
        """Yield this element and those in it, in the order of the page."""
        waiting = [self]
        while waiting:
            yield (element := waiting.pop())
            waiting += [c for c in reversed(element.children) if hidden_too or not c.is_hidden]


class Root(Element):
    def __init__(self, tree: Tree) -> None:
        super().__init__("html", tree.root, None)
        self.tree = tree


def read_elements(document: HtmlDocument) -> Root:
    root = Root(document.tree)
    _fill(root, document.tree.styles.hidden, 0)
    for number, element in enumerate(root.walk(hidden_too=True)):
        element.number = number
    return root


def as_built(document: HtmlDocument, items: Selector, rows: list[Any]) -> list[LexborNode]:
    """Return rows in the tree that a browser builds. Extraction may have taken the source's."""
    if rows and isinstance(rows[0], LexborNode) and rows[0].parser is not document.tree.parser:
        (built,) = document.tree.select(items, [document.root])
        rows = built if len(built) == len(rows) else []
    return elements_among(rows)


def link_form(link: str) -> str:
    """Return what the links to like pages share: their folder, and the first key of the query."""
    path, _, query = link.partition("?")
    return re.sub(r"\d+|[^/]*$", "", path.rstrip("/")) + query.partition("=")[0]


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0


def spread(items: list[_Item], count: int) -> list[_Item]:
    """Return at most `count` items, from the first to the last."""
    if len(items) <= count:
        return items
    return [items[n * (len(items) - 1) // (count - 1)] for n in range(count)]


def _fill(element: Element, hidden: set[int], depth: int) -> None:
    children: list[Element] = []
    parts: list[Element] = []
    for node in element.node.iter(include_text=True):
        if (text := node.text_content) is not None:
            if not text.strip(" \t\r\n"):  # As in XPath, a no-break space is a text.
                continue
            part = Element(TEXT, node, element)
            part.source_text, part.size = text, len(" ".join(text.split()))
            element.size += part.size
        elif node.is_element_node:
            part = _read(node, element, hidden, depth + 1)
            children.append(part)
            part.position = len(children)
        else:
            continue
        parts.append(part)
    element.children, element.parts = children or _NOTHING, parts or _NOTHING


def _read(node: LexborNode, parent: Element, hidden: set[int], depth: int) -> Element:
    element = Element(tag := node.tag or "", node, parent)
    element.attributes = attributes = node.attributes
    if names := attributes.get("class"):
        element.classes = lasting_classes(names)
    if tag not in _WITHOUT_DATA and depth < _MAX_DEPTH:
        _fill(element, hidden, depth)
    if tag == "img":
        element.images = 1
    elif tag in LINK_ATTRIBUTES and attributes.get("rel") != "stylesheet":
        element.linked_size = element.size
        href = (attributes.get(LINK_ATTRIBUTES[tag]) or "").strip()
        # A script that opens a file is the only link that some rows have.
        if href and href[0] != "#" and (not href.lower().startswith("javascript:") or "/" in href):
            element.link = href
            element.links += 1
    if hidden and node.mem_id in hidden and tag != "body":
        element.is_hidden = True
    else:
        parent.size += element.size
        parent.linked_size += element.linked_size
        parent.links += element.links
        parent.images += element.images
    return element


def label_of(part: Element) -> str:
    """Return the text of a part that is nothing but a label."""
    if not 1 < part.size <= 40 or part.links:
        return ""
    first = _first_text(part)
    text = _as_in_xpath(first)
    if first.size < part.size - 1 or not _PLAIN.fullmatch(text):
        return ""
    is_marked = part.tag in ("dt", "th", "label") or any(
        words_in(name)[-1:] in (("label",), ("key",)) for name in part.classes
    )
    return text if is_marked or part.text.endswith((":", "：")) else ""


def opening_label(element: Element) -> str:
    """Return the label that an element is, or that its first cell is."""
    is_pair = element.tag == "tr" and len(element.children) == 2
    return label_of(element.children[0] if is_pair else element)


def lead_of(part: Element) -> str:
    """Return the words with which a part starts, if they may be the label of the rest."""
    if not part.size:
        return ""
    first = _first_text(part)
    text = _as_in_xpath(first)
    if (prefix := _PREFIX.match(text)) and len(prefix[0]) < part.size:
        return prefix[0]
    is_apart = first.size < part.size and first.parent is not part
    return text if is_apart and _PLAIN.fullmatch(text) and not _is_linked(first, part) else ""


def repeated_leads(families: list[list[Element]]) -> set[str]:
    """Return the leads that are labels. Each family holds the like siblings of one row."""
    leads = [[lead_of(part) for part in family] for family in families]
    counts = Counter(lead for found in leads for lead in set(found) if lead)
    twice = {lead for found in leads for lead, n in Counter(found).items() if n > 1}
    sure = {lead for lead, count in counts.items() if count > max(1, 0.6 * len(families))} - twice
    # Among labels, a rare one is a label too. Without them it is the start of some title.
    is_labelled = bool(sure) and len(counts) <= 2 * max(map(len, families)) + 2
    if is_labelled:
        return {lead for lead in counts.keys() - twice if len(sure) > 1 or is_prefix(lead)} | sure
    return sure


def link_captions(families: list[list[Element]]) -> set[str]:
    """Return the texts, such as Agenda and Minutes, by which each row's links are told apart."""
    links = [link for family in families for link in family]
    counts = Counter(link.text for link in links)
    are_captions = (
        1 < len(counts) <= _MOST_CAPTIONS
        and len(links) >= max(2 * len(counts), len(families) + 1)
        and all(len({link.text for link in family}) == len(family) for family in families)
        and all(
            _PLAIN.fullmatch(link.text) and link.node.text().split() == link.text.split()
            for link in links
        )
    )
    # Tags repeat too, but then the same text always leads to the same page.
    return set(counts) if are_captions and len({a.href for a in links}) > len(counts) else set()


def is_prefix(lead: str) -> bool:
    return lead.endswith((":", "："))


def _first_text(part: Element) -> Element:
    while part.tag != TEXT:
        part = next(inner for inner in part.parts if inner.size > 0 and not inner.is_hidden)
    return part


def _as_in_xpath(text: Element) -> str:
    return _XML_SPACE.sub(" ", text.source_text[:400]).lstrip(" ").rstrip()


def _is_linked(text: Element, within: Element) -> bool:
    return bool(within.links) and any(outer.link for outer in text.ancestors())
