"""A queue per host, over the ledger. Only what can be sent is handed out."""

import heapq
import itertools
import math
from dataclasses import dataclass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import call_later

from crawler import signals
from crawler.budget.alarm import Alarm
from crawler.budget.hosts import HostState
from crawler.extensions.lifecycle import Lifecycle
from crawler.extensions.pacer import Pacer
from crawler.ledger.backlog import Backlog
from crawler.ledger.database import Entry, State

# A request is handed out this long before its turn, to get through the middlewares in time.
LEAD = 0.04
FEW_QUEUED = 400  # Below this, more start requests are read.


@dataclass(eq=False, slots=True)
class _Queue:
    host: HostState
    head: Entry | None = None
    turn: int = 0
    # Of its place in the heaps. Older places are passed over rather than searched for.
    version: int = 0


class HostQueues:
    """Highest priority first, first in first out within a priority, hosts in turn.

    A queue is ready, snoozed until a known time, or parked until the gate has news of its host.
    """

    def __init__(
        self, crawler: Crawler, lifecycle: Lifecycle, pacer: Pacer, backlog: Backlog
    ) -> None:
        self._lifecycle, self._pacer, self._gate = lifecycle, pacer, pacer.gate
        self.backlog = backlog
        self.is_starved = True  # There is room to send, but no host to send to.
        self._queues: dict[str, _Queue] = {}
        self._ready: list[tuple[int, int, int, _Queue]] = []
        self._snoozed: list[tuple[float, int, _Queue]] = []
        self._unpaced: list[tuple[int, _Queue]] = []  # Their requests will need no token.
        self._delayed: list[tuple[float, int, Entry]] = []
        self._numbers = itertools.count(1)
        self._alarm = Alarm(call_later, self._gate.clock, lifecycle.wake)
        crawler.signals.connect(self._host_changed, signals.host_changed)

    def open(self) -> None:
        for key in self.backlog.ledger.queues():
            self._refresh(self._queue(key))

    def close(self) -> None:
        self._alarm.switch_off()

    def add(self, entry: Entry) -> None:
        """Take note of an entry that the ledger has just queued."""
        queue = self._queue(entry.queue)
        if queue.head is None or entry.priority > queue.head.priority:
            queue.head = entry
            self._place(queue)

    def next_entry(self) -> Entry | None:
        """Return an entry that can be sent now, if there is one."""
        now = self._gate.clock()
        self._rouse(now)
        if (queue := self._next_queue(now)) is None:
            return None
        if queue.host.breaker.trials:
            # The head may lie in a stretch of bad URLs, so the trial comes from the far end.
            return self.backlog.ledger.head(queue.host.key, last=True)
        return queue.head

    def taken(self, entry: Entry, request: Request) -> None:
        """An entry is on its way to the downloader."""
        self._pacer.scheduled.add(request)
        queue = self._queues[entry.queue]
        queue.host.dequeued += 1
        queue.turn = next(self._numbers)
        self._refresh(queue)

    def requeue(self, entry: Entry, delay: float = 0, *, keep_turn: bool = False) -> None:
        """Queue an entry again, for its next hop or because it was not sent."""
        if delay:
            when = self._gate.clock() + delay
            heapq.heappush(self._delayed, (when, entry.seq, entry))
            self._wake_at(when)
            return
        self.backlog.ledger.set_state(entry, State.QUEUED)
        queue = self._queue(entry.queue)
        if keep_turn:
            queue.turn = 0
        self._refresh(queue)

    def returned(self, entry: Entry, request: Request) -> None:
        """The downloader is done with a request, one way or another."""
        self._pacer.scheduled.discard(request)
        queue = self._queues[entry.queue]
        queue.host.dequeued -= 1
        self._place(queue)

    def _queue(self, key: str) -> _Queue:
        if (queue := self._queues.get(key)) is None:
            queue = self._queues[key] = _Queue(self._gate.host(key))
        return queue

    def _host_changed(self, host: HostState) -> None:
        if queue := self._queues.get(host.key):
            self._place(queue)
        if self._ready:
            self._wake_at(-math.inf)

    def _refresh(self, queue: _Queue) -> None:
        queue.head = self.backlog.ledger.head(queue.host.key)
        self._place(queue)

    def _place(self, queue: _Queue) -> None:
        host, version = queue.host, next(self._numbers)
        queue.version, host.has_queued = version, queue.head is not None
        if queue.head is None:
            return
        now = self._gate.clock()
        if host.given_up or not host.key:
            self._unpaced.append((version, queue))
            due = now
        elif host.holds or host.dequeued - host.set_aside >= _most_out(host):
            return
        else:
            at_gate = max(host.dequeued - host.set_aside - host.in_flight, 0)
            due = max(host.opens_at()[0], now) + at_gate / host.rate - LEAD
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
        at_gate = len(self._pacer.scheduled) - self._pacer.set_aside_count - gate.in_flight
        if at_gate > 0 and gate.limits.rate < math.inf:
            at_gate -= gate.waiting_for_concurrency()
        due = max(gate.ready_at, now) + max(at_gate, 0) / gate.limits.rate - LEAD
        self.is_starved = due <= now and not self._ready
        if due > now:
            self._wake_at(due)
            return None
        return heapq.heappop(self._ready)[3] if self._ready else None

    def _wake_at(self, when: float) -> None:
        now = self._gate.clock()
        if when <= now:
            self._lifecycle.wake()
        else:
            self._alarm.ring_by(max(when, now + 0.001))


def _most_out(host: HostState) -> float:
    """At a high rate, some requests are on their way to the gate while others are in flight."""
    early = int(host.rate * LEAD) if host.rate < math.inf else 0
    return min(host.concurrency + min(early, host.concurrency), host.breaker.concurrency)
