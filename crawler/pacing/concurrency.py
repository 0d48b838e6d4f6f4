"""Finding a host that limits the requests in flight, rather than their rate."""

from dataclasses import dataclass

from crawler.pacing.answers import Ticket
from crawler.pacing.rates import UNLIMITED

FEW = 3  # A peak is one that at most so many requests have reached.
FIRST_STAY, LONGEST_STAY = 15.0, 120.0


@dataclass
class ConcurrencyLimit:
    """A host that twice refuses just where the number in flight peaked limits that number."""

    limit: float = UNLIMITED
    peak: int = 0  # The most in flight since the last pause.
    sent_at_peak: int = 0
    refused_at_peak: int = 0
    stay: float = 0.0
    stay_until: float = 0.0

    def sent(self, now: float, in_flight: int) -> bool:
        """Return whether this request is among the first at a new peak."""
        if now >= self.stay_until and self.limit < UNLIMITED:
            self.limit, self.stay_until = self.limit + 1, now + FIRST_STAY
        if in_flight > self.peak:
            self.peak, self.sent_at_peak = in_flight, 0
        self.sent_at_peak += in_flight == self.peak
        return in_flight == self.peak and self.sent_at_peak <= FEW

    def explains(self, now: float, refusal: Ticket) -> bool:
        """Take in a refusal, and say whether the number in flight caused it."""
        depth, self.peak = refusal.depth if refusal.deepest else 0, 0
        if 0 <= depth - self.refused_at_peak <= 1 < self.refused_at_peak:
            self.limit = self.refused_at_peak - 1
            self.stay = min(max(2 * self.stay, FIRST_STAY), LONGEST_STAY)
            self.stay_until = now + self.stay
            return True
        self.limit, self.refused_at_peak = UNLIMITED, depth
        return False
