"""Admits requests at the last moment: token, pause and place in flight are decided together.

Whatever is asked for and reported during one turn of the event loop goes to the store in a single
exchange. The gate works by callbacks, so it runs on asyncio, on any Twisted reactor, and in
virtual time.
"""

import itertools
import math
import random
import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Protocol

from crawler.budget.alarm import Alarm, Timer
from crawler.budget.exchange import Errand, Exchange, Outcome
from crawler.budget.lanes import Lane, Permit, Waiter
from crawler.budget.limits import Cap, HostRule, Limits
from crawler.budget.outage import Outage
from crawler.budget.stores.base import Store, StoreBusy, StoreError
from crawler.errors import ThrottleError
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.bucket import NEVER
from crawler.pacing.host import Why
from crawler.pacing.sharing import LEASE, Ceiling

HEARTBEAT = 1.0
# Turns that took this long to come back from the store are stale, and could leave in a burst.
STALE = 0.5
_SHORT_OF_PLACES = (Why.CONCURRENCY, Why.DISTRESS, Why.QUOTA)


class Loop(Protocol):
    def call_later(self, delay: float, callback: Callable[[], object]) -> Timer: ...

    def call_in_thread(
        self, work: Callable[[], Outcome | StoreError], then: Callable[[Outcome | StoreError], None]
    ) -> None: ...


class Closing(ThrottleError):
    """The job is shutting down."""


class Gate:
    def __init__(
        self,
        limits: Limits,
        store: Store,
        loop: Loop,
        clock: Callable[[], float] = time.monotonic,
        on_change: Callable[[Lane], object] = lambda lane: None,
    ) -> None:
        self.limits, self.store, self.loop, self.clock = limits, store, loop, clock
        self.lanes: dict[str, Lane] = {}
        self.in_flight = 0
        self.ready_at = NEVER  # Of the global bucket.
        self.closed: ThrottleError | None = None
        self._on_change = on_change
        self._job = uuid.uuid4().hex[:12]
        self._ceiling = Ceiling(limits.rate, burst=limits.burst)
        self._last_token = NEVER
        self._busy: set[Lane] = set()  # With waiters, requests in flight or answers to hand in.
        self._serials = itertools.count()
        self._alarm = Alarm(loop.call_later, clock, self._pump)
        self._exchanging = False
        self._outage: Outage | None = None

    def lane(self, key: str) -> Lane:
        if (lane := self.lanes.get(key)) is None:
            ceiling, cap = self.limits.ceiling_for(key)
            rule = self.limits.hosts.get(key, HostRule())
            lane = self.lanes[key] = Lane(key, ceiling, cap, ceiling.rate, ceiling.places, rule)
        return lane

    def lower_ceiling(self, lane: Lane, cap: Cap) -> None:
        if not lane.robots_cap or cap.rate < lane.robots_cap.rate:
            lane.robots_cap = cap
            lane.ceiling, lane.cap = self.limits.ceiling_for(lane.key, cap)
            lane.rate = min(lane.rate, cap.rate)

    def ask(
        self,
        lane: Lane,
        resolve: Callable[[Permit | ThrottleError | None], object],
        patience: float = math.inf,
    ) -> None:
        """Call `resolve` with a permit; with None if the host needs longer than `patience`."""
        if refusal := self.closed or lane.given_up:
            resolve(refusal)
            return
        lane.waiters.append(Waiter(resolve, patience, next(self._serials)))
        self._busy.add(lane)
        self._wake_at(self._due(lane))

    def finish(self, permit: Permit, answer: Answer) -> None:
        """Free a permit's place, and report what came of it."""
        now, lane = self.clock(), permit.lane
        self.in_flight -= 1
        busy = time.process_time() - permit.cpu_time
        answer = answer._replace(latency=answer.latency or now - permit.granted_at, busy=busy)
        lane.answered(now, permit, answer, random.random())
        lane.check_hope(now, answer, self.limits.max_wait)
        # The freed place may be what another lane was waiting for.
        self._wake_at(now if self.in_flight + 1 >= self.limits.places else self._due(lane))

    def hurry(self, patience: float) -> None:
        """Send back the waiters that can be sent back. Let the others wait at most this long."""
        for lane in list(self._busy):
            self._dismiss(lane, None)
            lane.waiters[:] = [waiter._replace(patience=patience) for waiter in lane.waiters]
            self._wake_at(self._due(lane))

    def leave(self, done: Callable[[], object], tries: int = 50) -> None:
        """Hand in the last answers, so that the next job knows of them, and give up the leases."""
        self.closed = Closing()
        for lane in list(self._busy):
            self._dismiss(lane, self.closed)
        self._alarm.switch_off()
        if self._exchanging:
            self.loop.call_later(0.01, partial(self.leave, done, tries))
            return

        def left(result: Outcome | StoreError) -> None:
            if isinstance(result, StoreBusy) and tries:
                self.loop.call_later(0.01, partial(self.leave, done, tries - 1))
            else:
                self.store.close()
                done()

        self._exchange(self._leased(), left, leaving=True)

    def _leased(self) -> list[Lane]:
        """Return the lanes in which the store may still count this job."""
        since = self.clock() - LEASE
        return [
            lane
            for lane in self.lanes.values()
            if lane in self._busy or (lane.document and max(lane.visited_at, lane.ready_at) > since)
        ]

    def _due(self, lane: Lane) -> float:
        """Return when the store should next hear about a lane."""
        due = min(lane.report_by, lane.visited_at + HEARTBEAT)
        if lane.waiters and self.in_flight < self.limits.places:
            opens_at = lane.opens_at()[0]
            patience = min(waiter.patience for waiter in lane.waiters)
            if self.clock() + patience < opens_at < math.inf:
                return NEVER
            due = min(due, max(opens_at, self.ready_at))
        return due

    def _wake_at(self, when: float) -> None:
        awaits_the_store = self._outage is not None and self._alarm.is_set
        if not (self._exchanging or awaits_the_store):
            self._alarm.ring_by(when)

    def _pump(self) -> None:
        now = self.clock()
        if lanes := [lane for lane in self._busy if self._due(lane) <= now]:
            lanes.sort(key=lambda lane: lane.waiters[0].serial if lane.waiters else -1)
            # After a lost race, one host: a large batch could lose to smaller ones for ever.
            self._exchange(lanes[:1] if self._outage else lanes, self._exchanged)
        else:
            self._rearm()

    def _rearm(self) -> None:
        if self._busy:
            when = min(map(self._due, self._busy))
            # Some loops round short delays down to nothing, which would make us spin.
            now = self.clock()
            self._wake_at(when if when <= now else max(when, now + 0.001))

    def _exchange(
        self, lanes: list[Lane], then: Callable[[Outcome | StoreError], None], leaving: bool = False
    ) -> None:
        began = self.clock()
        errands = [lane.errand(began) for lane in lanes]
        free = self.limits.places - self.in_flight
        exchange = Exchange(
            self._job,
            errands,
            self._ceiling,
            free,
            self.limits.group,
            self._last_token,
            began,
            leaving,
        )

        def work() -> Outcome | StoreError:
            try:
                return (
                    self.store.update(exchange.keys, exchange) if lanes else Outcome([], 0, NEVER)
                )
            except StoreError as error:
                return error

        def back(result: Outcome | StoreError) -> None:
            if isinstance(result, StoreError):
                self._keep_answers(lanes, errands)
            else:
                self._hand_out(lanes, result, began)
            self._exchanging = False
            then(result)

        self._exchanging = True
        if self.store.blocks:
            self.loop.call_in_thread(work, back)
        else:
            back(work())

    def _keep_answers(self, lanes: list[Lane], errands: list[Errand]) -> None:
        for lane, errand in zip(lanes, errands, strict=True):
            lane.answers[:0], lane.report_by = errand.answers, NEVER

    def _hand_out(self, lanes: list[Lane], outcome: Outcome, began: float) -> None:
        now = self.clock()
        self._last_token = outcome.last_token
        # Waits count from the visit itself, which lies between `began` and now.
        visited = max(began, now - STALE)
        self.ready_at = visited + outcome.job_wait
        for lane, outlook in zip(lanes, outcome.outlooks, strict=True):
            lane.take_in(visited, outlook, self.limits.max_wait)
            # A refusal that came in meanwhile holds back even what was just granted.
            void = now - began > STALE or any(a.kind is Kind.REFUSED for _, a in lane.answers)
            for ticket in outlook.tickets:
                if lane.waiters and not (void or lane.given_up):
                    lane.in_flight += 1
                    self.in_flight += 1
                    lane.waiters.pop(0).resolve(Permit(lane, ticket, now, time.process_time()))
            if lane.given_up:
                self._dismiss(lane, lane.given_up)
            elif (opens_at := lane.opens_at()[0]) < math.inf:
                self._dismiss(lane, None, opens_at - now)
            if not (lane.waiters or lane.in_flight or lane.answers):
                self._busy.discard(lane)
            self._on_change(lane)

    def _dismiss(self, lane: Lane, error: ThrottleError | None, wait: float = math.inf) -> None:
        leaving = [waiter for waiter in lane.waiters if error or waiter.patience < wait]
        for waiter in leaving:
            lane.waiters.remove(waiter)
            waiter.resolve(error)

    def _exchanged(self, result: Outcome | StoreError) -> None:
        if isinstance(result, StoreError):
            self._try_again(result)
            return
        if self._outage:
            self._outage.end()
            self._outage = None
        self._rearm()

    def _try_again(self, error: StoreError) -> None:
        now = self.clock()
        self._outage = self._outage or Outage(self.store.label, now, self.limits.max_wait)
        when = self._outage.goes_on(now, error)
        if verdict := self._outage.verdict:
            for lane in list(self._busy):
                self._dismiss(lane, verdict)
        self._wake_at(when)

    @property
    def is_store_down(self) -> bool:
        return self._outage is not None and self._outage.is_announced

    def waiting_for_places(self) -> int:
        """Count the waiters that a token would not help."""
        return sum(len(lane.waiters) for lane in self._busy if lane.why in _SHORT_OF_PLACES)

    def holding_back(self, lane: Lane) -> Why:
        """Say which limit decides when the lane's next request goes."""
        if self.is_store_down:
            return Why.STORE
        opens_at, why = lane.opens_at()
        if why is Why.HOST_RATE and lane.rate >= self.limits.rate:
            return Why.RATE
        return Why.RATE if self.ready_at > opens_at + 0.001 else why
