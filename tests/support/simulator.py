"""The real pacing code against model servers, in virtual time."""

import heapq
import itertools
import math
import random
from collections import deque
from dataclasses import dataclass, field

from crawler.pacing.answers import Answer, Kind, read_answer
from crawler.pacing.bucket import Ceiling
from crawler.pacing.host import HostPace

EPOCH = 1_800_000_000


class Server:
    """Serves everything. A subclass says how long a request that comes too soon should wait."""

    latency = 0.05
    retry_after = True
    bare_status = 503

    def wait(self, now):
        return 0

    def headers(self, now):
        return {}

    def serve(self, now, rng):
        """Return the status (None for a time-out), the headers and the seconds taken."""
        if not (wait := self.wait(now)):
            return 200, self.headers(now), self.latency * rng.uniform(0.9, 1.1)
        if self.retry_after:
            return 429, {"retry-after": str(math.ceil(wait)), **self.headers(now)}, 0.001
        return self.bare_status, {}, 0.001


@dataclass
class LeakyBucket(Server):
    """nginx's limit_req with nodelay."""

    limit: float
    burst: int = 5
    retry_after: bool = True
    excess: float = -1
    last: float = 0

    def wait(self, now):
        excess = max(self.excess - (now - self.last) * self.limit + 1, 0)
        if excess > self.burst:
            return (excess - self.burst) / self.limit
        self.excess, self.last = excess, now
        return 0


@dataclass
class FixedWindow(Server):
    limit: float
    window: float = 5
    retry_after: bool = True
    ends: float = 0
    used: int = 0

    def wait(self, now):
        if now >= self.ends:
            self.ends, self.used = (now // self.window + 1) * self.window, 0
        if self.used >= round(self.limit * self.window):
            return self.ends - now
        self.used += 1
        return 0


@dataclass
class SlidingWindow(Server):
    limit: float
    window: float = 5
    retry_after: bool = True
    log: deque = field(default_factory=deque)

    def wait(self, now):
        while self.log and self.log[0] <= now - self.window:
            self.log.popleft()
        if len(self.log) >= round(self.limit * self.window):
            return self.log[0] + self.window - now
        self.log.append(now)
        return 0


@dataclass
class OpenedWindow(FixedWindow):
    """The window opens with its first request (express-rate-limit, Flask-Limiter)."""

    def wait(self, now):
        if now >= self.ends:
            self.ends, self.used = now + self.window, 0
        return super().wait(now)


@dataclass
class Blocking(OpenedWindow):
    """One request too many closes it for `block` seconds (rate-limiter-flexible)."""

    window: float = 1
    block: float = 10
    blocked_until: float = 0

    def wait(self, now):
        if now >= self.blocked_until and super().wait(now):
            self.blocked_until = self.ends = now + self.block
        return max(self.blocked_until - now, 0)


@dataclass
class SlidingCounter(Server):
    """HAProxy's http_req_rate: this period, a share of the last, and refused requests too."""

    limit: float
    window: float = 10
    retry_after: bool = False
    began: float = -math.inf
    current: int = 0
    previous: int = 0

    def wait(self, now):
        if now >= self.began + 2 * self.window:
            self.began, self.current, self.previous = now, 0, 0
        elif now >= self.began + self.window:
            self.began, self.current, self.previous = self.began + self.window, 0, self.current
        self.current += 1
        counted = self.current + self.previous * (1 - (now - self.began) / self.window)
        return self.window if int(counted) > self.limit * self.window else 0


@dataclass
class ConcurrencyLimit(Server):
    places: int
    latency: float = 0.2
    retry_after: bool = True
    spread: float = 0.5
    busy: list = field(default_factory=list)

    @property
    def limit(self):
        return self.places / self.latency

    def wait(self, now):
        self.busy = [end for end in self.busy if end > now]
        return 1 if len(self.busy) >= self.places else 0

    def serve(self, now, rng):
        status, headers, seconds = super().serve(now, rng)
        if status == 200:
            seconds = self.latency * rng.uniform(1 - self.spread, 1 + self.spread)
            self.busy.append(now + seconds)
        return status, headers, seconds


class Workers(Server):
    """A fixed number of workers behind an unbounded queue."""

    def __init__(self, workers, latency):
        self.free_at, self.latency, self.limit = [0.0] * workers, latency, workers / latency

    def serve(self, now, rng):
        end = max(heapq.heappop(self.free_at), now) + self.latency * rng.uniform(0.9, 1.1)
        heapq.heappush(self.free_at, end)
        return 200, {}, end - now


class Noisy(Server):
    """Answers a share of the requests with a bare 503 at any pace. The rest reach `server`."""

    def __init__(self, share, server=None):
        self.share, self.server = share, server or Server()

    def serve(self, now, rng):
        return (503, {}, 0.001) if rng.random() < self.share else self.server.serve(now, rng)


@dataclass
class Result:
    pace: HostPace
    seconds: float
    served: list = field(default_factory=list)  # (time sent, latency)
    refused: int = 0
    lost: int = 0

    def rate(self, since=0):
        return sum(at >= since for at, _ in self.served) / (self.seconds - since)

    @property
    def refused_share(self):
        return self.refused / (self.refused + len(self.served))


def simulate(
    server, seconds, *, rate=100, places=16, seed=0, rtt=0.002, lag=0, pages=math.inf, at=()
):
    """Crawl for `seconds`, or until `pages` are served. `at` lists (time, function) events.

    `lag` is the mean of a further delay on the way to the server, as on a busy machine.
    """
    rng, pace, mine = random.Random(seed), HostPace(), Ceiling(rate, places)
    result = Result(pace, seconds)
    order, events, in_flight, now = itertools.count(), [], 0, 0.0

    def later(when, action, *args):
        heapq.heappush(events, (when, next(order), action, args))

    def arrive(ticket):
        status, headers, took = server.serve(now, rng)
        later(now + took + rtt / 2, answer, ticket, status, headers)

    def answer(ticket, status, headers):
        nonlocal in_flight
        in_flight -= 1
        latency = now - ticket.sent_at
        read = read_answer(status, headers, EPOCH + now) if status else Answer(Kind.LOST)
        pace.report(now, ticket, read._replace(latency=latency), rng.random())
        if status == 200:
            result.served.append((ticket.sent_at, latency))
        elif status:
            result.refused += 1
        else:
            result.lost += 1

    for when, action in at:
        later(when, action)
    action, ready_at = None, math.inf
    while now < seconds and len(result.served) < pages:
        if action is not arrive or ready_at == math.inf:  # An arrival is no news to the client.
            pace.attend(now, "job", mine, in_flight)
            ready_at, _ = pace.ready_at(now, "job", mine)
        action = None
        if ready_at <= now:
            in_flight += 1
            delay = rtt / 2 * rng.uniform(0.5, 1.5) + (rng.expovariate(1 / lag) if lag else 0)
            later(now + delay, arrive, pace.admit(now, "job", mine))
        elif events and events[0][0] <= ready_at:
            when, _, action, args = heapq.heappop(events)
            now = max(now, when)
            action(*args)
        else:
            now = ready_at + rng.uniform(0, 0.001)  # Timers fire late.
    result.seconds = min(now, seconds)
    return result
