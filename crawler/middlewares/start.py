"""Reads a spider's start requests lazily, yet far enough ahead to keep every host busy."""

import time
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import sleep
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import Deferred

from crawler import internals
from crawler.extensions.outcomes import Outcomes
from crawler.extensions.pacer import Pacer
from crawler.scheduler import LedgerScheduler
from crawler.service import Service

AHEAD = 500
# While no queued host can be sent to, the search for another goes this far, onto disk.
FAR_AHEAD = 1_000_000
TIME_SLICE = 0.002  # Reading gives way this often, so that requests leave on time.


class StartMiddleware(Service):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._outcomes, self._pacer = Outcomes.from_crawler(crawler), Pacer.from_crawler(crawler)
        self._asleep: Deferred[None] | None = None

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        scheduler = self.crawler.engine.scheduler
        ours = scheduler if isinstance(scheduler, LedgerScheduler) else None
        if ours is not None:
            ours.on_demand = lambda: self._wake(ours)
        give_way_at, self._pacer.is_reading_start = 0.0, True
        async for value in start:
            if self._pacer.closing:
                return
            if isinstance(value, Request):
                self._outcomes.started_with(value)
            elif value is not None and self._outcomes.is_new_start_item():
                await self.crawler.engine.scraper.start_itemproc_async(value, response=None)
            if ours is not None and not self._wants_more(ours, AHEAD):
                self._asleep, self._pacer.is_reading_start = Deferred(), False
                await maybe_deferred_to_future(self._asleep)
                self._pacer.is_reading_start = True
            elif time.monotonic() < give_way_at:
                continue
            await sleep(0)
            give_way_at = time.monotonic() + TIME_SLICE
        self._pacer.is_reading_start = False
        self._outcomes.start_ended = not self._pacer.closing
        internals.wake(self.crawler.engine)
        return
        yield  # Scrapy wants a generator, though nothing is left for the engine to do.

    def _wants_more(self, scheduler: LedgerScheduler, ahead: int) -> bool:
        searching = scheduler.starved and self._outcomes.run.plan.many_hosts
        return len(scheduler) < (FAR_AHEAD if searching else ahead)

    def _wake(self, scheduler: LedgerScheduler) -> None:
        if self._asleep and self._wants_more(scheduler, AHEAD - 100):
            asleep, self._asleep = self._asleep, None
            if not asleep.called:
                asleep.callback(None)
