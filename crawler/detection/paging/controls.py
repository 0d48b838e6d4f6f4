"""The links and buttons that may make up a pager, and what their markup says of them."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.detection.paging.addresses import names_a_page
from crawler.detection.paging.words import (
    GAPS,
    Says,
    has_signs,
    label_says,
    name_says,
    numbers_in,
    words_in_name,
)
from crawler.extraction.css import ancestry
from crawler.extraction.text import text_of

# What the classes and ids around a control may call it.
PAGER = re.compile(
    r"pagin|pager|paging|pagn|page ?(?:nav|link|num|list|bar|control|select|switch|box|btn)"
    r"|\bpages\b|\bpaged?(?:,|$)|nav links"
)
SLIDES = re.compile(
    r"carousel|slide(?:r|show|s)?\b|swiper|slick|\bowl\b|\bbx\b|lightbox|fancybox|flexslider"
    r"|calendar|datepicker|banner"
)
ARTICLES = re.compile(
    r"\b(?:post|article|entry|story|product|chapter) (?:nav|pager|next)|\bnav single"
    r"|\bnext (?:post|article|entry|story|product|chapter|thread|topic|month|day|week|year)\b"
)
STEPS = re.compile(r"\b(?:wizard|steps?|checkout|cart|basket|survey|quiz)\b")
CURRENT = re.compile(r"\b(?:current\w*|active|selected|cur|curr|on|now|this|here|act|sel)\b")
_DISABLED = re.compile(r"\b(?:disabled?|inactive|unavailable)$")
_PAGE_COUNT = re.compile(r"(?<![\d/])\d+ ?(?:/|of|von|sur|de|di|van|av|z|из) ?\d+(?![\d/])")
_CELLS = ("li", "td", "span", "b", "font", "label")
_INPUT_BUTTONS = ("submit", "button", "image")
_LONGEST_MARKUP = 2000
LABELS = ("aria-label", "title", "alt")
LEVELS = 4  # How far above its controls a pager's own element may be.
_MOST_NEIGHBOURS, _MOST_NODES, _MOST_LETTERS = 60, 1500, 120  # More is no pager.


class Control:
    def __init__(self, node: LexborNode) -> None:
        self.node, self.attributes = node, node.attributes
        href = (self.attributes.get("href") or "").strip()
        self.href = "" if href.lower().startswith(("#", "javascript:")) else href
        self.text: str = text_of(node, set()) or self.attributes.get("value") or ""
        self.is_rel_next = "next" in (self.attributes.get("rel") or "").lower().split()

    @cached_property
    def inside(self) -> list[LexborNode]:
        """The element, and its icons and labels."""
        return list(islice(self.node.traverse(), 6))

    @property
    def description(self) -> str:
        if numbers_in(self.text) or self.text in GAPS:
            return "the pager's numbers"
        return f'the "{self.text[:40]}" button' if self.text else "the pager's next button"

    @cached_property
    def label(self) -> Says:
        """What a reader is told: by its text, a tooltip, or the words for a picture."""
        hints = (n.attributes.get(name) for n in self.inside for name in LABELS)
        return max(map(label_says, [self.text, *filter(None, hints)]))

    @cached_property
    def named(self) -> Says:
        """What its classes, ids and pictures' files are called, or else those of its wrappers."""
        for nodes in (self.inside, wrappers_of(self.node)):
            said = {name_says(name) for node in nodes for name in names_of(node)}
            # `last` also marks whatever ends a list, such as the link to the next page.
            for says in (Says.NEXT, Says.ELSEWHERE, Says.DOUBLE_ARROW, Says.ARROW, Says.MORE):
                if says in said:
                    return says
        return Says.NOTHING

    @cached_property
    def leads_on(self) -> bool:
        """Whether it is enabled, and anything in it points forward."""
        if self.is_rel_next or self.label in (Says.NEXT_PAGE, Says.NEXT):
            return self.label is not Says.ELSEWHERE and not self.is_disabled
        signs = (self.label, self.named)
        return any(signs) and Says.ELSEWHERE not in signs and not self.is_disabled

    @property
    def is_live(self) -> bool:
        """Whether a click may do something."""
        if self.node.tag == "a":
            return not self.attributes.keys().isdisjoint(("href", "onclick", "hx-get", "hx-post"))
        return "disabled" not in self.attributes

    @property
    def is_disabled(self) -> bool:
        return any(
            "disabled" in node.attributes
            or node.attributes.get("aria-disabled") == "true"
            or any(_DISABLED.search(words_in_name(name)) for name in classes_of(node))
            for node in (self.node, *wrappers_of(self.node))
        )

    @cached_property
    def neighbours(self) -> list[LexborNode]:
        """The block that it lies in, and as many of that block's elements as a pager may have."""
        block = next((n for n in ancestry(self.node.parent) if n.tag not in _CELLS), self.node)
        return list(islice(block.traverse(), _MOST_NEIGHBOURS))

    @property
    def is_by_page_count(self) -> bool:
        """Whether "Page 2 of 9", or the like, stands beside it."""
        text = text_of(self.neighbours[0], set()) if len(self.neighbours) < _MOST_NEIGHBOURS else ""
        return len(text) < _MOST_LETTERS and bool(_PAGE_COUNT.search(text))

    def is_in(self, kind: re.Pattern[str]) -> bool:
        return bool(kind.search(self._surroundings))

    @cached_property
    def _surroundings(self) -> str:
        nodes = [n for n in islice(ancestry(self.node), 5) if n.tag not in ("body", "html")]
        names = (name for n in nodes for name in (*names_of(n), n.attributes.get("aria-label")))
        return ",".join(map(words_in_name, filter(None, names)))


def may_page(node: LexborNode) -> bool:
    """Say quickly whether a control is worth reading. Most links of a page are not."""
    if node.tag == "input" and (node.attrs.get("type") or "").lower() not in _INPUT_BUTTONS:
        return False
    markup = (node.html or "")[:_LONGEST_MARKUP]
    if names_a_page(markup) or has_signs(markup):
        return node.tag != "link" or "next" in (node.attrs.get("rel") or "").lower().split()
    outer = node.parent
    for _ in range(2):
        if outer is not None:
            attributes, outer = outer.attributes, outer.parent
            if attributes and has_signs(f"{attributes.get('class')} {attributes.get('id')}"):
                return node.tag != "link"
    return False


class Number(NamedTuple):
    first: int
    last: int  # Differs in "21-30".
    node: LexborNode  # The control, or what holds the plain text.
    control: Control | None


class NumberRow:
    """Page numbers that stand side by side."""

    def __init__(self, numbers: list[Number]) -> None:
        self.numbers = numbers
        self.controls = [number.control for number in numbers if number.control]
        self.steps = [(a, b) for a, b in pairwise(numbers) if a.last + 1 == b.first]

    @cached_property
    def current(self) -> list[Number]:
        """What may be this page's number: the one that is marked, or else those that are text."""
        marked = [n for n in self.numbers if any(map(is_current, (n.node, *wrappers_of(n.node))))]
        if len({number.first for number in marked}) == 1:
            return marked
        return [n for n in self.numbers if not (n.control and n.control.is_live)]

    @cached_property
    def here(self) -> Number | None:
        """This page's number, if the markup leaves no doubt."""
        found = [number for step in self.steps for number in step if number in self.current]
        return found[0] if len({number.first for number in found}) == 1 else None


def number_rows(controls: list[Control]) -> list[NumberRow]:
    """Widen each numbered control's surroundings until they hold this page's number too."""
    numbered = {c.node.mem_id: c for c in controls if numbers_in(c.text)}
    rows: dict[int, NumberRow] = {}
    for control in numbered.values():
        for node in islice(ancestry(control.node.parent), LEVELS):
            if node.mem_id not in rows:
                rows[node.mem_id] = NumberRow(_numbers_inside(node, numbered))
            row = rows[node.mem_id]
            if not row.numbers or (row.steps and row.current):
                break
    return [row for row in rows.values() if row.steps and row.controls]


def _numbers_inside(holder: LexborNode, numbered: dict[int, Control]) -> list[Number]:
    """Return none if the element holds too much else to be a pager."""
    grid = holder.parent if holder.tag == "tr" else holder
    if grid and grid.tag == "tbody" and len(list(islice(grid.iter(), 3))) > 2:
        return []  # A table of figures.
    numbers, letters = [], 0
    for count, node in enumerate(holder.traverse(include_text=True)):
        if count > _MOST_NODES or letters > _MOST_LETTERS:
            return []
        if (control := numbered.get(node.mem_id)) and (found := numbers_in(control.text)):
            numbers.append(Number(*found, node, control))
        elif (text := (node.text_content or "").strip()) and (parent := node.parent):
            is_read = any(n.mem_id in numbered for n in islice(ancestry(parent), LEVELS))
            if is_read or parent.tag in ("option", "script", "style"):
                continue
            if found := numbers_in(text):
                numbers.append(Number(*found, parent, None))
            else:
                letters += sum(map(str.isalpha, text))
    return numbers


def wrappers_of(node: LexborNode) -> Iterator[LexborNode]:
    """Yield the one or two elements that hold nothing but this one."""
    for outer in islice(ancestry(node.parent), 2):
        if outer.tag == "body" or len(list(islice(outer.iter(), 2))) > 1:
            return
        yield outer


def classes_of(node: LexborNode) -> list[str]:
    return (node.attributes.get("class") or "").split()


def is_current(node: LexborNode) -> bool:
    # A class with a colon, such as Tailwind's `active:bold`, is only for a passing state.
    return node.attributes.get("aria-current") not in (None, "false") or any(
        CURRENT.search(words_in_name(name)) for name in classes_of(node) if ":" not in name
    )


def names_of(node: LexborNode) -> list[str]:
    ids = filter(None, map(node.attributes.get, ("id", "data-testid", "src")))
    return [*classes_of(node), *(name.rpartition("/")[2][:60] for name in ids)]
