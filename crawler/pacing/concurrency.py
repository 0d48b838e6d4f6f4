"""Finding a host that limits the requests in flight, rather than their rate."""

from dataclasses import dataclass

from crawler.pacing.answers import Ticket
from crawler.pacing.rates import UNLIMITED

FEW = 3  # A peak is one that at most so many requests have reached.
FIRST_HOLD, LONGEST_HOLD = 15.0, 120.0


@dataclass
class ConcurrencyLimit:
    """A host that twice refuses just where the number in flight peaked limits that number."""

    limit: float = UNLIMITED
    peak: int = 0  # The most in flight since the last pause.
    sent_at_peak: int = 0
    refused_at_peak: int = 0
    most_served: int = 0  # The highest peak that more than a few requests have reached.
    hold: float = 0.0
    hold_until: float = 0.0

    def sent(self, now: float, in_flight: int) -> bool:
        """Return whether this request is among the first at a new peak."""
        if now >= self.hold_until and self.limit < UNLIMITED:
            self.limit, self.hold_until = self.limit + 1, now + FIRST_HOLD
        if in_flight > self.peak:
            self.peak, self.sent_at_peak = in_flight, 0
        self.sent_at_peak += in_flight == self.peak
        if self.sent_at_peak > FEW:
            self.most_served = max(self.most_served, self.peak)
            if self.limit == UNLIMITED and self.peak >= self.refused_at_peak:
                self.refused_at_peak = 0
        return in_flight == self.peak and self.sent_at_peak <= FEW

    def explains(self, now: float, refusal: Ticket) -> bool:
        """Take in a refusal, and say whether the number in flight caused it."""
        is_at_peak = refusal.deepest and refusal.depth >= self.most_served
        depth, self.peak = refusal.depth if is_at_peak else 0, 0
        # While one more is being tried, it may overtake another on the way.
        if self.refused_at_peak <= self.limit <= refusal.depth + 1:
            depth = self.refused_at_peak = int(self.limit)
        if depth == self.refused_at_peak > 1:
            self.limit = self.refused_at_peak - 1
            self.hold = min(max(2 * self.hold, FIRST_HOLD), LONGEST_HOLD)
            self.hold_until = now + self.hold
            return True
        self.limit, self.refused_at_peak = UNLIMITED, depth
        return False
