"""A crawl's gate, on Scrapy's event loop, and what the middlewares and the scheduler share."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.asyncio import CallLaterResult, call_later, run_in_thread
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred

from crawler import config, internals, meta
from crawler.budget.gate import Closing, Gate
from crawler.budget.lanes import Lane, Permit
from crawler.budget.stores import open_store
from crawler.common.urls import host_of
from crawler.errors import HostUnavailable, StoreUnavailable
from crawler.failures import Unsent
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.host import Why
from crawler.pacing.rates import format_rate
from crawler.service import Service
from crawler.verdict import Judge

logger = logging.getLogger(__name__)

# A request whose host needs longer than this waits in its queue, not in the downloader.
PATIENCE = 0.25
HOSTS_ANNOUNCED = 10


class Stopped(IgnoreRequest):
    """The crawl is closing, and sends nothing new."""


class _NotYet(IgnoreRequest):
    """One of our own requests must leave the downloader and come back later."""


class Pacer(Service):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        store = config.read(crawler.settings, "THROTTLE_STORE", open_store)
        self.gate = Gate(config.read_limits(crawler.settings), store, _ScrapyLoop())
        self.gate.on_change = lambda lane: self.on_change(lane)
        self.on_change: Callable[[Lane], None] = _no_scheduler
        self.on_answer: Callable[[Permit, Answer], None] = lambda permit, answer: None
        # Requests that came from our scheduler, and so can go back to it.
        self.scheduled: set[Request] = set()
        self.recent: dict[Lane, None] = {}  # Asked for lately. Whoever reads it prunes it.
        self.judge = Judge(crawler)
        self.has_queued: Callable[[Lane], bool] = self._anything_queued
        self.on_late_refusal: Callable[[], None] = lambda: None
        self.set_aside_count = 0
        self.is_reading_start = False
        self.closing = False
        # Whether closing cut off a download that a pipeline or a callback was waiting for.
        self.cut_short = False
        self._stop_reasons: set[str] = set()
        self._holds: Counter[Lane] = Counter()
        self._sleepers: dict[Deferred[None], CallLaterResult] = {}
        self._announced: dict[Lane, float] = {}
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._closed, signals.spider_closed)

    @property
    def has_scheduler(self) -> bool:
        return self.on_change is not _no_scheduler

    def key_of(self, url: str) -> str:
        """Return the name of the pace a URL follows; empty for what is not http(s)."""
        return self.gate.limits.key_for(host_of(url))

    def lane_of(self, url: str) -> Lane:
        return self.gate.lane(self.key_of(url))

    async def admit(self, lane: Lane, request: Request) -> Permit | None:
        """Wait for the request's turn. None means that it should be put back."""
        if delay := request.meta.pop(meta.DELAY, 0):  # A retry that no queue of ours has held.
            await self.sleep(delay)
        aside = meta.ASIDE in request.meta
        self.recent[lane] = None
        answered: Deferred[Any] = Deferred()
        patience = PATIENCE if aside or request in self.scheduled else math.inf
        # In a list, or Twisted would take an exception for a failure.
        self.gate.ask(lane, lambda result: answered.callback([result]), patience)
        [result] = await maybe_deferred_to_future(answered)
        if isinstance(result, HostUnavailable):
            raise Unsent(result)
        if isinstance(result, StoreUnavailable):
            self.stop("store_unavailable", str(result))
        if not isinstance(result, Permit):
            return None
        if not aside and lane not in self._announced:
            self.announce(lane)
        return result

    def put_back(self, request: Request) -> Request:
        """Return an unsent request to whoever made it."""
        if request in self.scheduled:
            request.meta[meta.PUT_BACK] = True
            return request
        if meta.ASIDE in request.meta:
            raise _NotYet
        self.cut_short = True
        raise Stopped("The crawl is closing.")

    def report(self, permit: Permit, answer: Answer) -> None:
        self.gate.finish(permit, answer)
        if answer.kind is Kind.REFUSED:
            self.crawler.stats.inc_value("throttle/refusals")
        self.on_answer(permit, answer)

    def count_refusal(self, lane: Lane) -> None:
        """Count an answer that was reported before its form was found to be a refusal."""
        self.crawler.stats.inc_value("throttle/refusals")
        self.on_late_refusal()

    def is_idle(self, lane: Lane) -> bool:
        """Say whether no more answers are to be expected from a host."""
        return not (
            lane.in_flight or lane.waiters or self.is_reading_start or self.has_queued(lane)
        )

    def _anything_queued(self, lane: Lane) -> bool:
        scheduler = self.crawler.engine.scheduler
        return scheduler is not None and scheduler.has_pending_requests()

    @contextmanager
    def set_aside(self, lane: Lane) -> Iterator[None]:
        """Keep an answer in the downloader without it counting as a request in flight."""
        downloader = self.crawler.engine.downloader
        room = 1 if downloader.total_concurrency else 0
        downloader.total_concurrency += room
        lane.set_aside += 1
        self.set_aside_count += 1
        self.on_change(lane)
        internals.wake(self.crawler.engine)
        try:
            yield
        finally:
            downloader.total_concurrency -= room
            lane.set_aside -= 1
            self.set_aside_count -= 1

    def pause(self, url: str, seconds: float) -> None:
        """Honour a time that the host named to some earlier run."""
        lane, until = self.lane_of(url), self.gate.clock() + seconds
        if seconds > 0 and until > lane.paused_until:
            lane.paused_until, lane.pause_cause = until, Why.RETRY_AFTER

    def hold(self, lane: Lane) -> None:
        """Keep a host's requests in their queue until `release`."""
        self._holds[lane] += 1
        self.on_change(lane)

    def release(self, lane: Lane) -> None:
        self._holds[lane] -= 1
        if not self._holds[lane]:
            del self._holds[lane]
        self.on_change(lane)

    def is_held(self, lane: Lane) -> bool:
        return lane in self._holds

    async def fetch_aside(self, request: Request, role: str) -> Response:
        """Make one request of our own. It waits for its host outside the downloader."""
        lane, request.meta[meta.ASIDE] = self.lane_of(request.url), role
        request.meta.update(dont_obey_robotstxt=True, dont_retry=True, dont_redirect=True)
        while True:
            wait = lane.opens_at()[0] - self.gate.clock()
            if self.closing or (PATIENCE < wait < math.inf and not lane.given_up):
                await self.sleep(wait - PATIENCE / 2)
                continue
            try:
                return await self.crawler.engine.download_async(request)
            except _NotYet:
                continue

    async def sleep(self, seconds: float) -> None:
        """Raises Stopped as soon as the crawl is closing."""
        if not self.closing:
            woken: Deferred[None] = Deferred()
            self._sleepers[woken] = call_later(seconds, woken.callback, None)
            await maybe_deferred_to_future(woken)
            del self._sleepers[woken]
        if self.closing:
            raise Stopped("The crawl is closing.")

    def announce(self, lane: Lane) -> None:
        """Log a host's ceiling and where it comes from."""
        if self._announced.get(lane) != lane.cap.rate:
            self._announced[lane] = lane.cap.rate
            level = logging.INFO if len(self._announced) <= HOSTS_ANNOUNCED else logging.DEBUG
            rate = format_rate(lane.cap.rate)
            logger.log(level, "%s: the ceiling is %s, from %s.", lane.key, rate, lane.cap.source)

    def stop(self, reason: str, message: str) -> None:
        """End the crawl so that it can be resumed. One already closing still says what is wrong."""
        if reason not in self._stop_reasons:
            self._stop_reasons.add(reason)
            logger.error("%s Stopping.", message)
        if not self.closing:
            self._begin_closing()
            deferred_from_coro(self.crawler.engine.close_spider_async(reason=reason))

    def _opened(self) -> None:
        engine = self.crawler.engine
        internals.leave_pacing_to_us(engine)
        internals.take_shortcuts(engine)
        internals.before_close(engine, self._begin_closing)

    def _begin_closing(self) -> None:
        self.closing = True
        self.gate.turn_away(Closing())
        for woken, timer in list(self._sleepers.items()):
            timer.cancel()
            if not woken.called:
                woken.callback(None)

    async def _closed(self) -> None:
        left: Deferred[None] = Deferred()
        self.gate.leave(lambda: left.callback(None))
        await maybe_deferred_to_future(left)


def _no_scheduler(lane: Lane) -> None:
    pass


class _ScrapyLoop:
    def call_later(self, delay: float, callback: Callable[[], object]) -> CallLaterResult:
        return call_later(delay, callback)

    def call_in_thread(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        async def run() -> None:
            then(await run_in_thread(work))

        deferred_from_coro(run())
