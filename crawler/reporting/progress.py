"""A run as it goes on: its requests over time, what limits its speed, and its status line."""

import math
import sys
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import NamedTuple

from crawler.budget.gate import Gate
from crawler.budget.hosts import PAUSES, HostState
from crawler.common.text import printable
from crawler.pacing.host import Why
from crawler.pacing.rates import format_duration, format_rate

STATUS_LINES = "POLITE_STATUS_LINES"  # The environment variable that asks for StatusLines.
MOST_SLICES = 240
_BINS_PER_DOUBLING = 8


@dataclass(slots=True)
class Slice:
    """Sums, so that two slices merge by adding."""

    requests: int = 0
    refusals: int = 0
    latency: float = 0.0
    samples: int = 0
    paused: int = 0
    limited: int = 0  # Samples at which some rate applied.
    allowed: float = 0.0

    def __add__(self, other: "Slice") -> "Slice":
        return Slice(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


def rate_within(seconds: float, requests: int, allowed: float) -> float:
    """At an even pace, a window's edges can catch one request more than its share."""
    if not seconds:
        return 0
    return max((requests - 1) / seconds, min(requests / seconds, allowed))


class Timeline:
    """What happened when, in a bounded number of slices however long the run."""

    def __init__(self) -> None:
        self.width = 1.0
        self.slices: list[Slice] = []
        self.requests = self.refusals = 0
        self._first_sent_at, self._last_sent_at = math.inf, -math.inf
        self._latencies: Counter[int] = Counter()

    @property
    def rate(self) -> float:
        """Requests a second, from the first to the last: n requests have n - 1 gaps."""
        span = self._last_sent_at - self._first_sent_at
        return (self.requests - 1) / span if span > 0 else 0

    def answered(self, sent_at: float, latency: float, *, refused: bool) -> None:
        piece = self._slice(sent_at)
        piece.requests += 1
        piece.refusals += refused
        piece.latency += latency
        self.requests += 1
        self.refusals += refused
        self._first_sent_at = min(self._first_sent_at, sent_at)
        self._last_sent_at = max(self._last_sent_at, sent_at)
        self._latencies[round(math.log2(max(latency, 1e-5)) * _BINS_PER_DOUBLING)] += 1

    def sampled(self, at: float, allowed: float, *, paused: bool) -> None:
        piece = self._slice(at)
        piece.samples += 1
        piece.paused += paused
        if allowed < math.inf:
            piece.limited += 1
            piece.allowed += allowed

    def latency_at(self, share: float) -> float | None:
        """Return a quantile of the latency, to within 5%."""
        seen = 0
        for step, count in sorted(self._latencies.items()):
            seen += count
            if seen >= share * self.requests:
                return float(f"{2 ** (step / _BINS_PER_DOUBLING):.3g}")
        return None

    def _slice(self, at: float) -> Slice:
        while (index := int(max(at, 0) / self.width)) >= MOST_SLICES:
            pieces = self.slices
            self.slices = [sum(pieces[i : i + 2], Slice()) for i in range(0, len(pieces), 2)]
            self.width *= 2
        while index >= len(self.slices):
            self.slices.append(Slice())
        return self.slices[index]


NOTHING = "nothing"  # No limit applied: the work, the site's answers or this machine set the speed.
LIMIT_WORDS: dict[str, str] = {
    Why.RATE: "THROTTLE_RATE",
    Why.HOST_RATE: "the host's ceiling",
    Why.LEARNED: "the limit learned from the site's refusals",
    Why.CONCURRENCY: "the number allowed in flight",
    Why.DISTRESS: "easing off a site that was slowing down",
    Why.RETRY_AFTER: "the site's Retry-After",
    Why.BACKOFF: "backing off after refusals",
    Why.QUOTA: "the site's quota",
    Why.BREAKER: "pauses after runs of errors",
    Why.STORE: "waiting for the throttle store",
    NOTHING: "the work itself, not by a limit",
}
# Many hosts are surveyed less often, so that the cost does not grow with their number.
HOSTS_PER_SECOND = 200
LONGEST_GAP = 5.0
SURVEYS_KEPT, SURVEYS_NEEDED = 20, 12


class Survey:
    """Looks over the active hosts, to tell what holds most of them back."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._recent: dict[HostState, None] = {}
        self.cause = NOTHING
        self.allowed = self._gate.limits.rate
        self._paused: list[HostState] = []
        self._was_full: deque[bool] = deque(maxlen=SURVEYS_KEPT)
        self._good_until = -math.inf

    def note(self, host: HostState) -> None:
        """Count a host among the active ones, until it has been quiet for a second."""
        self._recent[host] = None

    def refresh(self, now: float) -> None:
        if now < self._good_until:
            return
        hosts = {host: self._cause(host, now) for host in self._active_hosts(now)}
        self._good_until = now + min(len(hosts) / HOSTS_PER_SECOND, LONGEST_GAP)
        self._paused = [host for host, cause in hosts.items() if cause in PAUSES]
        causes = Counter(hosts.values())
        moving = Counter({cause: n for cause, n in causes.items() if cause not in PAUSES})
        self.cause = next(iter((moving or causes).most_common(1)), (NOTHING, 0))[0]
        # Another job's requests do not count: it may have been killed a moment ago.
        self._was_full.append(self.cause is Why.CONCURRENCY and any(map(self._is_full, hosts)))
        if hosts:
            self.allowed = min(self._gate.limits.rate, sum(host.rate for host in hosts))

    @property
    def is_short_of_concurrency(self) -> bool:
        surveys = len(self._was_full)
        return surveys >= SURVEYS_NEEDED and sum(self._was_full) > 0.7 * surveys

    def waiting_for(self, now: float) -> str | None:
        if self._gate.is_store_down:
            return f"the throttle store ({self._gate.store.label}) does not answer"
        return next(filter(None, (host.waiting_for(now) for host in self._paused)), None)

    def _active_hosts(self, now: float) -> list[HostState]:
        for host in list(self._recent):
            is_active = host.in_flight or host.waiters or host.opens_at()[0] > now - 1
            if host.given_up or not is_active:
                del self._recent[host]
        return list(self._recent)

    def _is_full(self, host: HostState) -> bool:
        return (
            host.in_flight >= host.concurrency
            or self._gate.in_flight >= self._gate.limits.concurrency
        )

    def _cause(self, host: HostState, now: float) -> str:
        gate, why = self._gate, self._gate.holding_back(host)
        if why in PAUSES or why is Why.STORE:
            return why
        if self._is_full(host):
            eased = host.concurrency < host.ceiling.concurrency and why in (
                Why.DISTRESS,
                Why.LEARNED,
            )
            return why if eased else Why.CONCURRENCY
        is_early = max(host.opens_at()[0], gate.ready_at) > now - 0.005
        return why if is_early and min(host.rate, gate.limits.rate) < math.inf else NOTHING


class Status(NamedTuple):
    ok: int
    failed: int
    skipped: int
    remaining: int
    remaining_is_known: bool
    time_left: float  # 0 if it cannot be told.
    rate: float
    allowed: float
    waiting: str | None

    @property
    def counts(self) -> str:
        remaining = f"{self.remaining:,}{'' if self.remaining_is_known else '+'}"
        settled = f"{self.ok:,} done, {self.failed:,} failed, {self.skipped:,} skipped"
        return f"{settled}, {remaining} remaining"

    @property
    def pace(self) -> str:
        text = f"{format_rate(self.rate)} (allowed: {format_rate(self.allowed)})"
        if self.time_left:
            text += f", about {format_duration(math.ceil(self.time_left))} left"
        return text


def status_line(status: Status) -> str:
    waiting = f" Waiting: {printable(status.waiting)}." if status.waiting else ""
    return f"{status.counts}; {status.pace}.{waiting}"


class StatusLines:
    """For a parent process that shows the progress. A carriage return marks these lines."""

    def show(self, status: Status) -> None:
        with suppress(OSError):  # The parent is gone.
            sys.stderr.write(f"\r{status_line(status)}\n")

    def close(self) -> None:
        """The parent clears its own screen."""
