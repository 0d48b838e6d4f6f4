"""Reads a spider's start requests lazily, yet far enough ahead to keep every host busy."""

import time
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import Deferred

from crawler.core import signals
from crawler.core.component import Component
from crawler.core.lifecycle import Lifecycle, give_way
from crawler.extensions.intake import Intake
from crawler.extensions.queues import FEW_QUEUED, HostQueues
from crawler.extensions.recorder import Recorder

AHEAD = 500
# While no queued host can be sent to, the search for another goes this far, onto disk.
FAR_AHEAD = 1_000_000
TIME_SLICE = 0.002  # Reading gives way this often, so that requests leave on time.


class StartMiddleware(Component):
    """Without `queues`, the project has its own scheduler, and reading is left to Scrapy."""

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

    def _wants_more(self, queues: HostQueues, ahead: int) -> bool:
        is_searching = queues.is_starved and self._recorder.run.plan.many_hosts
        return queues.backlog.pending < (FAR_AHEAD if is_searching else ahead)

    def _wake(self) -> None:
        if self._asleep and self._queues and self._wants_more(self._queues, FEW_QUEUED):
            asleep, self._asleep = self._asleep, None
            if not asleep.called:
                asleep.callback(None)
