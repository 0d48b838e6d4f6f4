"""What a page claims about its list: how long it is, and whether it goes on.

A false claim makes a whole table incomplete, so a number counts only if something ties it to
the rows: its place, its words, or arithmetic.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil

from crawler.common.calls import Call
from crawler.detection.paging import headers
from crawler.detection.paging.addresses import Address
from crawler.detection.paging.answers import Answer, first_row_at, whole_number
from crawler.detection.paging.api_styles import cursor_in
from crawler.detection.paging.button_styles import promise_of
from crawler.detection.paging.controls import PAGER, Control, names_of
from crawler.detection.paging.counts import Figure, Noun, Span, figures_in, fractions_in, span_in
from crawler.detection.paging.frame import Line
from crawler.detection.paging.next_call import find_next_call
from crawler.detection.paging.next_page import reading_of
from crawler.detection.paging.pager import Pager
from crawler.detection.paging.words import words_in_name
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

_XML_START = re.compile(
    r"\s*(?:<[?!][^>]*>\s*)*<(?:[\w-]+:\w+|OAI-PMH|feed|rss|\w+Response)\b|\s*<\?xml"
)
_XML_TOTAL = re.compile(
    r"""\b(?:completeListSize|numberMatched|numberOfRecordsMatched|numFound)=["'](\d{1,15})["']"""
    r"|<(?:\w+:)?(?:totalResults|numberOfRecords|totalCount)\b[^<>]*>\s*(\d{1,15})\s*<"
)
_XML_OFFSET = re.compile(
    r"""resumptionToken\b[^<>]*\bcursor=["'](\d{1,15})|startIndex\b[^<>]*>(\d{1,15})<"""
)
_OTHER_COUNTS = re.compile(
    r"\b(?:\w*cart|basket|bag|wishlist|compare|facets?|refine\w*|reviews?|ratings?|comments?"
    r"|carousel|slider|gallery|widget|stats|statistics)\b"
)
_NAMES_A_COUNT = re.compile(r"\b(?:results? (?:count|total|num\w*)|total (?:count|results))\b")
_CONTROLS = ("a", "button", "label")
_BESIDE = 40  # Letters of prose between the list and a number that only its place explains.


@dataclass(frozen=True)
class Claims:
    total: int | None = None  # Exactly how many rows the whole list has.
    first_row: int | None = None  # The place in the list of this page's first row, from 1.
    page: int | None = None  # From 1.
    last_page: int | None = None  # There are at least this many.
    has_more: bool | None = None
    unfollowed: str = ""  # Names what promises more rows, and gives us no request for them.
    unshown: int = 0  # The page lacks so many rows of its own range, and states no total.
    is_more_disputed: bool = False  # Another flag says that there is no more.


def find_claims(page: Page, items: Selector | None, rows: int, asked: Call | None = None) -> Claims:
    """`rows` is how many rows the selectors found on this page, which `asked` brought."""
    reading, asked = reading_of(page, items), asked or Call(page.url)
    if isinstance(reading, Answer):
        claims = _of_json(reading)
    elif _XML_START.match(page.text) and "<html" not in page.text[:1000]:
        claims = _of_xml(page.text)
        if reading.answer:
            claims = _joined(claims, _of_json(reading.answer))
    else:
        claims = _HtmlClaims(reading, rows).read(asked)
    if page.headers:
        claims = _joined(claims, _of_headers(page))
    if claims.unfollowed and find_next_call(page, asked, items):
        claims = replace(claims, unfollowed="")
    counts_others = isinstance(reading, Answer) and not reading.counts_rows
    return replace(claims, total=None, first_row=None) if counts_others else claims


def _joined(claims: Claims, more: Claims) -> Claims:
    pairs = zip(vars(claims).values(), vars(more).values(), strict=True)
    return Claims(*(other if own in (None, "") else own for own, other in pairs))


def _of_headers(page: Page) -> Claims:
    offset, total = headers.content_range(page)
    last_page = headers.number(page, headers.LAST_PAGE)
    if last_page is None and (last := headers.linked(page, "last")):
        last_page = Address.of(last).page
    return Claims(
        total=headers.number(page, headers.TOTAL) if total is None else total,
        first_row=None if offset is None else offset + 1,
        page=headers.number(page, headers.PAGE),
        last_page=last_page,
    )


def _of_json(answer: Answer) -> Claims:
    cursor = cursor_in(answer) if answer.rows else None
    return Claims(
        total=answer.total,
        first_row=first_row_at(answer.offset.value, len(answer.rows)) if answer.offset else None,
        page=answer.page.value + 1 - answer.first_page if answer.page else None,
        last_page=answer.last_page,
        has_more=answer.has_more,
        unfollowed=f"the cursor {cursor.path}" if cursor and cursor.key.startswith("next") else "",
        is_more_disputed=answer.is_more_disputed,
    )


def _of_xml(text: str) -> Claims:
    total, place = _XML_TOTAL.search(text), _XML_OFFSET.search(text)
    first_row = None
    if place:  # OAI-PMH counts from 0, and OpenSearch from 1.
        first_row = int(place[1]) + 1 if place[1] else max(int(place[2]), 1)
    return Claims(whole_number(total[1] or total[2]) if total else None, first_row)


class _HtmlClaims:
    def __init__(self, pager: Pager, rows: int) -> None:
        self._pager, self._frame, self._rows = pager, pager.frame, rows
        lines = sorted(self._frame.lines, key=lambda line: abs(line.distance))
        self._lines = [(line, figures_in(line.text)) for line in lines]
        self._page, self._last_page = pager.numbering()

    def read(self, asked: Call) -> Claims:
        is_last = False
        span = next(self._spans(), None)
        pages = (pair for pair in self._stated_pages() if not span or pair != span[:2])
        if stated := next(pages, None):
            self._page, self._last_page = stated
            is_last = self._page == self._last_page
        total = span.total if span else None
        if total is None and not (span and span.is_open):
            total = next(self._shown_of_total(), None) or self._count()
        is_last = is_last or bool(span and span.last == total) or total == self._rows
        control = None if is_last or self._pager.next_url else promise_of(asked, self._pager)
        # A last page may state the range that a full one would have.
        size = span.last - (span.first or 1) + 1 if span and self._pager.next_url else 0
        return Claims(
            total=total,
            first_row=span.first or None if span else None,
            page=self._page,
            last_page=self._last_page,
            unfollowed=control.description if control else "",
            unshown=max(size - self._rows, 0) if total is None else 0,
        )

    def _spans(self) -> Iterator[Span]:
        for line, figures in self._lines:
            if (span := span_in(figures, self._rows)) and self._is_about_the_list(line):
                yield span

    def _stated_pages(self) -> Iterator[tuple[int, int]]:
        """Yield what "Page 2 of 7" says. Without the word, the first number must be this page's."""
        for line, figures in self._lines:
            for part, whole in fractions_in(figures):
                if whole.noun > Noun.TOTAL or self._page not in (None, part.value):
                    continue
                is_here = part.value == (self._page or self._pager.here.page or 1) != self._rows
                is_bare_page = is_here and self._is_paged and self._is_in_pager(line)
                is_bare_page = is_bare_page and self._is_about_the_list(line)
                is_page = part.is_page or whole.is_page or is_bare_page
                if is_page and self._frame.is_near(line.node):
                    yield part.value, whole.value

    def _shown_of_total(self) -> Iterator[int]:
        """Yield the total of "Showing 20 of 137", whose first number may grow with each page."""
        for line, figures in self._lines if self._rows > 1 else ():
            for part, whole in fractions_in(figures):
                is_sum = part.value > self._rows and whole.noun > Noun.TOTAL
                is_rows = part.value % self._rows == 0 or is_sum
                is_pages = part.is_page or whole.is_page or whole.value == self._last_page
                is_pages = is_pages or part.value == self._pager.here.page
                if is_rows and not is_pages and self._is_count(line, whole):
                    yield whole.value

    def _count(self) -> int | None:
        """Return the number that is most plainly the total, unless two are equally so."""
        weights: dict[int, tuple[bool, Noun]] = {}
        for line, figures in self._lines:
            for figure in figures:
                if self._is_possible(figure.value) and (weight := self._weight(line, figure)):
                    weights[figure.value] = max(weight, weights.get(figure.value, weight))
        best = [value for value, weight in weights.items() if weight == max(weights.values())]
        return best[0] if len(best) == 1 else None

    def _is_possible(self, total: int) -> bool:
        if total == self._rows:  # In a list of several pages, that is a count of this one.
            return not (self._is_paged or self._pager.here.places)
        pages_before = (self._last_page or 1) - 1
        return total > self._rows and total > pages_before * self._rows

    def _weight(self, line: Line, figure: Figure) -> tuple[bool, Noun] | None:
        """Return whether the number fills the pager's pages, and what it is called."""
        noun, pages = figure.noun, self._last_page or 0
        is_full = self._rows > 1 and (self._page or 0) < pages  # The last page may be short.
        fills_pages = is_full and ceil(figure.value / self._rows) == pages
        if not self._frame.rows:
            is_total = noun is Noun.RESULTS or (fills_pages and noun > Noun.UNKNOWN)
        elif noun > Noun.TOTAL:
            is_total = True
        elif fills_pages:
            is_total = noun is Noun.TOTAL or (figure.is_captioned and abs(line.distance) <= _BESIDE)
        else:
            is_paged = self._is_paged or bool(self._pager.here.places)
            is_total = is_paged and (noun is Noun.TOTAL or self._is_caption(line, figure))
        is_total = is_total and not figure.is_page and self._is_count(line, figure)
        return (fills_pages, noun) if is_total else None

    def _is_caption(self, line: Line, figure: Figure) -> bool:
        """Say whether a line is only "137 somethings", and belongs to the list or its pager."""
        is_alone = len(figures_in(line.text)) == 1 and any(map(str.isalpha, line.text))
        if figure.may_be_year or not (is_alone and figure.is_captioned):
            return False
        is_named = _NAMES_A_COUNT.search(self._names_around(line))
        return bool(is_named) or abs(line.distance) <= _BESIDE

    def _is_count(self, line: Line, figure: Figure) -> bool:
        if not figure.is_exact_count or not self._is_about_the_list(line):
            return False
        return not any(node.tag in _CONTROLS for node in self._frame.branch_of(line.node))

    def _is_about_the_list(self, line: Line) -> bool:
        return self._frame.is_near(line.node) and not _OTHER_COUNTS.search(self._names_around(line))

    def _names_around(self, line: Line) -> str:
        outer = list(self._frame.branch_of(line.node))[1:5]
        nodes = (node for node in outer if node.tag not in ("body", "html"))
        return ",".join(words_in_name(name) for node in nodes for name in names_of(node))

    def _is_in_pager(self, line: Line) -> bool:
        assert line.node.parent
        around = {node.mem_id for node in self._frame.branch_of(line.node)}
        beside = (c for c in self._pager.controls if c.neighbours[0].mem_id in around)
        return Control(line.node.parent).is_in(PAGER) or any(c.is_by_page_count for c in beside)

    @property
    def _is_paged(self) -> bool:
        return bool(self._pager.next_url or self._pager.promise or (self._last_page or 0) > 1)
