"""Finding out what a quota's reset means, where the header does not say."""

from dataclasses import dataclass

from crawler.pacing.answers import Answer
from crawler.pacing.bucket import NEVER
from crawler.pacing.quota_headers import ASSUMED_WINDOW, QuotaReading, Reset

JITTER = 0.1


@dataclass
class ResetMeaning:
    milliseconds: bool | None = None  # None until either is shown.
    # An earlier reset that was a bare number, and when it came.
    number: float = 0.0
    heard_at: float = NEVER
    guess: float = 1.0  # For a reset that is not stated at all.

    def in_seconds(self, now: float, reading: QuotaReading, latency: float) -> QuotaReading:
        if reading.form is Reset.UNSTATED:
            return reading._replace(resets_in=self.guess)
        if reading.form is not Reset.NUMBER:
            return reading
        if self.milliseconds is None:
            self._compare(now, reading.resets_in, latency)
        if self.milliseconds:
            return reading._replace(resets_in=reading.resets_in / 1000, form=Reset.DURATION)
        return reading

    def was_too_soon(self, waited: float, answer: Answer) -> None:
        """We waited for the reset as we understood it, and were refused."""
        longer = waited + answer.retry_after if answer.retry_after else waited * 3
        self.guess = min(longer, ASSUMED_WINDOW)
        if self.milliseconds and not answer.retry_after:
            self.milliseconds = False

    def _compare(self, now: float, number: float, latency: float) -> None:
        """Milliseconds show themselves by falling a thousand times too fast."""
        fall, elapsed = self.number - number, now - self.heard_at
        is_too_fast = self.number > ASSUMED_WINDOW + 2 and fall > elapsed + latency + 2
        if is_too_fast and abs(fall / 1000 - elapsed) < latency + JITTER:
            self.milliseconds = True
        elif fall < 0 or elapsed > 1:
            self.number, self.heard_at = number, now
