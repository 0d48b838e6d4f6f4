"""Backing off, and the circuit breaker: after many bad answers, single trials test the host."""

import math
from dataclasses import dataclass

from crawler.pacing.answers import Answer, Kind

FIRST_BACKOFF = 1.0
LONGEST_BACKOFF = 300.0
TRIPS_AFTER = 12
FORBIDDEN_TRIALS = 5  # A ban does not lift as an outage does, so it gets only this many.
_BAD = (Kind.FORBIDDEN, Kind.BROKEN, Kind.LOST)


def backoff(failures: int, jitter: float) -> float:
    """Return 1, 2, 4… seconds, stretched by up to a tenth by `jitter`, which is in [0, 1)."""
    return min(FIRST_BACKOFF * 2.0 ** min(failures - 1, 16), LONGEST_BACKOFF) * (1 + jitter / 10)


@dataclass
class Breaker:
    bad_run: int = 0
    trials: int = 0
    trial_at: float = -math.inf
    opened_at: float | None = None
    last_bad: Answer | None = None
    is_last_trial: bool = False

    @property
    def is_open(self) -> bool:
        return self.opened_at is not None

    @property
    def concurrency(self) -> float:
        """How many may be in flight: no more than would trip it, once a run has begun."""
        if self.is_open:
            return 1
        return max(TRIPS_AFTER - self.bad_run, 1) if self.bad_run > 1 else math.inf

    def report(self, now: float, sent_at: float, answer: Answer, jitter: float) -> None:
        is_same = self.is_last_trial and self.last_bad and answer.form == self.last_bad.form
        if answer.kind is Kind.SERVED and not (answer.aside or is_same):
            self.bad_run, self.trials, self.trial_at, self.opened_at = 0, 0, -math.inf, None
            self.is_last_trial = False
        elif answer.kind not in _BAD and not is_same:
            return
        elif self.opened_at is None:
            self.bad_run += not answer.repeat
            if self.bad_run >= TRIPS_AFTER:
                self.opened_at, self.trial_at = now, now + backoff(1, jitter)
                self.last_bad = answer
        elif sent_at > self.opened_at:
            self.trials += 1
            self.trial_at, self.last_bad = now + backoff(self.trials + 1, jitter), answer

    def open_for_last_trial(self, now: float, answer: Answer) -> None:
        """The host has long given only this answer. One more, and it is given up."""
        self.opened_at, self.last_bad, self.is_last_trial, self.trials = now, answer, True, 1

    def should_give_up(self, max_wait: float) -> bool:
        if self.opened_at is None or self.last_bad is None or not self.trials:
            return False
        if self.is_last_trial:
            return self.trials > 1
        banned = self.last_bad.kind is Kind.FORBIDDEN and self.trials >= FORBIDDEN_TRIALS
        return banned or self.trial_at - self.opened_at > max_wait
