"""Takes a tab through a list: by scrolling, by Load more, or by Next."""

import asyncio
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from selectolax.lexbor import LexborNode

from crawler.browser.relay import Answer
from crawler.browser.view import Row, View, new_places, number_of
from crawler.detection.choice import choose
from crawler.detection.paging.controls import ARTICLES, SLIDES, STEPS, Control
from crawler.detection.paging.pager import Pager
from crawler.detection.paging.words import Says
from crawler.extraction.css import Part
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.repeats import digest
from crawler.extraction.selectors import Selector
from crawler.items import PageError
from crawler.job.job import Job

if TYPE_CHECKING:
    from crawler.browser.tab import Tab

# Seconds on the page's clock, which cost next to no real time.
_MOMENT, _WHILE, _LONG = 0.5, 4.0, 12.0
_PAUSE = 2.0  # Real seconds before an answer without rows is asked for again.
_A_ROW = 30  # Bytes. A time or a request's id makes less of a difference.
_MOST_SCREENS = 12  # Between the last row and the end of the page.
_HEIGHT, _LOW_HEIGHT = 720, 240
_ONWARD = (Says.MORE, Says.NEXT, Says.NEXT_PAGE)


class Sheet(NamedTuple):
    """The page after a step, with only the rows that the step has brought."""

    view: View
    start: int  # How many rows came before.
    is_linked: bool = False  # A link led to it, so it has a URL of its own.

    @property
    def end(self) -> int:
        return self.start + len(self.view.rows)

    @property
    def bookmark(self) -> str:
        """Names the place after it, whatever steps lead there another time."""
        return f"{self.end}:{_mark_of(self.view.rows[-1])}"


class Walk:
    """Gives a list sheet by sheet, and stays one step ahead to know which sheet is the last."""

    def __init__(self, tab: "Tab", job: Job) -> None:
        self.tab, self._job, self._relay = tab, job, tab.relay
        self._items = None if job.finds_items else job.extractor.items
        self.sheets: deque[Sheet] = deque()  # From the one that was given last.
        self.is_over = not job.has_next
        self.error: PageError | None = None  # Why the step after the last sheet failed.
        self._view = View("", "", None)  # The whole page, as it was last seen.
        self._seen: list[Row] = []  # The whole page's rows, as of the last sheet.
        self._places: Sequence[int] = ()  # Where that sheet's rows stand among them.
        self._before = ""  # The bookmark that the first of the sheets follows.
        self._changes = ""
        self._is_virtual = False  # Rows leave the page as it scrolls.
        self._draws_late = False  # So each scroll is waited for at length.

    async def begin(self) -> None:
        """Read the page as it has loaded. Raises PageError."""
        for seconds in (_WHILE, _LONG):
            for _ in range(4):
                await self.tab.run(seconds / 4)
            await self._look()
            if self._job.finds_items and (chosen := choose(self._view.page)[0]):
                self._items = Selector.parse("items", chosen["items"])
                self._view = View(self._view.url, self._view.html, self._items)
            if len(set(self._view.rows)) > 1 or not (self._items or self._job.finds_items):
                break
        if self._view.rows or not (self._items or self._job.finds_items):
            self._relay.note_rows()
        elif troubles := self._relay.troubles():
            raise min(reversed(troubles), key=lambda trouble: trouble.is_gone).as_error()
        self.is_over |= not self._view.rows
        self._add(range(len(self._view.rows)))

    async def sheet_after(self, bookmark: str) -> tuple[Sheet, bool]:
        """Return the rows after a bookmark, and whether more follow those. Raises PageError."""
        count, _, mark = bookmark.partition(":")
        start, sheets = int(count or 0), self.sheets
        while True:
            sheet = sheets[0]
            if sheet.start < start < sheet.end or (bookmark and sheet.start == start):
                # The list may have gained rows at its top since the bookmark was made.
                marks = [_mark_of(row) for row in sheet.view.rows]
                is_moved = mark in marks and not self._follows(sheet, start, mark)
                start = sheet.start + marks.index(mark) + 1 if is_moved else start
            if start < sheet.end or not bookmark:
                break
            if len(sheets) == 1 and not await self.advance():
                raise self.error or PageError(f"The list now ends before its row {start + 1:,}.")
            self._before = sheets.popleft().bookmark
        if len(sheets) == 1:
            await self.advance()
        sheet = sheets[0]
        view = sheet.view.with_only(range(start - sheet.start, len(sheet.view.rows)))
        goes_on = not sheets[1].is_linked if len(sheets) > 1 else self.error is not None
        return Sheet(view, start), goes_on

    async def advance(self, *, follows_links: bool = False) -> bool:
        """Add a sheet, if the list has one more."""
        if self.is_over:
            return False
        try:
            self._check_requests()
            await self.tab.begin_step()
            self.is_over = not await self._step(follows_links)
        except PageError as error:
            self.is_over, self.error = True, error
        return not self.is_over

    def _follows(self, sheet: Sheet, start: int, mark: str) -> bool:
        if start == sheet.start:
            return self._before == f"{start}:{mark}"
        return _mark_of(sheet.view.rows[start - sheet.start - 1]) == mark

    async def _step(self, follows_links: bool) -> bool:
        """Scrolling comes first, since a list may show more of a page before its Next is due."""
        await self._scroll("toLast")
        if await self._take_scrolled(_MOMENT):
            return True
        if control := self._control():
            if control.href and not follows_links:
                return False
            if await self._press(control):
                return True
        if await self._scroll_to_the_end():
            return True
        late = None if control else self._control()
        if late and not late.href and await self._press(late):
            return True
        self._check_requests()
        await self._confirm_end()
        # The page may only now have taken its button away.
        last = self.sheets[-1]
        if self._view.rows == self._seen:
            self.sheets[-1] = last._replace(view=self._view.with_only(self._places))
        return False

    async def _scroll_to_the_end(self) -> bool:
        """A page may load more only at its foot, only after a wait, or only once it can scroll."""
        for height in (_HEIGHT, _LOW_HEIGHT):
            await self.tab.set_height(height)
            for _ in range(_MOST_SCREENS):
                if not await self._scroll("down"):
                    break
                if await self._take_scrolled(_MOMENT):
                    return True
            if await self._take_scrolled(_WHILE):
                return True
            if self._relay.latest:  # It has asked for more, and there was none.
                break
        await self.tab.set_height(_HEIGHT)
        return False

    async def _scroll(self, how: str) -> bool:
        return await self.tab.scroll(how, self._view.row_numbers)

    async def _take_scrolled(self, patience: float) -> bool:
        """If none of the earlier rows is left, others may have passed before they were drawn."""
        places = await self._new_rows(_WHILE if self._draws_late else patience)
        if places and len(places) == len(self._view.rows) and not self._draws_late:
            self._draws_late = True
            await self._scroll("back")
            await self.tab.run(_WHILE)
            places = await self._new_rows(_WHILE)
        return self._take(places, is_scroll=True)

    async def _press(self, control: Control) -> bool:
        await self.tab.call("press", number_of(control.node))
        places = await self._new_rows(_LONG, may_turn=True)
        is_replaced = 2 * (len(self._view.rows) - len(places)) < len(self._seen)
        if places and is_replaced:
            if self._is_virtual and await self._scroll("toTop"):
                await self._new_rows(_WHILE)
            places = list(range(len(self._view.rows)))
        return self._take(places, is_linked=bool(control.href))

    async def _new_rows(self, patience: float, *, may_turn: bool = False) -> list[int]:
        """Wait until new rows stop changing. A few rows, or equal ones, may only say "Loading"."""
        waited, moment, usual = 0.0, _MOMENT, len(self.sheets[-1].view.rows)
        places: list[int] = []
        while waited < (_LONG if places else patience):
            before = self._view.rows
            if self._changes != await self.tab.run(moment):
                await self._look()
            waited += moment
            places = new_places(self._seen, rows := self._view.rows, may_turn=may_turn)
            is_full = 2 * len({rows[place] for place in places}) > usual
            is_still = not new_places(before, rows, may_turn=may_turn)
            if places and is_still and (is_full or waited >= _WHILE):
                break
            moment = _MOMENT if places and is_full else max(waited, _MOMENT)
        return places

    async def _look(self) -> None:
        self._changes = await self.tab.call("changes")
        url, html = await self.tab.call("copy")
        self._view = View(url, html, self._items)

    def _take(self, places: list[int], *, is_scroll: bool = False, is_linked: bool = False) -> bool:
        if not places:
            return False
        if len(places) == 1:
            self._check_requests()  # The row may be the page's notice of an error.
        self._is_virtual |= is_scroll and len(self._view.rows) - len(places) < len(self._seen) - 1
        self._relay.note_rows()
        self._add(places, is_linked)
        return True

    def _add(self, places: Sequence[int], is_linked: bool = False) -> None:
        start = self.sheets[-1].end if self.sheets else 0
        self.sheets.append(Sheet(self._view.with_only(places), start, is_linked))
        self._seen, self._places = self._view.rows, places

    def _check_requests(self) -> None:
        """A list that stops where a request has failed is not at its end."""
        for trouble in self._relay.troubles():
            if trouble.is_data and not trouble.is_gone:
                raise trouble.as_error()

    async def _confirm_end(self) -> None:
        """An answer without rows may have been an outage, which the page took for the end."""
        if not self._relay.latest:
            return
        asked, size = self._relay.latest
        await asyncio.sleep(_PAUSE)
        again = await self._relay.send(asked)
        if isinstance(again, Answer) and again.status < 300 and len(again.body) > size + _A_ROW:
            raise PageError("The site gave the page no more rows, and a moment later had some.")

    def _control(self) -> Control | None:
        """Return what leads on: the user's `next`, or else the one that the page plainly has."""
        document = self._view.document
        assert isinstance(document, HtmlDocument)
        pager = Pager(self._view.url, document, self._items)
        if selector := self._job.extractor.next:
            matches = document.tree.select(selector, [document.root])[0] if selector.xpath else []
            nodes = (match.element if isinstance(match, Part) else match for match in matches)
            shown = filter(pager.frame.is_shown, nodes)
            given = (Control(node.css_first("a, button") or node) for node in shown)
            return next((control for control in given if not control.is_disabled), None)
        if url := pager.next_url:
            links = (control for control in pager.controls if control.href)
            return next((link for link in links if document.resolve(link.href) == url), None)
        return pager.promise or _anything_onward(pager)


def _anything_onward(pager: Pager) -> Control | None:
    """With a script behind it, any element can be a button. The innermost gets the click."""
    frame, root = pager.frame, pager.document.root

    def is_near(node: LexborNode) -> bool:
        return frame.is_below(node) and frame.is_near(node)

    nodes = filter(is_near, root.css("a, button, div, span, li"))
    for control in reversed([c for c in map(Control, nodes) if c.label in _ONWARD]):
        is_other = any(map(control.is_in, (SLIDES, STEPS, ARTICLES)))
        is_link = any(Control(n).href for n in frame.branch_of(control.node) if n.tag == "a")
        is_off = any(Control(n).is_disabled for n in frame.branch_of(control.node))
        if not (is_other or is_link or is_off):
            return control
    return None


def _mark_of(row: Row) -> str:
    return digest(row)[:8]
