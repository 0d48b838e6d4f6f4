"""`list_pages` without an engine, and what a replay must know of its insides."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.core.failures import PageError
from crawler.ledger.archive import PageNote
from crawler.ledger.notes import Topic
from crawler.listing.ending import End
from crawler.replay.earlier import EarlierRun
from crawler.spiders.known import read_key
from crawler.spiders.list_pages import ListPagesSpider
from crawler.spiders.place import Place
from crawler.spiders.rows import text_page


class ReplaySpider(ListPagesSpider):
    sends_requests = False
    _may_batch = True

    def recall_source(self, earlier: EarlierRun) -> None:
        """The run's file may be gone. What the spider would learn from it is in the ledger."""
        if "file" in self._values:
            self._source.listed_hosts = {host.removeprefix("www.") for host in earlier.hosts()}
        if "inputs" in self._values:
            places = (place_of(visit.kept) for visit in earlier.kept() if visit.kept)
            self.run_plan.row_key = read_key(self._arguments, next(places, Place()).columns)

    async def choose_items(self, pages: Iterable[Response]) -> None:
        """For `items=auto`: the earliest of these pages that has a list decides."""
        for response in pages:
            page = text_page(response)
            if page and (chosen := (await self._reader.choice(response, page))[0]):
                self.run_plan.chosen = chosen
                return

    async def find_any_rows(self, pages: Iterable[Response]) -> None:
        """Among many lists, one that is empty is judged by a page of another that has rows."""
        if not self._arguments.has_many_lists or await self._lists.look_of_any_rows():
            return
        for response in pages:
            with suppress(PageError):
                page = text_page(response)
                if page and (listing := await self._reader.listing(response, page, True)).rows:
                    self._lists.note_rows(listing.look)
                    return

    def is_start(self, callback: str, place: Place) -> bool:
        """Say whether a request comes from the source, rather than from another page."""
        if "lists" in self._values:
            return callback == "parse_lists"
        is_first_number = place.number in (None, self._arguments.numbered.first)
        return callback == "parse" and place.is_first and is_first_number

    def reading_of(self, note: PageNote, response: Response) -> Callable[[], Any] | None:
        """Return the work that a page's callback will ask of the selectors, to be done ahead."""
        extractor = self._reader.extractor
        if note.callback == "parse" and extractor.wants_rows and (page := text_page(response)):
            return self._reader.listing_task(page, self._list_reader.is_paging(place_of(note)))
        if note.callback == "parse_detail" and extractor.details and (page := text_page(response)):
            return partial(extractor.detail, page)
        return None

    def take_reading(self, response: Response, result: object) -> None:
        self._reader.note_result(response, result)

    def end_list_as_before(self, request: Request, earlier: EarlierRun) -> bool:
        """Say whether this request ended its list without a page, as a 404 or a redirect does."""
        place = Place.of(request.cb_kwargs)
        before = earlier.note(Topic.LIST, place.name) or {}
        if is_end := before.get("end_url") == request.url:
            self._lists.end(place, self._lists.progress(place), End(before["end"]), request.url)
        return is_end

    def misses(self, names: set[str]) -> list[str]:
        """Explain each of these selectors that matched nothing."""
        missed = (name for name in self._matches.never_matched(self._auto.values) if name in names)
        return [
            f"{name} matches nothing on any page. {self._matches.hint(name)}" for name in missed
        ]


def place_of(note: PageNote) -> Place:
    return Place.of(json.loads(note.request or "{}").get("cb_kwargs", {}))
