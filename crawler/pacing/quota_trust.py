"""Whether to believe a host that serves us, and says that we may not come back for long.

A quota that was seen to count down is believed, and so is a refusal. Any other long wait is
checked, by one request after a short one. If that is served and still nothing remains, the
header means nothing.
"""

from dataclasses import dataclass

from crawler.pacing.answers import Ticket
from crawler.pacing.quota_headers import QuotaReading, Reset

CHECK_AFTER = 5.0
FEW = 10
LONG_WAIT = 900.0  # Would give the host up, by default.
LONG_NUMBER = 62.0  # More than a rounded minute, so perhaps milliseconds.


@dataclass
class Trust:
    # The longest wait that the host has given grounds for, since it last had plenty left.
    believable: float | None = None
    check_at: float | None = None
    is_ignored: bool = False
    was_spent: bool = False

    def served(
        self, now: float, ticket: Ticket, reading: QuotaReading, remaining: int, wait: float
    ) -> None:
        """`remaining` and `wait` take in the other answers too, which may have overtaken this."""
        if remaining > FEW:
            self.believable = None
        elif 0 < reading.remaining <= FEW:
            self._believe(reading.resets_in)
        is_believable = self.believable is not None and wait <= self.believable
        if remaining > 0 or is_believable:
            self.check_at, self.is_ignored = None, False
        elif self.check_at is not None:
            self.is_ignored |= ticket.sent_at >= self.check_at
        elif wait > self._longest_unchecked(reading):
            self.check_at = now + CHECK_AFTER
        self.was_spent = remaining <= 0

    def refused(self, ticket: Ticket, resets_in: float) -> None:
        """A refusal came while the quota was spent."""
        if self.check_at is None or ticket.sent_at >= self.check_at:
            self.check_at = None
            self._believe(resets_in)

    def spent_by_our_count(self, now: float, resets_in: float) -> None:
        """The answers that used up the quota did not mention it, and may not have counted."""
        if self.check_at is None and resets_in > LONG_NUMBER:
            self.check_at = now + CHECK_AFTER

    def _believe(self, resets_in: float) -> None:
        # A token bucket's reset grows as it empties.
        self.believable = max(self.believable or 0, 2 * resets_in + CHECK_AFTER)

    def _longest_unchecked(self, reading: QuotaReading) -> float:
        if reading.limit == 1:  # Never has anything left.
            return LONG_WAIT
        if self.was_spent and self.believable is None:
            return CHECK_AFTER
        return LONG_NUMBER if reading.form is Reset.NUMBER else LONG_WAIT
