"""What holds the active hosts back, and how fast they may go together."""

import math
from collections import Counter, deque

from crawler.budget.gate import Gate
from crawler.budget.hosts import PAUSES, HostState
from crawler.pacing.host import Why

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
