"""Finds the link to a list's next page.

A link earns points for its words, its markup and its URL, and no weak sign is enough alone.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import urljoin

from selectolax.lexbor import LexborNode

from crawler.detection.paging.addresses import Address, Move, names_a_page
from crawler.detection.paging.controls import (
    Control,
    NumberRow,
    number_rows,
    selectors_after,
    selectors_for,
)
from crawler.detection.paging.words import Says, numbers_in
from crawler.extraction.css import ancestry
from crawler.extraction.documents import JsonDocument
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

NEEDS_SCRIPT = (
    "The pager needs JavaScript, so it cannot be followed. If a browser's address bar or its "
    "network tab shows a URL with the page's number, crawl that with {page} and pages=1-."
)
_ONWARD = (Move.ONE_ON, Move.ON)
_ENOUGH = 5
_FOR_LABEL: dict[Says | None, float] = {
    Says.NEXT_PAGE: 5,
    Says.NEXT: 3,
    Says.ARROW: 2,
    Says.DOUBLE_ARROW: 1.5,
    Says.MORE: 2,
}
_FOR_NAME: dict[Says | None, float] = {Says.NEXT: 2.5, Says.ARROW: 1.5, Says.DOUBLE_ARROW: 1}
_FOR_MOVE: dict[Move | None, float] = {
    Move.ONE_ON: 3.5,
    Move.ON: 3,
    Move.NUMBERED: 2,
    Move.BACK: -3,
}
_FOR_REL, _FOR_PAGER, _FOR_NUMBER = 3, 2, 3
_AGAINST = 2.5
_MOST_SELECTORS_TRIED = 30


@dataclass(frozen=True)
class NextPage:
    url: str | None = None
    selector: str | None = None  # None with a URL if nothing short would hold on later pages.
    obstacle: str = ""  # If the list seems to go on but there is no URL, a sentence on why.


def find_next_page(page: Page, *, with_selector: bool = True) -> NextPage:
    document = page.parse()
    if isinstance(document, JsonDocument):
        return _in_json(page.url, document)
    pager = _Pager(page.url, document)
    if url := pager.next_url():
        return NextPage(url, pager.selector_for(url) if with_selector else None)
    return NextPage(obstacle=NEEDS_SCRIPT if pager.needs_script() else "")


def _in_json(url: str, document: JsonDocument) -> NextPage:
    if found := next_link_in(document.root):
        try:
            return NextPage(urljoin(url, found[1]), found[0])
        except ValueError:  # Whoever would fetch it reports it.
            return NextPage(found[1], found[0])
    if path := cursor_in(document.root):
        return NextPage(
            obstacle=f"{path} names the next page, but is not a URL. Give next={path}, and "
            "cursor=NAME for the query parameter that takes it."
        )
    return NextPage()


class _Pager:
    def __init__(self, url: str, document: HtmlDocument) -> None:
        self._document, self._here = document, Address(url)
        nodes = document.root.css("a, area, button, link[rel~=next i], input[type=submit]")
        self._controls = [Control(node) for node in nodes]
        self._rows = [
            row for row in number_rows(self._controls) if not self._is_calendar_or_slides(row)
        ]
        self._row_ids = {row.node.mem_id for row in self._rows}

    def next_url(self) -> str | None:
        points: dict[str, float] = {}
        for url, control in self._links:
            points[url] = max(points.get(url, 0), self._points(url, control))
        for url in self._counted_on:
            points[url] = max(points.get(url, 0) + _FOR_NUMBER, _ENOUGH)
        best = max(points, key=points.__getitem__, default=None)
        if best is None or points[best] < _ENOUGH:
            return None
        if best in self._counted_on:
            return best
        # Some pagers' "next" leaps to the next ten numbers.
        return next((url for url in self._counted_on if Address(url).precedes(Address(best))), best)

    def selector_for(self, url: str) -> str | None:
        for text in islice(self._selectors(url), _MOST_SELECTORS_TRIED):
            if self._document.next_link(Selector.parse("next", text)) == url:
                return text
        return None

    def needs_script(self) -> bool:
        for row in self._rows:
            links = [number.control for number in row.numbers if number.control]
            is_long = len(links) > 3 and row.is_current(row.numbers[0])
            is_pager = (is_long or links[0].is_in_pager) and not links[0].is_in_slides
            if is_pager and not any(link.href for link in links) and not _is_at_end(row):
                return True
        return any(map(self._is_scripted_next, self._controls))

    @cached_property
    def _links(self) -> list[tuple[str, Control]]:
        """The links that anything marks as leading on."""
        return [
            (url, control)
            for control in self._controls
            if control.href
            and (_leads_on(control) or self._adds_one(control))
            and (url := self._url_of(control))
        ]

    def _adds_one(self, control: Control) -> bool:
        """Say whether a link in words that we do not know leads to this page's number plus one."""
        if not names_a_page(control.href) or control.label or numbers_in(control.text):
            return False
        url = self._url_of(control)
        return bool(url and self._here.move_to(Address(url)) is Move.ONE_ON)

    @cached_property
    def _counted_on(self) -> dict[str, LexborNode]:
        """The URL of each number that follows this page's, and the element of this page's."""
        found: dict[str, LexborNode] = {}
        for row in self._rows:
            steps = list(row.steps())
            for number, link in steps:
                if not (url := self._url_of(link)):
                    continue
                move = self._here.move_to(Address(url))
                is_here = (
                    number.control and number.control.href and not self._url_of(number.control)
                )
                if is_here or row.is_current(number):
                    is_alike = move in _ONWARD or (move is Move.NUMBERED and len(steps) > 1)
                    is_next = is_alike or link.is_in_pager
                else:
                    # Some sites' URLs count from 0, so the link that says 2 has `page=1`.
                    is_second = number.first == 1 and move in _ONWARD
                    is_on = move is Move.ONE_ON if self._here.has_place else is_second
                    is_paged = is_on and (names_a_page(url) or link.is_in_pager)
                    is_next = is_paged and not any(map(row.is_current, row.numbers))
                if is_next:
                    found.setdefault(url, number.node)
        return found

    def _url_of(self, control: Control) -> str | None:
        """Return where a link leads, if that is another page."""
        url = self._document.resolve(control.href) if control.href else ""
        try:
            is_elsewhere = self._here.move_to(Address(url)) is not Move.NOWHERE
        except ValueError:
            return None
        return url if is_elsewhere and url.startswith(("http:", "https:", "file:")) else None

    def _points(self, url: str, control: Control) -> float:
        there = Address(url)
        move = self._here.move_to(there)
        label, named = control.label, control.named
        if label is Says.MORE and move not in _ONWARD and not control.is_rel_next:
            return 0
        # Blogs call the link to their older posts `previous`.
        is_in_pager = control.is_in_pager or self._is_by_numbers(control) or named is Says.ELSEWHERE
        is_in_pager = is_in_pager or control.is_by_page_count
        points = _FOR_LABEL.get(label, 0) + _FOR_NAME.get(named, 0) + _FOR_MOVE.get(move, 0)
        points += _FOR_REL * control.is_rel_next + _FOR_PAGER * is_in_pager
        if move in _ONWARD and names_a_page(url):
            return points
        doubts = [control.is_in_slides, control.is_between_articles, control.has_headline]
        if move not in _ONWARD:
            doubts += [
                there.is_dated,
                self._here.host not in (there.host, ""),
                not move and there.has_slug,
            ]
        return points - _AGAINST * sum(doubts)

    def _is_by_numbers(self, control: Control) -> bool:
        return any(node.mem_id in self._row_ids for node in islice(ancestry(control.node), 4))

    def _is_calendar_or_slides(self, row: NumberRow) -> bool:
        links = [number.control for number in row.numbers if number.control]
        if not links or (links[0].is_in_slides and not links[0].is_in_pager):
            return True
        return any(Address(url).is_dated for url in map(self._url_of, links[:2]) if url)

    def _is_scripted_next(self, control: Control) -> bool:
        if control.href or not _leads_on(control) or control.is_in_slides:
            return False
        if any(node.attributes.get("aria-hidden") == "true" for node in control.wrappers):
            return False
        if control.label is Says.MORE:
            return control.is_in_pager or control.loads_more
        is_in_pager = control.is_in_pager or self._is_by_numbers(control)
        # Among links that work, one that leads nowhere is only switched off.
        is_alone = not any(Control(node).href for node in control.neighbours)
        return is_alone and (is_in_pager or control.label is Says.NEXT_PAGE)

    def _selectors(self, url: str) -> Iterator[str]:
        controls = [control for link, control in self._links if link == url]
        for control in sorted(controls, key=lambda control: not control.is_rel_next):
            yield from selectors_for(control)
        if url in self._counted_on:
            yield from selectors_after(self._counted_on[url])


def _leads_on(control: Control) -> bool:
    label = control.label
    if label is Says.ELSEWHERE:
        return False
    if control.is_rel_next or label in (Says.NEXT_PAGE, Says.NEXT):
        return not control.is_disabled
    return bool(label or control.named) and not (
        control.named is Says.ELSEWHERE or control.is_disabled
    )


def _is_at_end(row: NumberRow) -> bool:
    *others, last = row.numbers
    return row.is_current(last) and not any(map(row.is_current, others))


_NEXT_KEY = re.compile(r"(?:odata|hydra|links?)?next(?:page|records|results)?(?:ur[li]|link|href)?")
_CURSOR_KEY = re.compile(r"next(?:page)?(?:cursor|token|offset)?|endcursor|continuation(?:token)?")
_LINK = re.compile(r"https?://|\.?/|[^\s?]*\?")
_DEEPEST = 3


def next_link_in(root: Any) -> tuple[str, str] | None:
    """Return the JMESPath of the link, and the link as it is written."""
    for path, key, value in _entries(root):
        for inner, link in _links(key, value):
            if isinstance(link, str) and _LINK.match(link):
                return path + inner, link
    return None


def cursor_in(root: Any) -> str | None:
    """Return the JMESPath of a value that stands for the next page, but is no URL."""
    found = (
        path
        for path, key, value in _entries(root)
        if _CURSOR_KEY.fullmatch(key) and value and type(value) in (str, int)
    )
    return next(found, None)


def _links(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if _NEXT_KEY.fullmatch(key):
        yield "", value
        if isinstance(value, dict):
            yield from ((f".{name}", value.get(name)) for name in ("href", "url", "uri", "link"))
    elif key in ("link", "links") and isinstance(value, list):
        for link in value:
            for rel, name in (("rel", "href"), ("rel", "url"), ("relation", "url")):
                if isinstance(link, dict) and link.get(rel) == "next":
                    yield f"[?{rel}=='next'].{name} | [0]", link.get(name)


def _entries(root: Any) -> Iterator[tuple[str, str, Any]]:
    """Yield paths, their last keys in bare letters, and values; outermost first, and no row's."""
    level = [("", root)] if isinstance(root, dict) else []
    for _ in range(_DEEPEST):
        deeper = []
        for prefix, holder in level:
            for key, value in holder.items():
                is_plain = key.isascii() and key.isidentifier()
                path = prefix + (key if is_plain else json.dumps(key))
                yield path, re.sub("[^a-z]", "", key.lower()), value
                if isinstance(value, dict):
                    deeper.append((f"{path}.", value))
        level = deeper
