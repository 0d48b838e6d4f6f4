"""A link or a button that may be part of a pager, and what its markup says of it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.detection.paging.words import Says, label_says, name_says, numbers_in, words_in_name
from crawler.extraction.css import ancestry
from crawler.extraction.text import text_of

_PAGER = re.compile(
    r"pagin|pager|paging|pagn|page ?(?:nav|link|num|list|bar|control|select|switch|box|btn)"
    r"|\bpages\b|\bpaged?$|nav links"
)
_SLIDES = re.compile(
    r"carousel|slide(?:r|show|s)?\b|swiper|slick|\bowl\b|\bbx\b|lightbox|fancybox|flexslider"
    r"|calendar|datepicker|banner"
)
_ARTICLES = re.compile(
    r"\b(?:post|article|entry|story|product|chapter) (?:nav|pager|next)|\bnav single"
    r"|\bnext (?:post|article|entry|story|product|chapter|thread|topic|month|day|week|year)\b"
)
_LOADS_MORE = re.compile(r"load ?more|more (?:results|products|posts|items)|infinite")
_LARGEST_PAGER = 60
_CELLS = ("li", "td", "span", "b", "font", "label")
_PAGE_COUNT = re.compile(r"(?<![\d/])\d+ ?(?:/|of|von|sur|de|di|van|av|z|из) ?\d+(?![\d/])")
_DISABLED = re.compile(r"(?:^|[-_])(?:disabled?|inactive|unavailable)$", re.IGNORECASE)
_CURRENT = re.compile(r"\b(?:current\w*|active|selected|cur|curr|on|now|this|here|act|sel)\b")


class Control:
    def __init__(self, node: LexborNode) -> None:
        self.node, self.attributes = node, node.attributes

    @cached_property
    def href(self) -> str:
        """Empty if only a script can follow it."""
        href = (self.attributes.get("href") or "").strip()
        return "" if href.lower().startswith(("#", "javascript:")) else href

    @cached_property
    def text(self) -> str:
        return text_of(self.node, set()) or self.attributes.get("value") or ""

    @property
    def is_rel_next(self) -> bool:
        return "next" in (self.attributes.get("rel") or "").lower().split()

    @cached_property
    def inside(self) -> list[LexborNode]:
        """The element, and its icons and labels."""
        return list(islice(self.node.traverse(), 6))

    @cached_property
    def wrappers(self) -> list[LexborNode]:
        """The elements that hold nothing but this one."""
        found: list[LexborNode] = []
        node = self.node
        while len(found) < 2 and (parent := node.parent) and parent.tag != "body":
            if len(list(islice(parent.iter(), 2))) > 1:
                break
            found.append(node := parent)
        return found

    @cached_property
    def neighbours(self) -> list[LexborNode]:
        """The block that it lies in, and as many of that block's elements as a pager may have."""
        block = next((n for n in ancestry(self.node.parent) if n.tag not in _CELLS), self.node)
        return list(islice(block.traverse(), _LARGEST_PAGER))

    @property
    def is_by_page_count(self) -> bool:
        """Say whether "Page 2 of 9", or the like, stands beside it."""
        if len(self.neighbours) == _LARGEST_PAGER:
            return False
        text = text_of(self.neighbours[0], set())
        return len(text) < 80 and bool(_PAGE_COUNT.search(text))

    @cached_property
    def label(self) -> Says | None:
        """What a reader is told: by its text, a tooltip, or the words for a picture."""
        texts = [self.text]
        for node in self.inside:
            attributes = node.attributes
            texts += filter(None, map(attributes.get, ("aria-label", "title", "alt")))
        said = [says for says in map(label_says, texts) if says]
        return next((says for says in _BY_WEIGHT if says in said), None)

    @cached_property
    def named(self) -> Says | None:
        """What its classes, ids and pictures' files are called."""
        for nodes in (self.inside, self.wrappers):
            said = {name_says(name) for node in nodes for name in _names(node)}
            # `last` also marks whatever ends a list, such as the link to the next page.
            for says in (Says.NEXT, Says.ELSEWHERE, Says.DOUBLE_ARROW, Says.ARROW):
                if says in said:
                    return says
        return None

    @property
    def is_disabled(self) -> bool:
        return any(
            "disabled" in node.attributes
            or node.attributes.get("aria-disabled") == "true"
            or any(map(_DISABLED.search, classes_of(node)))
            for node in (self.node, *self.wrappers)
        )

    @property
    def is_in_pager(self) -> bool:
        return any(map(_PAGER.search, self._surroundings))

    @property
    def is_in_slides(self) -> bool:
        return "data-slide" in self.attributes or any(map(_SLIDES.search, self._surroundings))

    @property
    def is_between_articles(self) -> bool:
        return any(map(_ARTICLES.search, self._surroundings))

    @property
    def has_headline(self) -> bool:
        return not self.label and len(self.text or self.attributes.get("title") or "") > 15

    @property
    def loads_more(self) -> bool:
        """Unlike the "more" that opens a menu or a long text."""
        return any(map(_LOADS_MORE.search, (self.text.lower(), *self._surroundings)))

    @cached_property
    def _surroundings(self) -> list[str]:
        nodes = (n for n in islice(ancestry(self.node), 5) if n.tag not in ("body", "html"))
        return [
            words_in_name(name)
            for node in nodes
            for name in (*_names(node), node.attributes.get("aria-label") or "")
        ]


_BY_WEIGHT = (Says.NEXT_PAGE, Says.ELSEWHERE, Says.NEXT, Says.MORE, Says.ARROW, Says.DOUBLE_ARROW)


def classes_of(node: LexborNode) -> list[str]:
    return (node.attributes.get("class") or "").split()


def is_marked_current(node: LexborNode) -> bool:
    return node.attributes.get("aria-current") not in (None, "false") or any(
        _CURRENT.search(words_in_name(name)) for name in classes_of(node) if ":" not in name
    )


def _names(node: LexborNode) -> Iterator[str]:
    attributes = node.attributes
    yield from (attributes.get("class") or "").split()
    yield from filter(None, map(attributes.get, ("id", "data-testid")))
    if (source := attributes.get("src")) and not source.startswith("data:"):
        yield source.rpartition("/")[2][:40]


_LEVELS = 4  # How far above its numbers a pager's own element may be.
_MOST_NODES, _MOST_LETTERS = 1500, 120


class Number(NamedTuple):
    first: int
    last: int  # Differs in "21-30".
    node: LexborNode  # The link, or what holds the plain text.
    control: Control | None


class NumberRow(NamedTuple):
    node: LexborNode
    numbers: list[Number]

    def steps(self) -> Iterator[tuple[Number, Control]]:
        """Yield each number with the link beside it that counts on from it."""
        for number, after in pairwise(self.numbers):
            if after.first == number.last + 1 and after.control:
                yield number, after.control

    def is_current(self, number: Number) -> bool:
        """Say whether the markup sets this number, and no other link, apart."""
        marked = [n for n in self.numbers if self._is_marked(n)]
        if marked and (len({n.first for n in marked}) == 1):
            return number.first == marked[0].first
        return not (number.control and number.control.href)

    def _is_marked(self, number: Number) -> bool:
        nodes = [number.node, *(number.control or Control(number.node)).wrappers]
        return any(map(is_marked_current, nodes))


def number_rows(controls: list[Control]) -> list[NumberRow]:
    links = {c.node.mem_id: c for c in controls if numbers_in(c.text)}
    read: dict[int, NumberRow | None] = {}
    rows = {}
    for control in links.values():
        for node in islice(ancestry(control.node.parent), _LEVELS):
            if node.mem_id not in read:
                read[node.mem_id] = _row_in(node, links)
            if (row := read[node.mem_id]) is None:
                break
            counts_up = any(a.last + 1 == b.first for a, b in pairwise(row.numbers))
            if counts_up:
                rows[node.mem_id] = row
                if any(map(row.is_current, row.numbers)):
                    break
    return list(rows.values())


def _row_in(holder: LexborNode, links: dict[int, Control]) -> NumberRow | None:
    """Return the numbers in an element, or None if it holds too much else to be a pager."""
    grid = holder.parent if holder.tag == "tr" else holder
    if grid and grid.tag == "tbody" and len(list(islice(grid.iter(), 3))) > 2:
        return None  # A table of figures.
    numbers: list[Number] = []
    letters = 0
    for count, node in enumerate(holder.traverse(include_text=True)):
        if count > _MOST_NODES or letters > _MOST_LETTERS:
            return None
        if control := links.get(node.mem_id):
            numbers.append(Number(*numbers_in(control.text) or (0, 0), node, control))
        elif (text := (node.text_content or "").strip()) and (parent := node.parent):
            around = list(islice(ancestry(parent), _LEVELS))
            if parent.tag in ("option", "script", "style") or any(
                n.mem_id in links for n in around
            ):
                continue
            if found := numbers_in(text):
                numbers.append(Number(*found, parent, None))
            else:
                letters += sum(map(str.isalpha, text))
    return NumberRow(holder, numbers)


_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*")
_QUOTABLE = re.compile(r'[^"\\\d\0-\x1f]+')
_FORWARD = (Says.NEXT_PAGE, Says.NEXT, Says.MORE, Says.ARROW, Says.DOUBLE_ARROW)


def selectors_for(control: Control) -> Iterator[str]:
    """Yield selectors that name what marks the link as the next, the plainest first."""
    paths = list(_css_for(control))
    yield from paths
    yield from (f"{scope} {path}" for scope in _scopes(control.node) for path in paths)
    tests = list(_xpath_tests(control))
    yield from (f"//a[{test}]" for test in tests)
    for node in islice(ancestry(control.node.parent), 4):
        for name in filter(_NAME.fullmatch, classes_of(node)):
            yield from (f'//*[contains(@class,"{name}")]//a[{test}]' for test in tests)


def selectors_after(current: LexborNode) -> Iterator[str]:
    """Yield selectors for the link that follows the number of this page."""
    marks = []
    for node in islice(ancestry(current), 3):
        if is_marked_current(node):
            marks += [f"{node.tag}{name}" for name in _css_names(node) if _is_current_name(name)]
            marks += ["[aria-current]"] if node.attributes.get("aria-current") else []
    if current.tag in ("b", "strong", "em", "span"):
        marks.append(current.tag)
    for scope in _scopes(current):
        for mark in marks:
            yield from (f"{scope} {mark} {after}" for after in ("+ a", "+ * a", "~ a"))


def _css_for(control: Control) -> Iterator[str]:
    node = control.node
    if control.is_rel_next:
        yield f"{node.tag}[rel~=next]"
    yield from (f"a{name}" for name in _next_names(node))
    for attribute in ("aria-label", "title"):
        if _is_forward_label(label := control.attributes.get(attribute) or ""):
            yield f'a[{attribute}="{label}"]'
    yield from (f"{name} a" for wrapper in control.wrappers for name in _next_names(wrapper))


def _xpath_tests(control: Control) -> Iterator[str]:
    if _is_forward_label(text := control.text):
        yield f'normalize-space()="{text}"'
    if label_says(text) in _FORWARD:
        words = re.findall(r'[^\s"\d]+', text)
        yield from (f'contains(.,"{word}")' for word in words if label_says(word) in _FORWARD)
    for node in control.inside[1:]:
        for attribute in ("alt", "title", "aria-label"):
            if _is_forward_label(label := node.attributes.get(attribute) or ""):
                yield f'.//@{attribute}="{label}"'
        for name in classes_of(node):
            if _NAME.fullmatch(name) and name_says(name) in _FORWARD:
                yield f'.//*[contains(@class,"{name}")]'
        file = (node.attributes.get("src") or "").rpartition("/")[2]
        if _QUOTABLE.fullmatch(file) and name_says(file) in _FORWARD:
            yield f'.//img[contains(@src,"{file}")]'


def _is_forward_label(label: str) -> bool:
    return bool(_QUOTABLE.fullmatch(label)) and label_says(label) in _FORWARD


def _is_current_name(name: str) -> bool:
    return bool(re.search("cur|act|sel|on$|now|this|here", name, re.IGNORECASE))


def _scopes(node: LexborNode) -> list[str]:
    outer = (n for n in islice(ancestry(node.parent), 4) if not is_marked_current(n))
    names = [name for n in outer for name in _css_names(n)]
    return sorted(names, key=lambda name: "pag" not in name.lower())


def _next_names(node: LexborNode) -> list[str]:
    return [name for name in _css_names(node) if name_says(name) in _FORWARD]


def _css_names(node: LexborNode) -> list[str]:
    names = [*(f".{name}" for name in classes_of(node)), f"#{node.attributes.get('id') or ''}"]
    return [name for name in names if _NAME.fullmatch(name[1:])]
