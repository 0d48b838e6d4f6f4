"""What every part shares: how it is built, and whether the crawl is closing."""

import logging
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.asyncio import CallLaterResult, call_later
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred

from crawler.compat import engine
from crawler.signals import crawl_closing
from crawler.verdicts.failures import Stopped

logger = logging.getLogger(__name__)


class Component:
    """Scrapy builds components by their path. Ours ask the add-on, which has what they need."""

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **options: Any) -> Self:
        for addon in crawler.addons.addons:
            if build := getattr(addon, "build_polite_component", None):
                return build(cls, *args, **options)  # type: ignore[no-any-return]
        raise NotConfigured('it needs ADDONS = {"crawler.Addon": 0}')


class Lifecycle:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.is_reading_start = False  # So more requests may come at any moment.
        self.is_closing = False
        # Whether closing cut off a download that a pipeline or a callback was waiting for.
        self.has_cut_off_work = False
        self._stop_reasons: set[str] = set()
        self._sleepers: dict[Deferred[None], CallLaterResult] = {}
        crawler.signals.connect(self._opened, signals.spider_opened)

    def wake(self) -> None:
        """Make the engine ask the scheduler now."""
        engine.wake(self._crawler.engine)

    async def sleep(self, seconds: float) -> None:
        """Raises Stopped as soon as the crawl is closing."""
        if not self.is_closing:
            woken: Deferred[None] = Deferred()
            self._sleepers[woken] = call_later(seconds, woken.callback, None)
            await maybe_deferred_to_future(woken)
            del self._sleepers[woken]
        if self.is_closing:
            raise Stopped

    def stop(self, reason: str, message: str) -> None:
        """End the crawl so that it can be resumed. One already closing still says what is wrong."""
        if reason not in self._stop_reasons:
            self._stop_reasons.add(reason)
            logger.error("%s Stopping.", message)
        if not self.is_closing:
            self._begin_closing()
            deferred_from_coro(self._crawler.engine.close_spider_async(reason=reason))

    def _opened(self) -> None:
        engine.before_close(self._crawler.engine, self._begin_closing)

    def _begin_closing(self) -> None:
        self.is_closing = True
        self._crawler.signals.send_catch_log(crawl_closing)
        for woken, timer in list(self._sleepers.items()):
            timer.cancel()
            if not woken.called:
                woken.callback(None)


async def give_way(seconds: float = 0) -> None:
    """Let the event loop turn once. Scrapy has its own `sleep` only from 2.19."""
    turned: Deferred[None] = Deferred()
    call_later(seconds, lambda: None if turned.called else turned.callback(None))
    await maybe_deferred_to_future(turned)
