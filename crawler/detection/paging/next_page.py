"""Finds the link to a list's next page, and a selector for it that holds on later pages.

A link earns points for its words, its markup and its URL, and no weak sign is enough alone.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.detection.paging import controls
from crawler.detection.paging.addresses import Address, Move, names_a_page
from crawler.detection.paging.controls import ARTICLES, CURRENT, PAGER, SLIDES, Control, NumberRow
from crawler.detection.paging.words import Says, label_says, name_says, numbers_in, words_in_name
from crawler.extraction.css import ancestry
from crawler.extraction.documents import JsonDocument
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.links import LinkBase
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

NEEDS_SCRIPT = (
    "The pager needs JavaScript, so it cannot be followed. If a browser's address bar or its "
    "network tab shows a URL with the page's number, crawl that with {page} and pages=1-."
)
_ENOUGH_POINTS = 5
_FOR_LABEL = {Says.NEXT_PAGE: 5, Says.NEXT: 3, Says.MORE: 2, Says.ARROW: 2, Says.DOUBLE_ARROW: 1.5}
_FOR_CLASS = {Says.NEXT: 2.5, Says.ARROW: 1.5, Says.DOUBLE_ARROW: 1}
_FOR_URL = {Move.ONE_ON: 3.5, Move.ON: 3, Move.NUMBERED: 2, Move.BACK: -3}
_FOR_REL_NEXT, _FOR_BEING_IN_A_PAGER, _FOR_THE_NEXT_NUMBER, _FOR_EACH_DOUBT = 3, 2, 3, -2.5
_ONWARD = (Move.ONE_ON, Move.ON)
_SHORTEST_HEADLINE = 16
_LOADS_MORE = re.compile(r"load ?more|more (?:results|products|posts|items)|infinite")

_MOST_SELECTORS_TRIED = 30
_CSS_NAME = re.compile(r"[.#][A-Za-z_][A-Za-z_-]*")  # Without digits, which change with the page.
_QUOTABLE = re.compile(r'[^"\\\d\0-\x1f]+')

_NEXT_KEY = re.compile(r"(?:odata|hydra|links?)?next(?:page|records|results)?(?:ur[li]|link|href)?")
_CURSOR_KEY = re.compile(r"next(?:page)?(?:cursor|token|offset)?|endcursor|continuation(?:token)?")
_LINK = re.compile(r"https?://|\.?/|[^\s?]*\?")
_DEEPEST_KEY = 3


@dataclass(frozen=True)
class NextPage:
    url: str | None = None
    selector: str | None = None  # None with a URL if nothing short would hold on later pages.
    obstacle: str = ""  # If the list seems to go on but there is no URL, a sentence on why.


def find_next_page(page: Page, *, with_selector: bool = True) -> NextPage:
    document = page.parse()
    if isinstance(document, JsonDocument):
        return _in_json(page.url, document.root)
    pager = Pager(page.url, document)
    if url := pager.next_url():
        return NextPage(url, pager.selector_for(url) if with_selector else None)
    return NextPage(obstacle=NEEDS_SCRIPT if pager.needs_script() else "")


class Pager:
    """The controls of an HTML page, as seen from its URL."""

    def __init__(self, url: str, document: HtmlDocument) -> None:
        self._document, self._here = document, Address(url)
        nodes = document.root.css("a, area, button, link[rel~=next i], input[type=submit]")
        self.controls = [Control(node) for node in nodes]
        self.rows = list(filter(self._counts_pages, controls.number_rows(self.controls)))

    def next_url(self) -> str | None:
        points: dict[str, float] = {}
        for url, control in self._links:
            points[url] = max(points.get(url, 0), self._points(url, control))
        for url in self._next_numbers:
            points[url] = max(points.get(url, 0) + _FOR_THE_NEXT_NUMBER, _ENOUGH_POINTS)
        best = max(points, key=points.__getitem__, default=None)
        if best is None or points[best] < _ENOUGH_POINTS:
            return None
        # Some pagers' "next" leaps to the next ten numbers.
        return next((u for u in self._next_numbers if Address(u).precedes(Address(best))), best)

    def selector_for(self, url: str) -> str | None:
        links = sorted((c for u, c in self._links if u == url), key=lambda c: not c.is_rel_next)
        texts = [text for link in links for text in _selectors_for(link)]
        texts += _selectors_after(self._next_numbers[url]) if url in self._next_numbers else []
        tried = (Selector.parse("next", text) for text in texts[:_MOST_SELECTORS_TRIED])
        return next((s.text for s in tried if self._document.next_link(s) == url), None)

    def needs_script(self) -> bool:
        return any(map(_is_scripted_row, self.rows)) or any(map(_is_scripted_next, self.controls))

    @cached_property
    def _links(self) -> list[tuple[str, Control]]:
        marked = (c for c in self.controls if c.href and (c.leads_on or self._adds_one(c)))
        return [(url, control) for control in marked if (url := self._url_of(control))]

    def _adds_one(self, control: Control) -> bool:
        """Say whether a link in words that we do not know leads to this page's number plus one."""
        is_unread = names_a_page(control.href) and not (control.label or numbers_in(control.text))
        return is_unread and self._move_to(self._url_of(control)) is Move.ONE_ON

    @cached_property
    def _next_numbers(self) -> dict[str, LexborNode]:
        """The URL of each number that follows this page's, and the element of this page's."""
        found: dict[str, LexborNode] = {}
        for row in self.rows:
            for number, (*_, link) in row.steps:
                if not (link and (url := self._url_of(link))):
                    continue
                move = self._move_to(url)
                if number in row.current or (number.control and not self._url_of(number.control)):
                    is_alike = move in _ONWARD or (move is Move.NUMBERED and len(row.steps) > 1)
                    is_next = is_alike or link.is_in(PAGER)
                else:
                    # Some sites' URLs count from 0, so the link that says 2 has `page=1`.
                    is_second = number.first == 1 and move in _ONWARD
                    is_on = move is Move.ONE_ON if self._here.places else is_second
                    is_next = is_on and not row.current and (names_a_page(url) or link.is_in(PAGER))
                if is_next:
                    found.setdefault(url, number.node)
        return found

    def _url_of(self, control: Control) -> str:
        """Return where a link leads, if that is another page."""
        url = self._document.resolve(control.href) if control.href else ""
        is_page = url.startswith(("http:", "https:", "file:"))
        return url if is_page and self._move_to(url) is not Move.NOWHERE else ""

    def _move_to(self, url: str) -> Move:
        try:
            return self._here.move_to(Address(url))
        except ValueError:
            return Move.NOWHERE

    def _points(self, url: str, link: Control) -> float:
        there, move = Address(url), self._move_to(url)
        if link.label is Says.MORE and move not in _ONWARD:
            return 0
        # Blogs give the class `previous` to the link to their older posts.
        is_in_pager = link.is_in(PAGER) or link.named is Says.ELSEWHERE or link.is_by_page_count
        points = _FOR_LABEL.get(link.label, 0) + _FOR_CLASS.get(link.named, 0)
        points += _FOR_URL.get(move, 0) + _FOR_REL_NEXT * link.is_rel_next
        doubts = []
        if not (move in _ONWARD and names_a_page(url)):
            title = "" if link.label else link.text or link.attributes.get("title") or ""
            doubts += [link.is_in(SLIDES), link.is_in(ARTICLES), len(title) >= _SHORTEST_HEADLINE]
        if move not in _ONWARD:
            is_article = move is Move.UNKNOWN and there.has_slug
            doubts += [there.is_dated, is_article, self._here.host not in (there.host, "")]
        return points + _FOR_BEING_IN_A_PAGER * is_in_pager + _FOR_EACH_DOUBT * sum(doubts)

    def _counts_pages(self, row: NumberRow) -> bool:
        """Tell a pager from the dots of a carousel, and from the days of a calendar."""
        is_slides = row.controls[0].is_in(SLIDES) and not row.controls[0].is_in(PAGER)
        return not (is_slides or any(Address(self._url_of(c)).is_dated for c in row.controls[:2]))


def _is_scripted_row(row: NumberRow) -> bool:
    first = row.controls[0]
    if any(c.href for c in row.controls) or first.is_in(SLIDES) or row.current == row.numbers[-1:]:
        return False
    return first.is_in(PAGER) or (len(row.controls) > 3 and row.numbers[0] in row.current)


def _is_scripted_next(control: Control) -> bool:
    if control.href or not control.leads_on or control.is_in(SLIDES):
        return False
    if any(n.attributes.get("aria-hidden") == "true" for n in controls.wrappers_of(control.node)):
        return False
    if control.label is Says.MORE:  # A bare "more" may as well open a menu or a long text.
        is_loader = control.is_in(_LOADS_MORE) or bool(_LOADS_MORE.search(control.text.lower()))
        return is_loader or control.is_in(PAGER)
    # Among links that work, one that leads nowhere is only switched off.
    is_alone = not any(Control(node).href for node in control.neighbours)
    return is_alone and (control.is_in(PAGER) or control.label is Says.NEXT_PAGE)


def _selectors_for(link: Control) -> list[str]:
    """Return selectors that name what marks the link as the next, the plainest first."""
    paths = [f"{link.node.tag}[rel~=next]"] if link.is_rel_next else []
    paths += [f"a{name}" for name in _forward_names(link.node)]
    paths += [f'a[{name}="{label}"]' for name, label in _forward_labels(link.node)]
    paths += [f"{name} a" for n in controls.wrappers_of(link.node) for name in _forward_names(n)]
    scoped = [f"{scope} {path}" for scope in _scopes(link.node) for path in paths]
    return [*paths, *scoped, *(f"//a[{test}]" for test in _xpath_tests(link))]


def _xpath_tests(link: Control) -> Iterator[str]:
    if label_says(link.text) in _FOR_LABEL:
        if _QUOTABLE.fullmatch(link.text):
            yield f'normalize-space()="{link.text}"'
        words = re.findall(r'[^\s"\d]+', link.text)
        yield from (f'contains(.,"{word}")' for word in words if label_says(word) in _FOR_LABEL)
    for node in link.inside[1:]:
        yield from (f'.//@{name}="{label}"' for name, label in _forward_labels(node))
        yield from (f'.//*[contains(@class,"{name[1:]}")]' for name in _forward_names(node))
        file = (node.attributes.get("src") or "").rpartition("/")[2]
        if _QUOTABLE.fullmatch(file) and name_says(file) in _FOR_CLASS:
            yield f'.//img[contains(@src,"{file}")]'


def _selectors_after(current: LexborNode) -> list[str]:
    """Return selectors for the link that follows the number of this page."""
    marks = []
    for node in filter(controls.is_current, islice(ancestry(current), 3)):
        marks += [f"{node.tag}{n}" for n in _names(node) if CURRENT.search(words_in_name(n))]
        marks += ["[aria-current]"] if node.attributes.get("aria-current") else []
    marks += [tag for tag in ("b", "strong", "em", "span") if tag == current.tag]
    steps = [f"{mark} {after}" for mark in marks for after in ("+ a", "+ * a", "~ a")]
    return [f"{scope} {step}" for scope in _scopes(current) for step in steps]


def _scopes(node: LexborNode) -> list[str]:
    outer = islice(ancestry(node.parent), controls.LEVELS)
    names = [name for n in outer if not controls.is_current(n) for name in _names(n)]
    return sorted(names, key=lambda name: "pag" not in name.lower())


def _forward_labels(node: LexborNode) -> list[tuple[str, str]]:
    labels = ((name, node.attributes.get(name) or "") for name in controls.LABELS)
    quotable = ((name, text) for name, text in labels if _QUOTABLE.fullmatch(text))
    return [(name, text) for name, text in quotable if label_says(text) in _FOR_LABEL]


def _forward_names(node: LexborNode) -> list[str]:
    return [name for name in _names(node) if name_says(name) in _FOR_CLASS]


def _names(node: LexborNode) -> list[str]:
    names = [*(f".{name}" for name in controls.classes_of(node)), f"#{node.id or ''}"]
    return list(filter(_CSS_NAME.fullmatch, names))


def _in_json(url: str, root: Any) -> NextPage:
    entries = list(_entries(root))
    for path, key, value in entries:
        for inner, link in _links_in(key, value):
            if isinstance(link, str) and _LINK.match(link):
                return NextPage(LinkBase(url).resolve(link), path + inner)
    for path, key, value in entries:
        if _CURSOR_KEY.fullmatch(key) and value and type(value) in (str, int):
            advice = f"Give next={path}, and cursor=NAME for the query parameter that takes it."
            return NextPage(obstacle=f"{path} names the next page, but is not a URL. {advice}")
    return NextPage()


def _links_in(key: str, value: Any) -> Iterator[tuple[str, Any]]:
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
    """Yield JMESPaths, their last keys in bare letters, and values, from outside all arrays."""
    holders = [("", root, 1)] if isinstance(root, dict) else []
    for prefix, holder, depth in holders:
        for key, value in holder.items():
            path = prefix + (key if key.isascii() and key.isidentifier() else json.dumps(key))
            yield path, re.sub("[^a-z]", "", key.lower()), value
            if isinstance(value, dict) and depth < _DEEPEST_KEY:
                holders.append((f"{path}.", value, depth + 1))
