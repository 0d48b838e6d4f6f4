"""`scrapy crawl list_pages`: pages from a range, a file or a sitemap, turned into rows."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.http import Response
from scrapy.signals import engine_started
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from crawler.common.textfile import SourceError
from crawler.common.urls import host_of
from crawler.core import meta, signals
from crawler.core.failures import PageError, Skip, Unsent, is_skip
from crawler.core.lifecycle import give_way
from crawler.extensions.direct import is_anyone_watching_items
from crawler.extensions.recorder import Recorder
from crawler.extraction.extractor import Row
from crawler.items import Rows
from crawler.ledger.notes import Tallies
from crawler.ledger.plan import RunPlan
from crawler.sources import sitemaps
from crawler.spiders import file_kinds
from crawler.spiders.arguments import Arguments
from crawler.spiders.auto import AutoItems
from crawler.spiders.cautions import Cautions
from crawler.spiders.components import add_components
from crawler.spiders.credentials import read_credentials
from crawler.spiders.downloads import Downloads
from crawler.spiders.encoding import with_encoding
from crawler.spiders.known import KnownPages
from crawler.spiders.list_reader import ListReader
from crawler.spiders.lists import Lists
from crawler.spiders.paging import Pager
from crawler.spiders.place import Place
from crawler.spiders.reading import PageReader
from crawler.spiders.requests import RequestMaker
from crawler.spiders.rows import (
    has_any_value,
    plain_fields,
    row_items,
    text_page,
    with_details,
    without_details,
)
from crawler.spiders.start import Beginning, Start, portable_settings

Output = Request | dict[str, Any] | Rows


class ListPagesSpider(Spider):
    """Callback names and their keyword arguments are stored in ledgers and in failed.jsonl."""

    name = "list_pages"
    sends_requests = True
    _may_batch = False  # Whether a page's items may go in one piece.
    custom_settings = {"WARN_ON_GENERATOR_RETURN_VALUE": False}  # noqa: RUF012

    def __init__(self, crawler: Crawler, source: Start) -> None:
        super().__init__()
        self._source, self._arguments = source, source.arguments
        self._extractor, self._values = source.arguments.extractor, source.arguments.values
        self.run_plan: RunPlan = source.plan
        self.credentials = read_credentials(source) if self.sends_requests else None
        self.requests = RequestMaker(self, source)
        self._reader = PageReader(self._arguments, crawler.settings)
        self._lists = Lists(crawler, Cautions(self._arguments))
        self._auto = AutoItems(crawler, source, self._reader)
        self.downloads = Downloads(crawler, source.arguments.downloads, self.requests, source.plan)
        self._pager = Pager(self._arguments, self.requests, self._lists)
        self._list_reader = ListReader(self._arguments, self._reader, self._pager, self._warn)
        self._matches = self._list_reader.matches
        self._recorder: Recorder | None = None  # `scrapy parse` has none.
        crawler.signals.connect(self._run_opened, signals.run_opened)
        crawler.signals.connect(self._engine_started, engine_started)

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
        add_components(source.arguments, crawler.settings)
        return super().from_crawler(crawler, crawler, source)

    def _run_opened(self, recorder: Recorder, has_our_scheduler: bool) -> None:
        self._recorder = self.requests.recorder = recorder
        self._pager.known = KnownPages.if_trusted(self.run_plan.row_key, recorder.run.previous)
        if not has_our_scheduler or self.settings.getint("DEPTH_LIMIT") or self._pager.known:
            self._pager.most_ahead = 1
        if not (recorder.run.keeps_ledger or self.settings.getdict("FEEDS")):
            self.logger.warning("With LEDGER_ENABLED=False and no -O FILE, no item is saved.")

    def _engine_started(self) -> None:
        self._may_batch = bool(self._recorder) and not is_anyone_watching_items(self.crawler)

    async def start(self) -> AsyncIterator[Request]:
        if greeting := self._source.greeting:
            self.logger.info(greeting)
        for warning in self._source.warnings:
            self._warn(warning)
        if "sitemap" in self._values:
            if request := self.requests.sitemap(self._values["sitemap"]):
                yield request
            return
        tallies = self._recorder.tallies if self._recorder else Tallies()
        for count, beginning in enumerate(self._source.beginnings(skip=tallies.position), 1):
            if request := self.requests.first(beginning):
                yield request
            if count % 50 == 0:
                await give_way()  # Lines that yield no request must not stall the others.
            tallies.position += 1

    def decode(self, response: Response) -> Response:
        return with_encoding(response, self._values.get("encoding"))

    async def finds_content(self, request: Request, response: Response) -> bool | None:
        if request.callback == self.parse_file:
            return False if file_kinds.why_no_file(request.cb_kwargs["link"], response) else None
        if (page := text_page(response)) is None:
            return None
        try:
            if request.callback == self.parse and self._auto.is_open:
                # A list proves nothing yet, since a refusal may have one too.
                return None if (await self._reader.choice(response, page))[0] else False
            if request.callback == self.parse and self._extractor.wants_rows:
                place = Place.of(request.cb_kwargs)
                return await self._list_reader.finds_rows(response, page, place)
            if request.callback == self.parse_detail and self._extractor.details:
                return has_any_value(await self._reader.detail(response, page))
        except Exception:  # The callback reports it.
            return False
        return None

    def is_past_end(self, request: Request) -> bool:
        return self._lists.is_past_end(Place.of(request.cb_kwargs))

    async def parse(self, response: Response, **state: Any) -> AsyncIterator[Output]:
        """Read a list page. `state` is its Place."""
        place = self._settled(Place.of(state), response)
        await self._auto.settle(response)
        step, onward, rows = await self._list_reader.read(response, place)
        for request in onward:
            yield request
        for output in self._batched(self._outputs(rows, response, place)):
            yield output
        if step.failure:
            raise PageError(step.failure, step.reason)
        if not step.takes_rows:
            raise Skip("past_end")

    async def parse_detail(self, response: Response, item: dict[str, Any]) -> Output:
        details = self._extractor.details
        if not details:
            values = plain_fields(response) | item
        elif page := text_page(response):
            values = await self._reader.detail(response, page)
            self._matches.note("detail.", values)
        else:
            values = dict.fromkeys(field.name for field in details)
        item = with_details(item, response, values, keep="keep" in self._values)
        return self.downloads.begin(item, response)

    def parse_file(self, response: Response, **state: Any) -> Output:
        return self.downloads.received(response, **state)

    def file_failed(self, failure: Any) -> Output | None:
        return self.downloads.not_received(failure.request, failure.value)

    async def parse_lists(self, response: Response, **state: Any) -> AsyncIterator[Request]:
        """Read a start page, whose links lead to lists."""
        place, page = self._settled(Place.of(state), response), text_page(response)
        if page is None:
            raise PageError("The page is not text, so it has no links to lists.")
        for url, text in (await self._reader.categories(response, page)).items():
            if request := self.requests.category(url, text, place):
                yield request

    async def parse_sitemap(self, response: Response) -> AsyncIterator[Request]:
        home = host_of(self._values.get("sitemap", response.url))
        try:
            for count, (url, is_sitemap) in enumerate(sitemaps.read_sitemap(response.body), 1):
                if count % 20 == 0:
                    await give_way()  # A long sitemap must not stall the pacing.
                if not self.requests.may_follow(url, home):
                    continue
                beginning = Beginning(f"Entry {count} of the sitemap", url, {})
                request = (
                    self.requests.sitemap(url) if is_sitemap else self.requests.first(beginning)
                )
                if request:
                    yield request
        except SourceError as error:
            reason = "too_large" if isinstance(error, sitemaps.TooLarge) else "parse_error"
            raise PageError(str(error), reason) from None

    async def page_failed(self, failure: Failure) -> AsyncIterator[Output]:
        """The failure is on record already; what is left is what it means for the list."""
        request, error = failure.request, failure.value  # type: ignore[attr-defined]
        if request.callback == self.parse_detail and error and is_skip(request, error):
            item = without_details(
                request.cb_kwargs["item"], meta.first_url(request), self._extractor.details
            )
            yield self.downloads.complete(item, request)
        place = self._settled(Place.of(request.cb_kwargs), request)
        if request.callback == self.parse:
            await self._auto.settle_failed(request)
        if request.callback != self.parse or not self._list_reader.is_paging(place):
            return
        if await self._pager.is_past_end(place):
            raise Skip("past_end")
        response = error.response if isinstance(error, HttpError) else None
        step, onward = self._pager.failed(meta.first_url(request), place, response)
        for request in () if isinstance(error, Unsent) else onward:
            yield request
        if step.failure:
            raise PageError(step.failure, step.reason)
        if step.end:
            raise Skip("past_end")

    def closed(self, reason: str) -> None:
        # A retry or a resumed run may have seen only the odd page.
        if not (self.run_plan.is_retry or (self._recorder and self._recorder.run.resumed)):
            for name in self._matches.never_matched(self._auto.values):
                self._warn(f"{name} matched nothing on any page. {self._matches.hint(name)}")
                self.run_plan.unmatched.append(name)
        for part in (self._matches, self._pager.cautions, self.downloads):
            for warning in part.warnings():
                self._warn(warning)
        self._auto.closed()
        self._reader.close()

    def _warn(self, text: str) -> None:
        self.crawler.signals.send_catch_log(signals.warning_raised, text=text)

    def _settled(self, place: Place, message: Request | Response) -> Place:
        """Complete the place of a list's first page."""
        if place.home:
            return place
        url = meta.first_url(message)
        is_one_of_many = place.number is None and (self._arguments.pages or not self._arguments.url)
        return replace(place, home=host_of(url), name=place.name or (url if is_one_of_many else ""))

    def _batched(self, outputs: Sequence[Any]) -> Sequence[Output]:
        if not self._may_batch:
            return outputs
        rows = Rows(output for output in outputs if type(output) is dict)
        return [*(output for output in outputs if type(output) is not dict), rows]

    def _outputs(self, rows: list[Row], response: Response, place: Place) -> Sequence[Output]:
        """Return each row's item, or the request that will complete it."""
        details, keep = self._extractor.details, "keep" in self._values
        items = row_items(response, rows, place.columns, details, keep=keep)
        if self._extractor.follow:
            pairs = zip(rows, items, strict=True)
            return [self._followed(row.link, item, response, place) for row, item in pairs]
        if self._arguments.downloads:
            return [self.downloads.begin(item, response) for item in items]
        return items

    def _followed(
        self, link: str | None, item: dict[str, Any], response: Response, place: Place
    ) -> Output:
        item = self.downloads.with_absolute_links(item, response.url)
        return self.requests.detail(link, item, place) or self.downloads.begin(
            without_details(item, link, self._extractor.details), response
        )
