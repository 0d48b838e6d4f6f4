"""A link or a button that may be part of a pager, and what its markup says of it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.detection.next_page_words import Says, label_says, name_says, words_in_name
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
