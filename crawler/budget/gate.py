"""Admits requests at the last moment: token, pause and concurrency are decided together.

Whatever is asked for and reported during one turn of the event loop goes to the store in a single
exchange. The gate works by callbacks, so it runs on asyncio, on any Twisted reactor, and in
virtual time.
"""

import itertools
import logging
import math
import random
import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Protocol

from crawler.budget.alarm import Alarm, Timer
from crawler.budget.exchange import Decisions, Exchange
from crawler.budget.hosts import HostState, Permit, Waiter
from crawler.budget.limits import HostRule, Limits
from crawler.budget.stores.base import Store, StoreBusy, StoreError
from crawler.errors import StoreUnavailable, ThrottleError
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.bucket import LEASE, NEVER, Ceiling
from crawler.pacing.host import Why
from crawler.pacing.rates import Cap, format_duration

logger = logging.getLogger(__name__)

HEARTBEAT = 1.0
# Turns that took this long to come back from the store are stale, and could leave in a burst.
STALE = 0.5
BRIEF = 1.0  # Seconds. Other jobs may keep a healthy store busy this long.
RETRY_EVERY = 0.25
SATURATED, LOAD_SMOOTHING = 0.9, 0.05
_SHORT_OF_CONCURRENCY = (Why.CONCURRENCY, Why.DISTRESS, Why.QUOTA)

_Result = Decisions | StoreError
_Then = Callable[[_Result], None]


class Loop(Protocol):
    def call_later(self, delay: float, callback: Callable[[], object]) -> Timer: ...

    def call_in_thread(self, work: Callable[[], _Result], then: _Then) -> None: ...


class Closing(ThrottleError):
    """The job is shutting down."""


class Gate:
    def __init__(
        self,
        limits: Limits,
        store: Store,
        loop: Loop,
        clock: Callable[[], float] = time.monotonic,
        on_change: Callable[[HostState], object] = lambda host: None,
    ) -> None:
        self.limits, self.store, self.loop, self.clock = limits, store, loop, clock
        self.hosts: dict[str, HostState] = {}
        self.in_flight = 0
        self.ready_at = NEVER  # Of the global bucket.
        self.closed: ThrottleError | None = None
        self._on_change = on_change
        self._job = uuid.uuid4().hex[:12]
        self._ceiling = Ceiling(limits.rate, burst=limits.burst)
        self._last_token = NEVER
        # With waiters, requests in flight or answers to hand in.
        self._busy: set[HostState] = set()
        self._serials = itertools.count()
        self._alarm = Alarm(loop.call_later, clock, self._pump, self._may_batch)
        self._load = 0.0  # The share of recent requests' time in flight that we spent computing.
        self._exchanging = False
        self._failing_since: float | None = None  # The first of a run of failed visits.
        self.is_store_down = False  # For long enough that the log has said so.

    def host(self, key: str) -> HostState:
        if key not in self.hosts:
            ceiling, cap = self.limits.ceiling_for(key)
            rule = self.limits.hosts.get(key, HostRule())
            self.hosts[key] = HostState(key, ceiling, cap, ceiling.rate, ceiling.concurrency, rule)
        return self.hosts[key]

    def lower_ceiling(self, host: HostState, cap: Cap) -> None:
        if not host.robots_cap or cap.rate < host.robots_cap.rate:
            host.robots_cap = cap
            host.ceiling, host.cap = self.limits.ceiling_for(host.key, cap)
            host.rate = min(host.rate, cap.rate)

    def ask(
        self,
        host: HostState,
        resolve: Callable[[Permit | ThrottleError | None], object],
        patience: float = math.inf,
    ) -> None:
        """Call `resolve` with a permit; with None if the host needs longer than `patience`."""
        if refusal := self.closed or host.given_up:
            resolve(refusal)
            return
        host.waiters.append(Waiter(resolve, patience, next(self._serials)))
        self._busy.add(host)
        self._wake_at(self._due(host))

    def finish(self, permit: Permit, answer: Answer) -> None:
        """Report what came of a permit's request, which is no longer in flight."""
        now, host = self.clock(), permit.host
        self.in_flight -= 1
        busy = time.process_time() - permit.cpu_time
        answer = answer._replace(latency=answer.latency or now - permit.granted_at, busy=busy)
        if answer.latency:
            self._load += LOAD_SMOOTHING * (busy / answer.latency - self._load)
        host.answered(now, permit, answer, random.random())
        host.give_up_if_closed(now, answer, self.limits.max_wait)
        # Another host may have been waiting for this request to end.
        self._wake_at(now if self.in_flight + 1 >= self.limits.concurrency else self._due(host))

    def hurry(self, patience: float) -> None:
        """Dismiss the waiters whose patience is limited, and give the others this much."""
        for host in list(self._busy):
            host.dismiss(None)
            host.waiters[:] = [waiter._replace(patience=patience) for waiter in host.waiters]
            self._wake_at(self._due(host))

    def leave(self, done: Callable[[], object], tries: int = 50) -> None:
        """Hand in the last answers, so that the next job knows of them, and give up the leases."""
        self.closed = Closing()
        for host in list(self._busy):
            host.dismiss(self.closed)
        self._alarm.switch_off()
        if self._exchanging:
            self.loop.call_later(0.01, partial(self.leave, done, tries))
            return

        def left(result: _Result) -> None:
            if isinstance(result, StoreBusy) and tries:
                self.loop.call_later(0.01, partial(self.leave, done, tries - 1))
            else:
                self.store.close()
                done()

        self._exchange(self._leased(), left, leaving=True)

    def _leased(self) -> list[HostState]:
        """Return the hosts in which the store may still count this job."""
        since = self.clock() - LEASE
        return [
            host
            for host in self.hosts.values()
            if host in self._busy or (host.document and max(host.visited_at, host.ready_at) > since)
        ]

    def _due(self, host: HostState) -> float:
        """Return when the store should next hear about a host."""
        due = min(host.report_by, host.visited_at + HEARTBEAT)
        if host.waiters and self.in_flight < self.limits.concurrency:
            opens_at = host.opens_at()[0]
            patience = min(waiter.patience for waiter in host.waiters)
            if self.clock() + patience < opens_at < math.inf:
                return NEVER
            due = min(due, max(opens_at, self.ready_at))
        return due

    def _wake_at(self, when: float) -> None:
        awaits_the_store = self._failing_since is not None and self._alarm.is_set
        if not (self._exchanging or awaits_the_store):
            self._alarm.ring_by(when)

    def _may_batch(self) -> bool:
        """Holding requests back to admit them together pays only where the CPU sets the speed."""
        if self._load < SATURATED or self.limits.rate < math.inf:
            return False
        are_several = any(host.has_queued is not False or host.dequeued > 1 for host in self._busy)
        is_unlimited = all(host.rate == math.inf for host in self._busy)
        return is_unlimited and (are_several or len(self._busy) > 1)

    def _pump(self) -> None:
        now = self.clock()
        if hosts := [host for host in self._busy if self._due(host) <= now]:
            hosts.sort(key=lambda host: host.waiters[0].serial if host.waiters else -1)
            # Redis rejects a visit if any of its hosts changed meanwhile, so then try just one.
            self._exchange(hosts if self._failing_since is None else hosts[:1], self._exchanged)
        else:
            self._rearm()

    def _rearm(self) -> None:
        if self._busy:
            when = min(map(self._due, self._busy))
            # Some loops round short delays down to nothing, which would make us spin.
            now = self.clock()
            self._wake_at(when if when <= now else max(when, now + 0.001))

    def _exchange(self, hosts: list[HostState], then: _Then, leaving: bool = False) -> None:
        began, group = self.clock(), self.limits.group
        updates = [host.update(began) for host in hosts]
        free = self.limits.concurrency - self.in_flight
        exchange = Exchange(
            self._job, updates, self._ceiling, free, group, self._last_token, began, leaving
        )

        def work() -> _Result:
            if not hosts:
                return Decisions([], 0, NEVER)
            try:
                return self.store.update(exchange.keys, exchange)
            except StoreError as error:
                return error

        def back(result: _Result) -> None:
            if isinstance(result, StoreError):
                for host, update in zip(hosts, updates, strict=True):
                    host.take_back(update)
            else:
                self._hand_out(hosts, result, began)
            self._exchanging = False
            then(result)

        self._exchanging = True
        if self.store.blocks:
            self.loop.call_in_thread(work, back)
        else:
            back(work())

    def _hand_out(self, hosts: list[HostState], result: Decisions, began: float) -> None:
        now = self.clock()
        self._last_token = result.last_token
        # Waits count from the visit itself, which lies between `began` and now.
        visited = max(began, now - STALE)
        self.ready_at = visited + result.job_wait
        for host, decision in zip(hosts, result.by_host, strict=True):
            host.apply(visited, decision, self.limits.max_wait)
            # A refusal that came in meanwhile holds back even what was just granted.
            void = now - began > STALE or any(a.kind is Kind.REFUSED for _, a in host.answers)
            for ticket in decision.tickets:
                if host.waiters and not (void or host.given_up):
                    host.in_flight += 1
                    self.in_flight += 1
                    host.waiters.pop(0).resolve(Permit(host, ticket, now, time.process_time()))
            if host.given_up:
                host.dismiss(host.given_up)
            elif (opens_at := host.opens_at()[0]) < math.inf:
                host.dismiss(None, opens_at - now)
            if not (host.waiters or host.in_flight or host.answers):
                self._busy.discard(host)
            self._on_change(host)

    def _exchanged(self, result: _Result) -> None:
        if isinstance(result, StoreError):
            self._try_again(result)
            return
        if self.is_store_down:
            logger.info("The throttle store (%s) answers again.", self.store.label)
        self._failing_since, self.is_store_down = None, False
        self._rearm()

    def _try_again(self, error: StoreError) -> None:
        now = self.clock()
        if self._failing_since is None:
            self._failing_since = now
        down_for = now - self._failing_since
        if isinstance(error, StoreBusy) and down_for < BRIEF:
            self._wake_at(now + random.uniform(0.001, 0.003))
            return
        cause = str(error).rstrip(".")
        problem = f"The throttle store ({self.store.label}) is unavailable: {cause}."
        if not self.is_store_down:
            self.is_store_down = True
            logger.warning("%s Nothing is sent until it answers.", problem)
        if down_for > self.limits.max_wait:
            verdict = StoreUnavailable(f"{problem} Gave up after {format_duration(down_for)}.")
            for host in list(self._busy):
                host.dismiss(verdict)
        self._wake_at(now + RETRY_EVERY)

    def waiting_for_concurrency(self) -> int:
        """Count the waiters that a token would not help."""
        return sum(len(host.waiters) for host in self._busy if host.why in _SHORT_OF_CONCURRENCY)

    def holding_back(self, host: HostState) -> Why:
        """Say which limit decides when the host's next request goes."""
        if self.is_store_down:
            return Why.STORE
        opens_at, why = host.opens_at()
        if why is Why.HOST_RATE and host.rate >= self.limits.rate:
            return Why.RATE
        return Why.RATE if self.ready_at > opens_at + 0.001 else why
