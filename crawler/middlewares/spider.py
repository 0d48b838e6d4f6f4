"""Spider middlewares: start requests read lazily, and what becomes of a callback's call."""

import time
from collections.abc import AsyncIterator, Iterable
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.spidermiddlewares import depth, urllength
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import Deferred

from crawler import signals
from crawler.extensions.intake import Intake
from crawler.extensions.lifecycle import Component, Lifecycle, give_way
from crawler.extensions.outcomes import Outcomes
from crawler.extensions.queues import FEW_QUEUED, HostQueues
from crawler.extensions.recorder import Recorder
from crawler.items import FailedUrl, SkippedUrl
from crawler.signals import request_turned_away
from crawler.verdicts.failures import EXPLAINED

AHEAD = 500  # So many start requests are kept queued.
# While no queued host can be sent to, the search for another goes this far, onto disk.
FAR_AHEAD = 1_000_000
TIME_SLICE = 0.002  # Reading gives way this often, so that requests leave on time.


class StartMiddleware(Component):
    """Reads start requests lazily, yet far enough ahead to keep every host busy.

    Without `queues`, the project has its own scheduler, and reading is left to Scrapy.
    """

    def __init__(
        self,
        crawler: Crawler,
        lifecycle: Lifecycle,
        recorder: Recorder,
        intake: Intake,
        queues: HostQueues | None,
    ) -> None:
        self._crawler, self._lifecycle, self._recorder = crawler, lifecycle, recorder
        self._intake, self._queues = intake, queues
        self._asleep: Deferred[None] | None = None
        self._items_read = 0
        self._has_many_hosts: bool | None = None  # Found out when it first matters.
        crawler.signals.connect(self._wake, signals.request_wanted)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        self._lifecycle.is_reading_start = True
        try:
            if self._queues:
                await self._read(start, self._queues)
            else:
                async for value in start:
                    yield value
        except Exception as error:
            self._recorder.has_start_crashed = not isinstance(error, CloseSpider)
            raise
        finally:
            self._lifecycle.is_reading_start = False
        self._recorder.has_read_start = not self._lifecycle.is_closing
        self._crawler.signals.disconnect(self._wake, signals.request_wanted)
        self._lifecycle.wake()

    async def _read(self, start: AsyncIterator[Any], queues: HostQueues) -> None:
        give_way_at = 0.0
        async for value in start:
            if self._lifecycle.is_closing:
                return
            if isinstance(value, Request):
                self._intake.schedule(value, is_start=True)
            elif value is not None:
                await self._deliver(value)
            if self._has_many_hosts is None and queues.backlog.pending > AHEAD:
                self._has_many_hosts = await self._find_second_host()
            if not self._wants_more(queues, AHEAD):
                self._asleep, self._lifecycle.is_reading_start = Deferred(), False
                await maybe_deferred_to_future(self._asleep)
                self._lifecycle.is_reading_start = True
            elif time.monotonic() < give_way_at:
                continue
            await give_way()
            give_way_at = time.monotonic() + TIME_SLICE

    async def _deliver(self, item: Any) -> None:
        """Start items have no request, so a resumed run knows them by their number."""
        self._items_read += 1
        if self._items_read > self._recorder.tallies.start_items:
            await self._crawler.engine.scraper.start_itemproc_async(item, response=None)
            if not self._lifecycle.has_cut_off_work:
                self._recorder.tallies.start_items = self._items_read

    async def _find_second_host(self) -> bool:
        start_hosts, seen = self._recorder.run.work.start_hosts, set()
        if start_hosts is None:
            return True
        for count, host in enumerate(filter(None, start_hosts())):
            seen.add(host)
            if len(seen) > 1 or self._lifecycle.is_closing:
                return True
            if count % 200 == 0:
                await give_way()
        return False

    def _wants_more(self, queues: HostQueues, ahead: int) -> bool:
        may_find_host = self._recorder.run.work.extent.has_many_hosts
        is_searching = queues.is_starved and may_find_host and self._has_many_hosts is not False
        return queues.backlog.pending < (FAR_AHEAD if is_searching else ahead)

    def _wake(self) -> None:
        if self._asleep and self._queues and self._wants_more(self._queues, FEW_QUEUED):
            asleep, self._asleep = self._asleep, None
            if not asleep.called:
                asleep.callback(None)


class CallbackMiddleware(Component):
    """It is nearest to the spider, so it sees which callbacks run, and which raise."""

    def __init__(self, outcomes: Outcomes) -> None:
        self._outcomes = outcomes

    def process_spider_input(self, response: Response) -> None:
        self._outcomes.reached_callback(response)

    def process_spider_exception(
        self, response: Response, exception: Exception
    ) -> Iterable[Any] | None:
        self._outcomes.raised(response, exception)
        return () if isinstance(exception, EXPLAINED) else None


class DepthMiddleware(depth.DepthMiddleware):
    """Records what Scrapy's own drops without a signal. So does UrlLengthMiddleware."""

    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        kept = super().get_processed_request(request, response)
        if kept is None:
            skip = SkippedUrl("depth")
            self.crawler.signals.send_catch_log(request_turned_away, request=request, outcome=skip)
        return kept


class UrlLengthMiddleware(urllength.UrlLengthMiddleware):
    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        kept = super().get_processed_request(request, response)
        if kept is None:
            error = f"The URL is longer than URLLENGTH_LIMIT ({self.maxlength} characters)."
            fail = FailedUrl("invalid_url", error)
            self.crawler.signals.send_catch_log(request_turned_away, request=request, outcome=fail)
        return kept
