"""A queue per host, over the ledger. Only what can be sent is handed out."""

import heapq
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import call_later

from crawler import internals
from crawler.budget.alarm import Alarm
from crawler.budget.lanes import Lane
from crawler.extensions.outcomes import Outcomes
from crawler.extensions.pacer import Pacer
from crawler.ledger.database import Entry, State

# A request is handed out this long before its turn, to get through the middlewares in time.
LEAD = 0.04


@dataclass(eq=False, slots=True)
class _Queue:
    lane: Lane
    head: Entry | None = None
    out: int = 0  # Handed out, and not yet back from the downloader.
    turn: int = 0
    # Of its place in the heaps. Older places are passed over rather than searched for.
    version: int = 0


# Not a BaseScheduler: to that one's metaclass, every scheduler is an instance of every other.
class LedgerScheduler:
    """Highest priority first, first in first out within a priority, hosts in turn.

    A queue is ready, snoozed until a known time, or parked until the gate has news of its host.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._pacer = Pacer.from_crawler(crawler)
        self._outcomes = Outcomes.from_crawler(crawler)
        self._gate, self._backlog = self._pacer.gate, self._outcomes.backlog
        self._queues: dict[str, _Queue] = {}
        self._ready: list[tuple[int, int, int, _Queue]] = []
        self._snoozed: list[tuple[float, int, _Queue]] = []
        self._unpaced: list[tuple[int, _Queue]] = []  # Their requests will need no token.
        self._delayed: list[tuple[float, int, Entry]] = []
        self._out = 0
        self._numbers = itertools.count(1)
        self._alarm = Alarm(call_later, self._gate.clock, self._wake, may_snooze=lambda: False)
        # True while there is room to send, but no host to send to.
        self.starved = True
        self.on_demand: Callable[[], None] = lambda: None
        self._pacer.on_change = self._lane_changed
        self._pacer.has_queued = self._has_queued
        self._outcomes.scheduler = self
        for key in self._backlog.ledger.lanes():
            self._refresh(self._queue(key))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def __len__(self) -> int:
        return self._backlog.pending

    def close(self, reason: str) -> None:
        self._alarm.switch_off()

    def has_pending_requests(self) -> bool:
        return self._backlog.pending > 0

    def enqueue_request(self, request: Request) -> bool:
        return self._outcomes.enter(request)

    def next_request(self) -> Request | None:
        now = self._gate.clock()
        self._rouse(now)
        queue = self._next_queue(now)
        self.on_demand()
        if queue is None or (entry := queue.head) is None:
            return None
        if queue.lane.breaker.trials:
            # The head may lie in a stretch of bad URLs, so the trial comes from the far end.
            entry = self._backlog.ledger.head(entry.lane, last=True) or entry
        request = self._backlog.take(entry)
        queue.out += 1
        self._out += 1
        queue.turn = next(self._numbers)
        self._refresh(queue)
        self._pacer.scheduled.add(request)
        self._outcomes.began(entry, request)
        self._crawler.stats.inc_value("scheduler/dequeued")
        return request

    def added(self, entry: Entry) -> None:
        """Take note of an entry that the ledger has just queued."""
        queue = self._queue(entry.lane)
        self._crawler.stats.inc_value("scheduler/enqueued")
        if queue.head is None or entry.priority > queue.head.priority:
            queue.head = entry
            self._place(queue)

    def requeue(self, entry: Entry, delay: float = 0, *, keep_turn: bool = False) -> None:
        if delay:
            when = self._gate.clock() + delay
            heapq.heappush(self._delayed, (when, entry.seq, entry))
            self._wake_at(when)
            return
        self._backlog.ledger.set_state(entry, State.QUEUED)
        queue = self._queue(entry.lane)
        if keep_turn:
            queue.turn = 0
        self._refresh(queue)

    def returned(self, entry: Entry, request: Request) -> None:
        """The downloader is done with a request, one way or another."""
        self._pacer.scheduled.discard(request)
        queue = self._queues[entry.lane]
        queue.out -= 1
        self._out -= 1
        self._place(queue)

    def _has_queued(self, lane: Lane) -> bool:
        queue = self._queues.get(lane.key)
        return queue is not None and bool(queue.head or queue.out > lane.set_aside)

    def _queue(self, key: str) -> _Queue:
        if (queue := self._queues.get(key)) is None:
            queue = self._queues[key] = _Queue(self._gate.lane(key))
        return queue

    def _lane_changed(self, lane: Lane) -> None:
        if queue := self._queues.get(lane.key):
            self._place(queue)
        if self._ready:
            self._wake_at(-math.inf)

    def _refresh(self, queue: _Queue) -> None:
        queue.head = self._backlog.ledger.head(queue.lane.key)
        self._place(queue)

    def _place(self, queue: _Queue) -> None:
        lane, version = queue.lane, next(self._numbers)
        queue.version = version
        if queue.head is None:
            return
        now = self._gate.clock()
        if lane.given_up or not lane.key:
            self._unpaced.append((version, queue))
            due = now
        elif self._pacer.is_held(lane) or queue.out - lane.set_aside >= _most_out(lane):
            return
        else:
            at_gate = max(queue.out - lane.set_aside - lane.in_flight, 0)
            due = max(lane.opens_at()[0], now) + at_gate / lane.rate - LEAD
            if due <= now:
                heapq.heappush(self._ready, (-queue.head.priority, queue.turn, version, queue))
            elif due < math.inf:
                heapq.heappush(self._snoozed, (due, version, queue))
        self._wake_at(due)

    def _rouse(self, now: float) -> None:
        while self._delayed and self._delayed[0][0] <= now:
            self.requeue(heapq.heappop(self._delayed)[2])
        while self._snoozed:
            due, version, queue = self._snoozed[0]
            if version == queue.version and due > now:
                break
            heapq.heappop(self._snoozed)
            if version == queue.version:
                self._place(queue)
        for heap in (self._delayed, self._snoozed):
            if heap:
                self._wake_at(heap[0][0])

    def _next_queue(self, now: float) -> _Queue | None:
        while self._unpaced:
            version, queue = self._unpaced.pop()
            if version == queue.version:
                return queue
        while self._ready and self._ready[0][2] != self._ready[0][3].version:
            heapq.heappop(self._ready)
        gate = self._gate
        at_gate = self._out - self._pacer.set_aside_count - gate.in_flight
        if at_gate > 0 and gate.limits.rate < math.inf:
            at_gate -= gate.waiting_for_places()
        due = max(gate.ready_at, now) + max(at_gate, 0) / gate.limits.rate - LEAD
        self.starved = due <= now and not self._ready
        if due > now:
            self._wake_at(due)
            return None
        return heapq.heappop(self._ready)[3] if self._ready else None

    def _wake_at(self, when: float) -> None:
        now = self._gate.clock()
        if when <= now:
            self._wake()
        else:
            self._alarm.ring_by(max(when, now + 0.001))

    def _wake(self) -> None:
        internals.wake(self._crawler.engine)


def _most_out(lane: Lane) -> float:
    """At a high rate, several requests are on their way to the gate while the places are in use."""
    early = int(lane.rate * LEAD) if lane.rate < math.inf else 0
    return min(lane.places + min(early, lane.places), lane.breaker.places)
