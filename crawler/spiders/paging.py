"""Goes from each page of a list to the next, as listing/ending.py decides."""

import math
import re
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

from scrapy import Request
from scrapy.http import Response

from crawler.core import meta
from crawler.core.failures import PageError
from crawler.extraction.extractor import Listing
from crawler.extraction.likeness import Fingerprint
from crawler.listing import ending, searches
from crawler.listing.ending import End, Progress, Seen, Step
from crawler.listing.links import next_in_link_header
from crawler.listing.template import Unfit
from crawler.spiders.arguments import Arguments
from crawler.spiders.known import KnownPages
from crawler.spiders.lists import Lists
from crawler.spiders.place import Place
from crawler.spiders.requests import RequestMaker

# A short list is not worth guessing at. A longer one is asked for up to so many pages ahead.
PAGES_BEFORE_AHEAD, MOST_AHEAD = 5, 4
_GONE = (404, 410)
_CAPPED = (400, 403, 416, 422)  # How sites refuse a page that is too far into the results.
_NO_SUCH_PAGE = re.compile(rb"invalid_page_number|page\b[^.]{0,20} out of (?:range|bounds)", re.I)
_LOGIN_PATH = re.compile(r"log-?in|sign-?in|sso\b|auth\b|captcha|challenge", re.IGNORECASE)


class Pager:
    def __init__(self, arguments: Arguments, requests: RequestMaker, lists: Lists) -> None:
        self._arguments, self._requests, self._lists = arguments, requests, lists
        self._pages = arguments.numbered
        self.cautions = lists.cautions
        self.known: KnownPages | None = None
        # Searches run side by side, so need less of it.
        searches_at_once = (
            MOST_AHEAD if "inputs" in arguments.values else searches.count(arguments.each)
        )
        self.most_ahead = math.ceil(MOST_AHEAD / searches_at_once)

    async def is_past_end(self, place: Place) -> bool:
        """Wait for the pages before this one, since one of them may be the end."""
        number = place.number
        for _ in range(self.most_ahead - 1):
            if number is None or (number := self._pages.before(number)) is None:
                break
            if earlier := self._requests.numbered(replace(place, number=number)):
                await self._lists.wait_for(earlier)
        return self._lists.is_past_end(place)

    def dropped(self, response: Response, place: Place, listing: Listing) -> None:
        """Say so if a page past the end has rows of its own."""
        if listing.rows and not self.known and not self._lists.pages_with(place, listing.digests):
            self._lists.dropped_rows(
                f"The list ended at {self._lists.progress(place).end_url}, yet {response.url} has "
                f"other rows. They are left out; if they belong, crawl pages={place.number}- too."
            )

    async def read(
        self, response: Response, place: Place, listing: Listing
    ) -> tuple[Step, list[Request]]:
        """Decide on a page. Return that, and the requests that go on from it."""
        progress, url = self._lists.progress(place), meta.first_url(response)
        progress.is_whole |= place.is_first
        usual = place.usual_look
        if listing.look.has_hidden_row_only and usual and not usual.has_hidden_row_only:
            listing.rows = []  # The blank from which a script makes rows.
        name = f"{url} {place.round}" if place.round else url
        owners = self._lists.pages_with(place, listing.digests)
        is_repeat = bool(owners) and name not in owners and not place.is_first
        if is_repeat and place.number == 1:  # The site counts from 1, and took 0 for that.
            listing.rows = []
            return Step(takes_rows=True), self._ahead(place)
        if name in owners:  # It is being read again, and has been counted.
            progress.pages, progress.rows = progress.pages - 1, progress.rows - len(listing.rows)
        onward = place.after(listing.look if listing.rows or place.is_first else None)
        if place.number == 0 and [r.url for r in self._ahead(onward)] == [response.url] != [url]:
            onward = replace(onward, number=self._pages.after(0))  # It redirected 0 to that.
        next_page = None if place.number is not None else self._linked(response, onward, listing)
        page = self._seen(response, place, listing, next_page)._replace(is_repeat=is_repeat)
        if not (name in owners or place.is_first):
            before = Fingerprint(*progress.fingerprint)
            page = page._replace(likeness=listing.fingerprint.likeness_to(before))
        step = ending.decide(progress, page)
        if step.failure == ending.NO_ROWS and place.is_first and self._arguments.has_many_lists:
            page = page._replace(usual=await self._lists.look_of_any_rows())
            step = ending.decide(progress, page)
        if step.failure == ending.NO_ROWS or (step.failure and listing.look.is_json):
            step = step._replace(failure=f"{step.failure} {listing.miss}".strip())
        self.cautions.note(response, place, listing)
        if step.takes_rows:
            self.cautions.note_rows(url, progress, page)
        _count(progress, page, step)
        if step.takes_rows and page.rows != 0:
            progress.fingerprint = listing.fingerprint
            self._lists.claim(place, listing.digests, name)
            self._lists.note_rows(listing.look)
        if step.failure:
            return step, self._after_failure(place, progress, url, step)
        if step.end:
            is_going_back = step.end is End.REPEAT and not page.likeness.is_alike
            self.cautions.note_end(
                place, progress, step.end, url, is_going_back and bool(page.rows)
            )
            self._lists.end(place, progress, step.end, url)
            return step, []
        if is_reopened := progress.end == End.FAILURE and progress.end_number == place.number:
            progress.end_number = None
        self._lists.save(place, progress)
        if place.number is not None:
            ahead = self._ahead(onward, progress, len(listing.rows))
            for request in ahead if is_reopened else ():  # They seemed to lie past the end.
                request.dont_filter = self._lists.was_skipped(request)
            return step, ahead
        assert next_page
        if name in owners:
            self._lists.asked_before.add(next_page)
        if page.is_next_itself:  # A scroll: the same request brings the next rows.
            next_page.dont_filter = True
            next_page.meta[meta.IS_SCROLL] = response.meta[meta.IS_SCROLL] = True
            next_page.cb_kwargs["round"] = place.round + 1
        elif not self._requests.may_follow(next_page.url, place.home):
            self.cautions.note_end(place, progress, End.OFFSITE, next_page.url)
            self._lists.end(place, progress, End.OFFSITE, next_page.url)
            return step, []
        return step, [next_page]

    def failed(
        self, url: str, place: Place, response: Response | None
    ) -> tuple[Step, list[Request]]:
        """Decide on a page that could not be fetched or read."""
        progress, step = self._lists.progress(place), Step()
        status = response.status if response else None
        is_gone = status in (*_GONE, 204, 416) or bool(
            response and status in (400, 422) and _NO_SUCH_PAGE.search(response.body[:1000])
        )
        is_gone &= place.number is not None and not place.is_first
        if is_gone and (place.number or 0) > progress.last_with_rows:
            step = Step(end=End.NOT_FOUND)
        if status in (*_GONE, 204, *_CAPPED) and ending.has_total(progress):
            step = Step(end=End.TOTAL)
        elif status in (*_GONE, 204, *_CAPPED):
            step = ending.shortfall(progress, None, 0, step) or step
        if step.end:
            self._lists.end(place, progress, step.end, url)
            return step, []
        if status in _GONE and place.is_first:  # The URL is wrong, so the next would be too.
            progress.failures_in_a_row = ending.MOST_FAILURES_IN_A_ROW
        return step, self._after_failure(place, progress, url, step)

    def _seen(
        self, response: Response, place: Place, listing: Listing, next_page: Request | None
    ) -> Seen:
        extractor, asked = self._arguments.extractor, response.request
        is_elsewhere = _went_elsewhere(response, place.number)
        is_moved = _went_elsewhere(response, None)
        return Seen(
            listing.look,
            place.usual_look,
            rows=len(listing.rows) if extractor.wants_rows else None,
            is_first=place.is_first,
            number=place.number,
            has_next=bool(next_page)
            if place.number is None
            else self._pages.after(place.number) is not None,
            is_next_itself=bool(next_page and asked and _is_same(next_page, asked)),
            is_known=bool(self.known and self.known.has_all(listing, place)),
            is_list_absent=listing.is_list_absent,
            says_empty=listing.says_empty,
            more=listing.more,
            total=listing.total,
            redirected_to=response.url if is_elsewhere else "",
            is_at_home=is_elsewhere
            and not place.is_first
            and response.url == urljoin(response.url, "/"),
            is_at_login=is_moved and bool(_LOGIN_PATH.search(urlsplit(response.url).path)),
        )

    def _linked(self, response: Response, onward: Place, listing: Listing) -> Request | None:
        """Return the request for the next page, if this one names it."""
        values, link = self._arguments.values, listing.next
        if values.get("next") == "auto":
            link = next_in_link_header(response.url, response.headers.getlist("Link")) or link
        asked = response.request
        assert asked
        if self._arguments.extractor.cursor:
            return self._with_cursor(asked, onward, listing.cursor)
        if link is None or "next" not in values:
            return None
        if listing.look.is_json and "cursor" in values:
            return self._with_cursor(asked, onward, link)
        if listing.look.is_json and not re.match(r"https?://|\.?/|.*\?", link):
            raise PageError(
                f"The next value {link!r} is not a link. If it is a cursor, name its query "
                "parameter with -a cursor=NAME."
            )
        if listing.look.is_json:
            request = self._requests.repeated(asked, urljoin(response.url, link), onward)
        else:
            request = self._requests.linked(link, onward)
        if request is None:
            raise PageError(f"The link to the next page, {link!r}, cannot be fetched.")
        return request

    def _with_cursor(self, asked: Request, onward: Place, cursor: object) -> Request | None:
        if cursor is None or cursor is False or cursor in ("", []):
            return None
        try:
            return self._requests.with_cursor(asked, onward, cursor)
        except Unfit as error:
            raise PageError(f"{error}.") from None

    def _after_failure(
        self, place: Place, progress: Progress, url: str, step: Step
    ) -> list[Request]:
        progress.failures_in_a_row += 1
        is_final = step.takes_rows or step.reason == "incomplete"
        goes_on = progress.failures_in_a_row < ending.MOST_FAILURES_IN_A_ROW and not is_final
        if place.number is not None and goes_on and (onward := self._ahead(place.after(None))):
            self._lists.save(place, progress)
            return onward
        if progress.end_number is None:
            progress.end, progress.end_url = End.FAILURE, url
            if step.reason == "incomplete":
                progress.end_number = place.number
        self._lists.save(place, progress)
        return []

    def _ahead(
        self, place: Place, progress: Progress | None = None, rows: int = 0
    ) -> list[Request]:
        """Return the requests for the pages after this number: more, as the list proves long."""
        count = 1
        if progress and progress.pages > PAGES_BEFORE_AHEAD and rows:
            count = self.most_ahead
            if progress.total is not None:
                count = max(min(count, -((progress.rows - progress.total) // rows)), 1)
        requests, number = [], place.number
        for _ in range(count):
            if number is None or (number := self._pages.after(number)) is None:
                break
            if request := self._requests.numbered(replace(place, number=number)):
                request.meta[meta.IS_AHEAD] = count > 1
                requests.append(request)
        return requests


def _count(progress: Progress, page: Seen, step: Step) -> None:
    if step.takes_rows:
        progress.pages += 1
        progress.rows += page.rows or 0
        progress.repeated_rows += page.likeness.repeated_rows
        progress.most_rows = max(progress.most_rows, page.rows or 0)
        progress.total = progress.total if page.total is None else page.total
        progress.empty_in_a_row = progress.empty_in_a_row + 1 if page.rows == 0 else 0
        progress.alike_in_a_row = progress.alike_in_a_row + 1 if page.likeness.is_alike else 0
        progress.failures_in_a_row = 0
        if page.rows != 0 and page.number is not None:
            progress.last_with_rows = max(progress.last_with_rows, page.number)


def _is_same(request: Request, other: Request) -> bool:
    first, second = ((r.url, r.body, r.meta.get(meta.HEADERS)) for r in (request, other))
    return first == second


def _went_elsewhere(response: Response, number: int | None) -> bool:
    """Say whether a redirect led to another path, and one without the page's number."""
    asked, got = urlsplit(meta.first_url(response)), urlsplit(response.url)
    if asked.path.rstrip("/") == got.path.rstrip("/"):
        return False
    return number is None or not re.search(rf"(?<!\d)0*{number}(?!\d)", f"{got.path}?{got.query}")
