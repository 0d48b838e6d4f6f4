"""Makes the requests of `list_pages`. Text that cannot be one is recorded, never dropped."""

from typing import Any

from scrapy import Request
from w3lib.url import add_or_replace_parameter

from crawler.common.text import printable
from crawler.common.urls import host_of, url_problem
from crawler.core import meta
from crawler.extensions.recorder import Recorder
from crawler.sources import sitemaps
from crawler.sources.pages import fill
from crawler.spiders.place import Place
from crawler.spiders.start import Start

FOLLOW_UP_PRIORITY = 1  # Before further start URLs, so that rows are completed early.


class RequestMaker:
    def __init__(self, spider: Any, source: Start) -> None:
        """`spider` has the callbacks."""
        self._spider, self._source, self._arguments = spider, source, source.arguments
        self.recorder: Recorder | None = None  # `scrapy parse` has none.

    def first(self, url: str, where: str) -> Request | None:
        """Return the request for a start URL."""
        return self._request(url, {}, where)

    def numbered(self, place: Place) -> Request | None:
        assert place.number is not None
        return self.linked(fill(self._arguments.url, place.number), place)

    def with_cursor(self, url: str, place: Place, cursor: str) -> Request | None:
        name = self._arguments.values["cursor"]
        return self.linked(add_or_replace_parameter(url, name, cursor), place)

    def linked(self, url: str, place: Place) -> Request | None:
        """Return the request for a later page of a list."""
        if url_problem(url):
            return None
        if request := self._request(url, place.as_arguments()):
            request.priority = FOLLOW_UP_PRIORITY
            request.meta[meta.DUPLICATE_MEANS] = "past_end"
        return request

    def detail(self, link: str | None, item: dict[str, Any], home: str) -> Request | None:
        if not link or url_problem(link) or not self.may_follow(link, home):
            return None
        if request := self._request(link, {"item": item}):
            request.callback = self._spider.parse_detail
            # Two rows may share a detail page, and each must become an item.
            request.dont_filter, request.priority = True, FOLLOW_UP_PRIORITY
        return request

    def sitemap(self, url: str) -> Request:
        size = {"download_maxsize": sitemaps.MOST_BYTES, "download_warnsize": 0}
        return Request(url, self._spider.parse_sitemap, errback=self._spider.page_failed, meta=size)

    def may_follow(self, url: str, home: str) -> bool:
        """Links lead only to hosts that the user named. Any other is recorded as skipped."""
        if not host_of(url) or self._source.names(host_of(url), home):
            return True
        if self.recorder:
            self.recorder.skip(url, "offsite")
        return False

    def _request(self, url: str, state: dict[str, Any], where: str = "The link") -> Request | None:
        problem = url_problem(url) or ("\ufffd" in url and "has bytes that are not text")
        if not problem:
            spider = self._spider
            try:
                request = Request(url, spider.parse, errback=spider.page_failed, cb_kwargs=state)
            except ValueError as error:
                problem = f"is malformed ({error})"
            else:
                if request.url != url:
                    request.meta[meta.INPUT_URL] = url
                return request
        if self.recorder:
            self.recorder.reject(url, f"{where} ({printable(url, 100)!r}) {problem}.")
        return None
