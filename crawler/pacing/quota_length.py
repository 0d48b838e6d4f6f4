"""How long a quota's windows last, which tells their end better than a rounded reset does.

A reset in epoch seconds is rounded up and Date is rounded down, so a window that opens at our
first request seems a second longer than it is. To find out, the last request of one window is
kept until a second before the stated reset. It is within the quota, whichever window it lands in.
"""

import math
from dataclasses import dataclass

from crawler.pacing.quota_headers import QuotaReading, Reset

LONGEST_TRIED = 30  # Beyond this, a second is not worth a trial.
TRIALS = 3


@dataclass
class WindowLength:
    seconds: float = 0.0  # 0 until it is known.
    trials_left: int = TRIALS
    fastest: float = math.inf  # The least latency.
    # Of the current window:
    ends_by: float = math.inf
    trial_at: float | None = None
    trial_seconds: int = 0
    moment: float | None = None
    first_remaining: int = 0

    def opened(self, now: float, reading: QuotaReading, *, after_wait: bool) -> None:
        """Take in the first answer of a window. `after_wait`: we used up the one before."""
        self.ends_by, self.trial_at, self.moment = math.inf, None, reading.moment
        self.first_remaining = reading.remaining
        if not self.trials_left and not self.seconds:
            return
        if reading.moment is None:
            if after_wait and reading.form in (Reset.NUMBER, Reset.DURATION):
                self.seconds = max(self.seconds, math.ceil(reading.resets_in))
        elif after_wait and not self.seconds and reading.remaining:
            self.trial_seconds = math.ceil(reading.resets_in) - 1
            if 0 < self.trial_seconds <= LONGEST_TRIED:
                self.trial_at = now + self.trial_seconds
        if self.seconds and reading.resets_in <= self.seconds + 1:
            # The request was counted some time before its answer came, and the next will be
            # counted some time after it leaves. Together that is a latency; we take half.
            self.ends_by = now + self.seconds - min(self.fastest / 2, 0.1)

    def continued(self, reading: QuotaReading) -> None:
        """Take in a further answer, which may show that it is not of the window we timed."""
        if reading.moment != self.moment or reading.remaining >= self.first_remaining:
            self.ends_by, self.trial_at = math.inf, None

    def tried(self, reading: QuotaReading) -> None:
        """Take in the answer to the request that was kept."""
        self.trial_at, self.trials_left = None, self.trials_left - 1
        if reading.moment is None or self.moment is None or not reading.remaining:
            return
        # Windows that follow the clock have resets a second further apart.
        if abs(reading.moment - self.moment - self.trial_seconds) < 0.5:
            self.seconds = self.trial_seconds

    def was_too_soon(self) -> None:
        self.seconds, self.trials_left, self.ends_by = 0.0, 0, math.inf
