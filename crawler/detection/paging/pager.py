"""Which of an HTML page's controls leads to the next page of its list.

A link earns points for its words, its markup and its URL, and no weak sign is enough alone.
"""

import re
from functools import cached_property
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.detection.paging import controls
from crawler.detection.paging.addresses import Address, Move, is_dated, names_a_page
from crawler.detection.paging.answers import Answer
from crawler.detection.paging.controls import (
    ARTICLES,
    PAGER,
    SLIDES,
    STEPS,
    Control,
    Number,
    NumberRow,
)
from crawler.detection.paging.frame import Frame
from crawler.detection.paging.words import GAPS, Says, numbers_in
from crawler.detection.paging.xml_answers import xml_answer
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.selectors import Selector

_ENOUGH_POINTS = 5
_FOR_LABEL = {Says.NEXT_PAGE: 5, Says.NEXT: 3, Says.MORE: 2, Says.ARROW: 2, Says.DOUBLE_ARROW: 1.5}
_FOR_CLASS = {Says.NEXT: 2.5, Says.MORE: 2, Says.ARROW: 1.5, Says.DOUBLE_ARROW: 1}
_FOR_URL = {Move.ONE_ON: 3.5, Move.ON: 3, Move.NUMBERED: 2, Move.BACK: -3}
_FOR_REL_NEXT, _FOR_BEING_IN_A_PAGER, _FOR_THE_NEXT_NUMBER, _FOR_EACH_DOUBT = 3, 2, 3, -2.5
_ONWARD = (Move.ONE_ON, Move.ON)
_WITHIN_THE_LIST = (*_ONWARD, Move.BACK, Move.NOWHERE)
_SHORTEST_HEADLINE = 16
_JUST_BELOW = 60  # Letters of prose: room for "Showing 20 of 137 products".
_PAGE_IN_SCRIPT = re.compile(r"pag[a-z]*\W{1,3}(?:\d|next)", re.IGNORECASE)
LOADS_MORE = re.compile(r"load ?more|more (?:results|products|posts|items)|infinite")


class Menu(NamedTuple):
    """A drop-down list of all the pages."""

    node: LexborNode
    values: list[str]
    page: int  # The chosen one, from 1.


class Pager:
    """The controls of an HTML page, as seen from its URL."""

    def __init__(self, url: str, document: HtmlDocument, items: Selector | None) -> None:
        self.document, self.here, self._items = document, Address.of(url), items
        self._urls = {"": ""}  # By the links as they are written.
        self.frame = Frame(document, items)
        self.controls = [Control(node) for node in self.frame.controls if controls.may_page(node)]
        self.rows = list(filter(self._counts_pages, controls.number_rows(self.controls)))

    @cached_property
    def answer(self) -> Answer | None:
        """What the page says as an API would, if it is XML."""
        return xml_answer(self.document, self._items)

    @cached_property
    def next_url(self) -> str | None:
        points: dict[str, float] = {}
        for url, control in self.links:
            points[url] = max(points.get(url, 0), self._points(url, control))
        for url in self.next_numbers:
            points[url] = max(points.get(url, 0) + _FOR_THE_NEXT_NUMBER, _ENOUGH_POINTS)
        best = max(points, key=points.__getitem__, default=None)
        if best is None or points[best] < _ENOUGH_POINTS:
            return None
        # Some pagers' "next" leaps to the next ten numbers.
        return next(
            (u for u in self.next_numbers if Address.of(u).precedes(Address.of(best))), best
        )

    @cached_property
    def promise(self) -> Control | None:
        """The control that leads to the next page, but is no link."""
        numbers = (self._scripted_number(row) for row in self.rows)
        found = (*filter(None, numbers), *filter(self._is_scripted_next, self.controls))
        return next((control for control in found if self.frame.is_near(control.node)), None)

    @cached_property
    def menu(self) -> Menu | None:
        """Its options count from 1, and its name or their links say that they are pages."""
        for node in self.document.root.css("select"):
            options = node.css("option")
            counts = (
                re.findall(r"\d+", o.text())[:1] == [f"{n}"] for n, o in enumerate(options, 1)
            )
            if len(options) < 2 or not all(counts):
                continue
            values = [option.attributes.get("value") or option.text().strip() for option in options]
            name = node.attributes.get("name") or node.id or ""
            is_named = Address.of(f"?{name}=2").page and names_a_page(f"{name}=2")
            chosen = [n for n, option in enumerate(options, 1) if "selected" in option.attributes]
            is_known = chosen or not self.here.places
            if (is_named or names_a_page(values[1])) and is_known and self.frame.is_near(node):
                return Menu(node, values, chosen[0] if chosen else 1)
        return None

    def numbering(self) -> tuple[int | None, int | None]:
        """Return this page's number in the pager, and the highest that it leads to."""
        for row in self.rows:
            here = row.here or next((a for a, b in row.steps if self._is_next_link(b)), None)
            if not here or any(a.first != a.last for a, _ in row.steps):
                continue
            first = row.controls[0]
            is_pager = any(
                c.href and (names_a_page(c.href) or c.is_in(PAGER)) for c in row.controls
            )
            is_pager = is_pager or self._is_scripted(row)
            is_pager = is_pager or any(self._is_next_link(after) for _, after in row.steps)
            if is_pager and self.frame.is_near(first.node) and self._is_of_this_list(row):
                return here.first, self._highest(row, here)
        return (self.menu.page, len(self.menu.values)) if self.menu else self._numbering_by_links()

    def _numbering_by_links(self) -> tuple[int | None, int | None]:
        """A pager of only First, Previous, Next and Last has the numbers in its links."""
        page, following = self.here.page or 1, Address.of(self.next_url or "")
        if not (following.names_a_page and following.page == page + 1):
            return None, None
        links = (c for c in self.controls if c.href and not (c.leads_on or numbers_in(c.text)))
        addresses = (Address.of(self._url_of(c)) for c in links if self.frame.is_near(c.node))
        last = max((each.page or 0 for each in addresses if following.precedes(each)), default=0)
        return (page, last) if last > page + 1 else (None, None)

    def _is_next_link(self, number: Number) -> bool:
        return bool(number.control and self._url_of(number.control) == self.next_url)

    def _is_of_this_list(self, row: NumberRow) -> bool:
        """A row's own pager, such as that of a thread in a forum, leads to another list."""
        link = next((c for c in reversed(row.controls) if c.href), None)
        is_in_row = link and self.frame.is_in_row(link.node)
        return not (link and is_in_row) or self._move_to(self._url_of(link)) in _WITHIN_THE_LIST

    def _highest(self, row: NumberRow, here: Number) -> int:
        """A number after a gap must link as the others do, or it may be a choice of page size."""
        highest = here
        for number in row.numbers[row.numbers.index(here) :]:
            if not number.control or number.first <= highest.first:
                continue
            if number.first > highest.first + 1:
                url, before = self._url_of(number.control), highest.control or number.control
                is_alike = Address.of(self._url_of(before)).precedes(Address.of(url))
                if not (is_alike and self._move_to(url) in (*_ONWARD, Move.NUMBERED)):
                    continue
            highest = number
        return highest.first

    def _is_scripted(self, row: NumberRow) -> bool:
        first = row.controls[0]
        if any(control.href for control in row.controls) or first.is_in(SLIDES):
            return False
        # Ratings and sizes are numbered buttons too, but none of those is plain text.
        is_one_text = row.here and not row.here.control
        return bool(first.is_in(PAGER) or is_one_text or all(map(names_page, row.controls)))

    def _scripted_number(self, row: NumberRow) -> Control | None:
        if not self._is_scripted(row):
            return None
        if not (here := row.here):  # Without a mark, only a first page can be told.
            is_first = row.numbers[0].first == 2 or (not self.here.places and not row.current)
            return next((c for c in row.controls if c.text == "2" and is_first), None)
        if after := next((b.control for a, b in row.steps if a == here), None):
            return after
        # The last number of a window is followed by "...", which leads to the next window.
        ids = [control.node.mem_id for control in self.controls]
        following = self.controls[ids.index(row.controls[-1].node.mem_id) + 1 :]
        gap = next((c for c in following[:1] if c.text in GAPS and c.is_live), None)
        return gap if gap and not gap.href and not gap.is_disabled else None

    def _is_scripted_next(self, control: Control) -> bool:
        if control.href or not control.leads_on or control.is_in(SLIDES):
            return False
        if any(
            n.attributes.get("aria-hidden") == "true" for n in controls.wrappers_of(control.node)
        ):
            return False
        is_in_pager = control.is_in(PAGER) or names_page(control)
        is_below = self._is_just_below(control) and "aria-expanded" not in control.attributes
        is_below = is_below and control.is_live
        if Says.MORE in (control.label, control.named):
            # A bare "more" may as well open a menu or a long text.
            is_loader = control.is_in(LOADS_MORE) or LOADS_MORE.search(control.text.lower())
            return bool(is_loader or is_in_pager or is_below)
        # Among links that work, one that leads nowhere is only switched off.
        links = (Control(node).href for node in control.neighbours if node.tag == "a")
        if control.node.tag == "a" and not names_page(control) and any(links):
            return False
        if not control.is_live and any(c.is_live for c in self._beside(control)):
            return False
        is_by_count = control.label and control.is_by_page_count and not control.is_in(STEPS)
        return bool(is_in_pager or is_by_count or control.label is Says.NEXT_PAGE) or (
            is_below and control.label is Says.NEXT and not control.is_in(STEPS)
        )

    def _beside(self, control: Control) -> list[Control]:
        ids = {node.mem_id for node in control.neighbours}
        return [other for other in self.controls if other.node.mem_id in ids]

    def _is_just_below(self, control: Control) -> bool:
        frame, node = self.frame, control.node
        is_close = bool(frame.rows) and 0 <= frame.distance(node) <= _JUST_BELOW
        is_apart = any(outer.tag in ("header", "footer", "nav") for outer in frame.branch_of(node))
        return is_close and frame.is_below(node) and not is_apart

    @cached_property
    def links(self) -> list[tuple[str, Control]]:
        links = (c for c in self.controls if c.href and (c.is_rel_next or not numbers_in(c.text)))
        marked = (link for link in links if link.leads_on or self._adds_one(link))
        return [(url, control) for control in marked if (url := self._url_of(control))]

    def _adds_one(self, control: Control) -> bool:
        """Say whether a link in words that we do not know leads to this page's number plus one."""
        is_unread = names_a_page(control.href) and not control.label
        return is_unread and self._move_to(self._url_of(control)) is Move.ONE_ON

    @cached_property
    def next_numbers(self) -> dict[str, LexborNode]:
        """The URL of each number that follows this page's, and the element of this page's."""
        found: dict[str, LexborNode] = {}
        for row in self.rows:
            for number, (*_, link) in row.steps:
                if row.here and number != row.here:
                    continue
                if not (link and (url := self._url_of(link))):
                    continue
                move = self._move_to(url)
                if number in row.current or (number.control and not self._url_of(number.control)):
                    is_alike = move in _ONWARD or (move is Move.NUMBERED and len(row.steps) > 1)
                    is_next = is_alike or link.is_in(PAGER)
                else:
                    # Some sites' URLs count from 0, so the link that says 2 has `page=1`.
                    is_second = number.first == 1 and move in _ONWARD
                    is_on = move is Move.ONE_ON if self.here.places else is_second
                    is_next = is_on and not row.current and (names_a_page(url) or link.is_in(PAGER))
                if is_next:
                    found.setdefault(url, number.node)
        return found

    def _url_of(self, control: Control) -> str:
        """Return where a link leads, if that is another page."""
        if control.href not in self._urls:
            url = self.document.resolve(control.href)
            is_page = url.startswith(("http:", "https:", "file:"))
            is_another = is_page and self._move_to(url) is not Move.NOWHERE
            self._urls[control.href] = url if is_another else ""
        return self._urls[control.href]

    def _move_to(self, url: str) -> Move:
        there = Address.of(url)
        return self.here.move_to(there) if there.is_valid else Move.NOWHERE

    def _points(self, url: str, link: Control) -> float:
        there, move = Address.of(url), self._move_to(url)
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
            doubts += [is_dated(url), is_article, self.here.host not in (there.host, "")]
        return points + _FOR_BEING_IN_A_PAGER * is_in_pager + _FOR_EACH_DOUBT * sum(doubts)

    def _counts_pages(self, row: NumberRow) -> bool:
        """Tell a pager from the dots of a carousel, and from the days of a calendar."""
        is_slides = row.controls[0].is_in(SLIDES) and not row.controls[0].is_in(PAGER)
        return not (is_slides or any(is_dated(control.href) for control in row.controls[:2]))


def names_page(control: Control) -> bool:
    """Say whether a button is `name=page value=2`, or a script's call is `Page$2`."""
    attributes = control.attributes
    field = f"{attributes.get('name')}={attributes.get('value')}"
    actions = (attributes.get(name) or "" for name in ("href", "onclick", "hx-get", "hx-post"))
    fields = (node for node in control.neighbours if node.attrs.get("type") == "hidden")
    hidden = (f"{node.attrs.get('name')}={node.attrs.get('value')}" for node in fields)
    is_own_form = control.neighbours[0].tag == "form" and any(map(names_a_page, hidden))
    return names_a_page(field) or is_own_form or any(map(_PAGE_IN_SCRIPT.search, actions))
