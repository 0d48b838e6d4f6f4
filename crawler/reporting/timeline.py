"""What happened when, in a bounded number of slices however long the run."""

import math
from collections import Counter
from dataclasses import dataclass, fields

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
