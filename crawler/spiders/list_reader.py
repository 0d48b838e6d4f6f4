"""Reads a list page: which of its rows count, and which requests go on from it."""

from collections.abc import Callable
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Response

from crawler.core import meta
from crawler.core.failures import PageError
from crawler.extraction.extractor import Listing, Row
from crawler.extraction.matches import Matches
from crawler.extraction.page import Page
from crawler.listing.ending import NO_ROWS, End, Step
from crawler.spiders.arguments import Arguments
from crawler.spiders.paging import Pager
from crawler.spiders.place import Place
from crawler.spiders.reading import PageReader
from crawler.spiders.rows import has_any_value, plain_fields, text_page


class Reading(NamedTuple):
    step: Step
    onward: list[Request]
    rows: list[Row]


class ListReader:
    def __init__(
        self, arguments: Arguments, reader: PageReader, pager: Pager, warn: Callable[[str], None]
    ) -> None:
        self._arguments, self._reader, self._pager, self._warn = arguments, reader, pager, warn
        self._extractor, self._values = arguments.extractor, arguments.values
        self.matches = Matches()

    def is_paging(self, place: Place) -> bool:
        """Say whether the page is part of a list whose end must be found."""
        is_list = self._extractor.items or self._extractor.follow
        return bool(
            place.number is not None
            or {"next", "total"} & self._values.keys()
            or (is_list and self._arguments.has_many_lists)
        )

    async def finds_rows(self, response: Response, page: Page, place: Place) -> bool:
        """Say whether the page has what the selectors look for, and so is no refusal."""
        listing = await self._reader.listing(response, page, self.is_paging(place))
        if listing.says_empty and self._extractor.empty:
            return True
        if listing.look.is_json and listing.next and not listing.is_list_absent:
            return True  # An API may filter a whole page away.
        return any(
            self._extractor.items or row.link or has_any_value(row.values) for row in listing.rows
        )

    async def read(self, response: Response, place: Place) -> Reading:
        if self.is_paging(place):
            reading = await self._read_in_turn(response, place)
            if reading.step.failure and response.request and "redirect_urls" in response.meta:
                # It must not claim where it landed, a login say: the next page to be sent there
                # would pass for a duplicate, and so for the end.
                response.request.dont_filter = True
            return reading
        return Reading(Step(takes_rows=True), [], await self._read_alone(response))

    async def _read_alone(self, response: Response) -> list[Row]:
        if not self._extractor.wants_rows:
            return [Row(plain_fields(response))]
        if (page := text_page(response)) is None:
            return []
        listing = await self._reader.listing(response, page, is_paging=False)
        if not (listing.rows or listing.says_empty):
            raise PageError(f"{NO_ROWS} {listing.miss}".strip())
        self.matches.note_listing(listing)
        self._pager.cautions.note_alone(response, listing)
        return listing.rows

    async def _read_in_turn(self, response: Response, place: Place) -> Reading:
        is_past_end, url = await self._pager.is_past_end(place), meta.first_url(response)
        try:
            if (page := text_page(response)) is None:
                raise PageError("The page is not text, so the list cannot be followed from it.")
            if response.status == 204:
                raise PageError("The server answered 204 No Content.")
            listing = await self._reader.listing(response, page, is_paging=True)
            if is_past_end:
                self._pager.dropped(response, place, listing)
                return Reading(Step(), [], [])
            step, onward = await self._pager.read(response, place, listing)
        except PageError as error:
            if is_past_end:
                return Reading(Step(), [], [])
            step, onward = self._pager.failed(url, place, response)
            is_decided = step.end or step.failure
            return Reading(step if is_decided else Step(failure=str(error)), onward, [])
        if not step.takes_rows:
            return Reading(step, onward, [])
        self._note_matches(listing, step, place)
        rows = listing.rows if self._extractor.wants_rows else [Row(plain_fields(response))]
        return Reading(step, onward, rows)

    def _note_matches(self, listing: Listing, step: Step, place: Place) -> None:
        self.matches.note_listing(listing)
        self.matches.note("", {"total": listing.total, "more": listing.is_more_stated or None})
        is_only_list = place.is_first and not place.name
        if step.end is End.NO_MORE and is_only_list and not listing.is_more_stated:
            self._warn("more matched nothing on the first page, so only that page was read.")
        if step.end is End.NO_NEXT and is_only_list and "next" in self._values:
            self.matches.note("", {"next": "reported"})
            self._warn(
                "next matched nothing on the first page, so only that page was read. "
                + (listing.next_miss or "If the list has more, give a selector for its next link.")
            )
        elif step.end is End.NO_NEXT and self._values.get("next") == "auto":
            self.matches.note_obstacle(listing.next_miss)
