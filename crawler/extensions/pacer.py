"""A crawl's gate, on Scrapy's event loop."""

import logging
import math
import sys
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

from crawler import meta
from crawler import signals as our_signals
from crawler.budget.gate import Gate
from crawler.budget.hosts import HostState, Permit
from crawler.common.urls import host_of
from crawler.compat import downloader, engine
from crawler.errors import HostUnavailable, StoreUnavailable
from crawler.extensions.lifecycle import Component, Lifecycle
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.host import Why
from crawler.pacing.rates import format_rate
from crawler.verdicts.failures import Stopped, Unsent

logger = logging.getLogger(__name__)

# A request whose host needs longer than this waits in its queue, not in the downloader.
PATIENCE = 0.25
# A closing crawl still sends what a callback or a pipeline waits for, unless it takes longer.
CLOSING_PATIENCE = 5.0
HOSTS_ANNOUNCED = 10


class _NotYet(IgnoreRequest):
    """One of our own requests must leave the downloader and come back later."""


class Pacer(Component):
    """Gets each request its permit, and keeps Scrapy from delaying or repeating it after that."""

    def __init__(
        self, crawler: Crawler, gate: Gate, lifecycle: Lifecycle, *, we_retry: bool
    ) -> None:
        self.crawler, self.gate, self._lifecycle = crawler, gate, lifecycle
        self._we_retry = we_retry
        # Requests that came from our scheduler, and so can go back to it.
        self.scheduled: set[Request] = set()
        self.set_aside_count = 0
        self._announced: dict[HostState, float] = {}
        connect = crawler.signals.connect
        connect(self._opened, signals.spider_opened)
        connect(self._reached_downloader, signals.request_reached_downloader)
        connect(self._pause, our_signals.pause_recalled)
        connect(self._refusal_proved, our_signals.refusal_proved)
        connect(self._closing, our_signals.crawl_closing)
        connect(self._closed, signals.spider_closed)

    def key_of(self, url: str) -> str:
        """Return the name of the pace a URL follows; empty for what is not http(s)."""
        return self.gate.limits.key_for(host_of(url))

    def host_for(self, url: str) -> HostState:
        return self.gate.host(self.key_of(url))

    async def admit(self, host: HostState, request: Request) -> Permit | None:
        """Wait for the request's turn. None means that it should be put back."""
        is_closing, aside = self._lifecycle.is_closing, request.meta.get(meta.ASIDE)
        if delay := request.meta.pop(meta.DELAY, 0):  # A retry that no queue of ours has held.
            try:
                await self._lifecycle.sleep(delay)
            except Stopped:
                return None
        if is_closing and (request in self.scheduled or aside == meta.TRIAL):
            return None
        patience = PATIENCE if aside or request in self.scheduled else math.inf
        answered: Deferred[Any] = Deferred()
        self.gate.ask(  # The result goes in a list, or Twisted would take an error for a failure.
            host, lambda got: answered.callback([got]), CLOSING_PATIENCE if is_closing else patience
        )
        [result] = await maybe_deferred_to_future(answered)
        if isinstance(result, HostUnavailable):
            raise Unsent(result)
        if isinstance(result, StoreUnavailable):
            self._lifecycle.stop("store_unavailable", str(result))
        if not isinstance(result, Permit):
            return None
        if not aside and host not in self._announced:
            self.announce(host)
        return result

    def put_back(self, request: Request) -> Request:
        """Return an unsent request to whoever made it."""
        if request in self.scheduled:
            request.meta[meta.PUT_BACK] = True
            return request
        if meta.ASIDE in request.meta:
            raise _NotYet
        self._lifecycle.has_cut_off_work = True
        raise Stopped

    def report(self, permit: Permit, answer: Answer) -> None:
        self.gate.finish(permit, answer)
        if answer.kind is Kind.REFUSED:
            self.crawler.stats.inc_value("throttle/refusals")
        self._send(our_signals.answer_received, permit=permit, answer=answer)

    def count_refusal(self) -> None:
        """Count an answer that was reported before its form was found to be a refusal."""
        self.crawler.stats.inc_value("throttle/refusals")
        self._send(our_signals.refusal_found)

    def is_idle(self, host: HostState) -> bool:
        """Say whether no more answers are to be expected from a host."""
        if host.in_flight or host.waiters or self._lifecycle.is_reading_start:
            return False
        if host.has_queued is None:  # Another scheduler has its requests.
            return not engine.has_queued_requests(self.crawler.engine)
        return not host.has_queued and host.dequeued <= host.set_aside

    @contextmanager
    def set_aside(self, host: HostState) -> Iterator[None]:
        """Keep an answer in the downloader without it counting as a request in flight."""
        with downloader.room_for_one_more(self.crawler.engine):
            host.set_aside += 1
            self.set_aside_count += 1
            self._send(our_signals.host_changed, host=host)
            self._lifecycle.wake()
            try:
                yield
            finally:
                host.set_aside -= 1
                self.set_aside_count -= 1

    def hold(self, host: HostState) -> None:
        """Keep a host's requests in their queue until `release`."""
        host.holds += 1
        self._send(our_signals.host_changed, host=host)

    def release(self, host: HostState) -> None:
        host.holds -= 1
        self._send(our_signals.host_changed, host=host)

    async def fetch_aside(self, request: Request, role: str) -> Response:
        """Make one request of our own. It waits for its host outside the downloader."""
        host, request.meta[meta.ASIDE] = self.host_for(request.url), role
        request.meta.update(dont_retry=True, dont_redirect=True)
        request.meta["dont_obey_robotstxt"] = role != meta.SESSION
        if delay := request.meta.pop(meta.DELAY, 0):
            await self._lifecycle.sleep(delay)
        while True:
            wait = host.opens_at()[0] - self.gate.clock()
            if PATIENCE < wait < math.inf and not host.given_up:
                await self._lifecycle.sleep(wait - PATIENCE / 2)
                continue
            try:
                return await self.crawler.engine.download_async(request)
            except _NotYet:
                if self._lifecycle.is_closing:
                    raise Stopped from None

    def announce(self, host: HostState) -> None:
        """Log a host's ceiling and where it comes from."""
        if self._announced.get(host) != host.cap.rate:
            self._announced[host] = host.cap.rate
            level = logging.INFO if len(self._announced) <= HOSTS_ANNOUNCED else logging.DEBUG
            rate = format_rate(host.cap.rate)
            logger.log(level, "%s: the ceiling is %s, from %s.", host.key, rate, host.cap.source)

    def _send(self, signal: object, **arguments: object) -> None:
        self.crawler.signals.send_catch_log(signal, **arguments)

    def _refusal_proved(self, url: str, form: str) -> None:
        if form not in (host := self.host_for(url)).refusal_forms:
            host.add_refusal_form(form)
            self.count_refusal()

    def _pause(self, url: str, seconds: float) -> None:
        host, until = self.host_for(url), self.gate.clock() + seconds
        if seconds > 0 and until > host.paused_until:
            host.paused_until, host.pause_cause = until, Why.RETRY_AFTER

    def _opened(self) -> None:
        downloader.lift_connection_limit(self.crawler.engine)
        downloader.accept_any_headers(self.crawler.engine)
        if self._we_retry:
            downloader.stop_silent_resends(self.crawler.engine)

    def _reached_downloader(self, request: Request) -> None:
        """Open Scrapy's slot wide, or admitted requests would queue there and leave in a burst."""
        slot = self.crawler.engine.downloader.slots.get(request.meta["download_slot"])
        if slot and slot.concurrency != sys.maxsize:
            slot.concurrency = sys.maxsize
            if not self.crawler.settings.getbool("AUTOTHROTTLE_ENABLED"):
                slot.delay = 0

    def _closing(self) -> None:
        self.gate.hurry(CLOSING_PATIENCE)

    async def _closed(self) -> None:
        left: Deferred[None] = Deferred()
        self.gate.leave(lambda: left.callback(None))
        await maybe_deferred_to_future(left)


class ScrapyLoop:
    """What the gate needs of an event loop, on asyncio or any Twisted reactor."""

    def call_later(self, delay: float, callback: Callable[[], object]) -> CallLaterResult:
        return call_later(delay, callback)

    def call_in_thread(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        async def run() -> None:
            then(await run_in_thread(work))

        deferred_from_coro(run())
