"""Runs the selectors over a response, once: for the verdict on it, and for its callback."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.core.failures import PageError
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Listing
from crawler.extraction.page import Page
from crawler.extraction.workers import Workers
from crawler.spiders.arguments import Arguments

T = TypeVar("T")


class PageReader:
    def __init__(self, arguments: Arguments, settings: BaseSettings) -> None:
        self.extractor, self._settings = arguments.extractor, settings
        self._finds_next = arguments.values.get("next") == "auto"
        self._choices: WeakKeyDictionary[Response, tuple[dict[str, Any], str]] = WeakKeyDictionary()
        self._results: WeakKeyDictionary[Response, Any] = WeakKeyDictionary()

    async def listing(self, response: Response, page: Page, is_paging: bool) -> Listing:
        if self.extractor.items and self.extractor.items.text == "auto":  # No page had a list.
            listing = await self._once(response, partial(self.extractor.listing, page, is_paging))
            return replace(listing, rows=[], miss=(await self.choice(response, page))[1])
        return await self._once(response, self.listing_task(page, is_paging))

    def listing_task(self, page: Page, is_paging: bool) -> Callable[[], Listing]:
        """Return the work of reading a list page, which another process can do."""
        if self._finds_next:
            from crawler.detection.choice import listing_with_next  # Slow to load.

            return partial(listing_with_next, self.extractor, page)
        return partial(self.extractor.listing, page, is_paging)

    async def choice(self, response: Response, page: Page) -> tuple[dict[str, Any], str]:
        """Return the selectors that `items=auto` would take from this page, or why it has none."""
        from crawler.detection.choice import choose

        if response not in self._choices:
            try:
                self._choices[response] = choose(page)
            except ExtractionError as error:
                self._choices[response] = {}, str(error)
        return self._choices[response]

    async def detail(self, response: Response, page: Page) -> dict[str, Any]:
        return await self._once(response, partial(self.extractor.detail, page))

    async def categories(self, response: Response, page: Page) -> dict[str, str]:
        return await self._once(response, partial(self.extractor.categories, page))

    def note_result(self, response: Response, result: object) -> None:
        """Take what the selectors gave, where they were run elsewhere."""
        self._results[response] = result

    def close(self) -> None:
        if workers := vars(self).get("_workers"):
            workers.close()

    @cached_property
    def _workers(self) -> Workers | None:
        count = self._settings.getint("PARSE_PROCESSES")
        return Workers(count) if count else None

    async def _once(self, response: Response, work: Callable[[], T]) -> T:
        if response not in self._results:
            try:
                self._results[response] = await self._workers.run(work) if self._workers else work()
            except ExtractionError as error:
                self._results[response] = PageError(str(error))
            except Exception as error:
                self._results[response] = error.with_traceback(None)
        result: T | Exception = self._results[response]
        if isinstance(result, Exception):
            raise result
        return result
