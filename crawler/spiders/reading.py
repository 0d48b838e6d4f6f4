"""Runs the selectors over a response, once: for the verdict on it, and for its callback."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.core.failures import PageError
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Extractor, Listing, Page
from crawler.extraction.workers import Workers

T = TypeVar("T")


class PageReader:
    def __init__(self, extractor: Extractor, settings: BaseSettings) -> None:
        self._extractor, self._settings = extractor, settings
        self._results: WeakKeyDictionary[Response, Any] = WeakKeyDictionary()

    async def listing(self, response: Response, page: Page, is_paging: bool) -> Listing:
        return await self._once(response, partial(self._extractor.listing, page, is_paging))

    async def detail(self, response: Response, page: Page) -> dict[str, Any]:
        return await self._once(response, partial(self._extractor.detail, page))

    async def categories(self, response: Response, page: Page) -> dict[str, str]:
        return await self._once(response, partial(self._extractor.categories, page))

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
