"""`scrapy crawl list_pages`: pages from a range, a file or a sitemap, turned into rows."""

from collections.abc import AsyncIterator, Iterator
from functools import cached_property, partial
from typing import Any, Self
from weakref import WeakKeyDictionary

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from crawler.common.text import printable
from crawler.common.urls import host_of, url_problem
from crawler.core import meta, signals
from crawler.core.failures import PageError, Skip, Unsent
from crawler.core.lifecycle import give_way
from crawler.extensions.recorder import Recorder
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Listing, Page, Row
from crawler.extraction.matches import Matches
from crawler.extraction.workers import Workers
from crawler.ledger.notes import Tallies, Topic
from crawler.ledger.plan import RunPlan
from crawler.sources import SourceError, sitemaps
from crawler.spiders import paging
from crawler.spiders.arguments import Arguments
from crawler.spiders.chain import Chain, Link
from crawler.spiders.encoding import with_encoding
from crawler.spiders.rows import plain_fields, row_item, text_page, with_details
from crawler.spiders.start import Start, portable_settings

Output = Request | dict[str, Any]

FOLLOW_UP_PRIORITY = 1  # Before further start URLs, so that rows are completed early.


class ListPagesSpider(Spider):
    """Callback names and their keyword arguments are stored in ledgers and in failed.jsonl."""

    name = "list_pages"
    custom_settings = {"WARN_ON_GENERATOR_RETURN_VALUE": False}  # noqa: RUF012

    def __init__(self, source: Start) -> None:
        super().__init__()
        self._source, self._arguments = source, source.arguments
        self._extractor = source.arguments.extractor
        self._values = source.arguments.values
        self._chain, self._matches = Chain(source.arguments), Matches()
        # What was extracted to judge a response, kept for its callback.
        self._extracted: WeakKeyDictionary[Response, Any] = WeakKeyDictionary()
        self.run_plan: RunPlan = source.plan
        self._recorder: Recorder | None = None  # `scrapy parse` has none.

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        arguments = Arguments(given)
        crawler.settings.setdict(arguments.settings, "spider")
        return cls._build(crawler, Start.open(arguments, crawler.settings))

    @classmethod
    def for_retry(cls, crawler: Crawler, given: dict[str, Any], settings: dict[str, Any]) -> Self:
        """Build the spider from a failure record. Its source need not exist any more."""
        if "recipe" in given:
            raise UsageError("A failure record cannot name a recipe.")
        crawler.settings.setdict(portable_settings(settings), "spider")
        return cls._build(crawler, Start.reopen(given, settings, crawler.settings))

    @classmethod
    def _build(cls, crawler: Crawler, source: Start) -> Self:
        spider = super().from_crawler(crawler, source)
        crawler.signals.connect(spider._run_opened, signals.run_opened)
        return spider

    def _run_opened(self, recorder: Recorder) -> None:
        self._recorder = recorder
        if not (recorder.run.keeps_ledger or self.settings.getdict("FEEDS")):
            self.logger.warning("With LEDGER_ENABLED=False and no -O FILE, no item is saved.")

    async def start(self) -> AsyncIterator[Request]:
        if greeting := self._source.greeting:
            self.logger.info(greeting)
        if (url := self._values.get("sitemap")) is not None:
            yield self._sitemap_request(url)
            return
        tallies = self._recorder.tallies if self._recorder else Tallies()
        for count, (line, text) in enumerate(self._source.listed(skip=tallies.position), 1):
            if text in self._arguments.shard:
                where = f"Line {line}" if line else "The URL"
                if request := self.request_for(text, where=where):
                    yield request
            if count % 50 == 0:
                await give_way()  # Lines that yield no request must not stall the others.
            tallies.position += 1
        for request in self._chained(self._chain.first()):
            yield request

    def decode(self, response: Response) -> Response:
        return with_encoding(response, self._values.get("encoding"))

    async def finds_content(self, request: Request, response: Response) -> bool | None:
        if (page := text_page(response)) is None:
            return None
        try:
            if request.callback == self.parse and self._extractor.wants_rows:
                is_paging = request.cb_kwargs.get("number") is not None or "next" in self._values
                listing: Listing = await self._extract(response, page, is_paging)
                if listing.is_json and listing.next and not listing.list_is_absent:
                    return True  # An API may filter a whole page away.
                return any(
                    self._extractor.items or row.link or _any_value(row.values)
                    for row in listing.rows
                )
            if request.callback == self.parse_detail and self._extractor.details:
                return _any_value(await self._extract(response, page, None))
        except Exception:  # The callback reports it.
            return False
        return None

    async def parse(
        self,
        response: Response,
        home: str = "",
        number: int | None = None,
        failures: int = 0,
        usual_signs: list[str] | None = None,
    ) -> AsyncIterator[Output]:
        """`home` is the host that the user named; `number` counts the pages of an open range."""
        extractor, home = self._extractor, home or host_of(meta.first_url(response))
        is_paging = number is not None or "next" in self._values
        rows = [] if extractor.wants_rows else [Row(plain_fields(response))]
        page = text_page(response)
        if is_paging or (page and extractor.wants_rows):
            try:
                if page is None:
                    raise PageError("The page is not text, so the list cannot be followed from it.")
                listing = await self._extract(response, page, is_paging)
                if is_paging:
                    self._check_page(response, listing, number, usual_signs)
                elif not listing.rows:
                    raise PageError(paging.NO_ROWS)
            except PageError:
                for request in self._chained(self._chain.past_failure(response.cb_kwargs)):
                    yield request
                raise
            rows = listing.rows if extractor.wants_rows else rows
            self._matches.note_listing(listing)
            for request in self._chained(self._chain.after(response, listing, home, number)):
                yield request
        for row in rows:
            item = row_item(response, row.values, keep="keep" in self._values and not row.link)
            if extractor.follow:
                yield self._detail_request(row.link, item, home) or self._unfollowed(item, row.link)
            else:
                yield item

    async def parse_detail(self, response: Response, item: dict[str, Any]) -> dict[str, Any]:
        details = self._extractor.details
        if not details:
            values = plain_fields(response) | item
        elif page := text_page(response):
            values = await self._extract(response, page, None)
            self._matches.note("detail.", values)
        else:
            values = dict.fromkeys(field.name for field in details)
        return with_details(item, response, values, keep="keep" in self._values)

    async def parse_sitemap(self, response: Response) -> AsyncIterator[Request]:
        home = host_of(self._values.get("sitemap", response.url))
        try:
            for count, (url, is_sitemap) in enumerate(sitemaps.read_sitemap(response.body), 1):
                if count % 20 == 0:
                    await give_way()  # A long sitemap must not stall the pacing.
                is_ours = is_sitemap or url in self._arguments.shard
                if not (is_ours and self._may_follow(url, home)):
                    continue
                where = f"Entry {count} of the sitemap"
                if request := self.request_for(url, where=where):
                    yield self._sitemap_request(url) if is_sitemap else request
        except SourceError as error:
            reason = "too_large" if isinstance(error, sitemaps.TooLarge) else "parse_error"
            raise PageError(str(error), reason) from None

    def page_failed(self, failure: Failure) -> Iterator[Request]:
        """The failure is on record already; what is left is to go on with an open range."""
        state, error = failure.request.cb_kwargs, failure.value  # type: ignore[attr-defined]
        if state.get("number") is None or isinstance(error, Unsent):
            return
        is_gone = isinstance(error, HttpError) and error.response.status in (404, 410)
        if is_gone and state.get("usual_signs") is not None:
            raise Skip("past_end")
        if not is_gone:
            yield from self._chained(self._chain.past_failure(state))

    def closed(self, reason: str) -> None:
        # A retry or a resumed run may have seen only the odd page.
        if not (self.run_plan.is_retry or (self._recorder and self._recorder.run.resumed)):
            for name in self._matches.never_matched(self._values):
                self.logger.warning("%s matched nothing on any page. Is the selector right?", name)
        if workers := vars(self).get("_workers"):
            workers.close()

    @cached_property
    def _workers(self) -> Workers | None:
        count = self.settings.getint("PARSE_PROCESSES")
        return Workers(count) if count else None

    async def _extract(self, response: Response, page: Page, is_paging: bool | None) -> Any:
        """Return a list page's Listing or, if `is_paging` is None, a detail page's values."""
        if response not in self._extracted:
            extractor = self._extractor
            work = (
                partial(extractor.detail, page)
                if is_paging is None
                else partial(extractor.listing, page, is_paging)
            )
            try:
                self._extracted[response] = (
                    await self._workers.run(work) if self._workers else work()
                )
            except Exception as error:
                self._extracted[response] = (
                    PageError(str(error))
                    if isinstance(error, ExtractionError)
                    else error.with_traceback(None)
                )
        if isinstance(result := self._extracted[response], Exception):
            raise result
        return result

    def _check_page(
        self, response: Response, listing: Listing, number: int | None, signs: list[str] | None
    ) -> None:
        def first_with(digest: str) -> bool:
            if not self._recorder:
                return True
            notes, url = self._recorder.ledger.notes, meta.first_url(response)
            if (owner := notes.get(Topic.ROWS, digest)) is None:
                notes.set(Topic.ROWS, digest, url)
            return owner in (None, url) or signs is None  # A list's first page repeats nothing.

        paging.check_page(
            response,
            listing,
            expects_rows=self._extractor.wants_rows,
            usual_signs=signs,
            number=number,
            first_with=first_with,
        )

    def _chained(self, link: Link | None) -> Iterator[Request]:
        if link is None:
            return
        if (home := link.state.get("home")) and not self._may_follow(link.url, home):
            return
        if request := self.request_for(*link):
            request.priority = FOLLOW_UP_PRIORITY
            request.meta[meta.DUPLICATE_MEANS] = "past_end"
            yield request

    def _sitemap_request(self, url: str) -> Request:
        size = {"download_maxsize": sitemaps.MOST_BYTES, "download_warnsize": 0}
        return Request(url, self.parse_sitemap, errback=self.page_failed, meta=size)

    def _detail_request(self, link: str | None, item: dict[str, Any], home: str) -> Request | None:
        if not link or url_problem(link) or not self._may_follow(link, home):
            return None
        if request := self.request_for(link, {"item": item}):
            request.callback = self.parse_detail
            # Two rows may share a detail page, and each must become an item.
            request.dont_filter, request.priority = True, FOLLOW_UP_PRIORITY
        return request

    def _unfollowed(self, item: dict[str, Any], link: str | None) -> dict[str, Any]:
        blanks = {field.name: None for field in self._extractor.details if field.name not in item}
        return {**item, "detail_url": link, **blanks}

    def _may_follow(self, url: str, home: str) -> bool:
        if not host_of(url) or self._source.names(host_of(url), home):
            return True
        if self._recorder:
            self._recorder.skip(url, "offsite")
        return False

    def request_for(
        self, url: str, state: dict[str, Any] | None = None, where: str = "The link"
    ) -> Request | None:
        """Return the request, or record why the text cannot be one."""
        problem = url_problem(url) or ("\ufffd" in url and "has bytes that are not text")
        if not problem:
            try:
                request = Request(url, self.parse, errback=self.page_failed, cb_kwargs=state)
            except ValueError as error:
                problem = f"is malformed ({error})"
            else:
                if request.url != url:
                    request.meta[meta.INPUT_URL] = url
                return request
        if self._recorder:
            self._recorder.reject(url, f"{where} ({printable(url, 100)!r}) {problem}.")
        return None


def _any_value(values: dict[str, Any]) -> bool:
    return any(value not in (None, []) for value in values.values())
