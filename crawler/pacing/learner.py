"""Finding a limit that the host does not state, by bisection.

The limit lies between a pace that is `safe` and one that is `too_fast`. A trial sends at a pace
between the two: if it passes, that pace is safe, and if it is refused, that pace is too fast. Each
pace is held the longer, the less there is to gain. See docs/pacing.md.
"""

from dataclasses import dataclass

from crawler.pacing.answers import Mark, Span
from crawler.pacing.rates import UNLIMITED

PRECISION = 0.005  # The smallest step, and the margin kept below a measured limit.
LARGEST_STEP = 3.0
PROBE = 0.03  # The step beyond `too_fast` that looks for a raised limit.
WIDE_GAP = 0.25  # With this much to gain, a pace is held for as long as a refusal costs.
LONGEST_TRIAL = 240.0
LONGEST_HOLD = 900.0
SLOWEST = 1 / 600


@dataclass
class Learner:
    rate: float = UNLIMITED
    safe: float = 0.0
    too_fast: float = UNLIMITED
    # A run is the sending between two pauses; a trial is the part of it at the present rate.
    run: Mark | None = None
    trial: Mark | None = None
    # What the host has shown of itself.
    burst: float = UNLIMITED  # The requests that it serves at once, after a rest.
    is_burst_known: bool = False  # Or else it is no more than that.
    pause: float = 0.0  # The seconds for which it last closed; 0 if it never has.
    refuses_late: bool = False  # It has refused a safe pace, as a token bucket does once empty.

    @property
    def allows_bursts(self) -> bool:
        return self.burst > 2

    @property
    def is_trying(self) -> bool:
        return self.safe < self.rate < UNLIMITED

    def is_current(self, request: Mark) -> bool:
        """Say whether a request was sent at the present pace."""
        return self.trial is not None and request.serial >= self.trial.serial

    def sent(self, request: Mark, ceiling: float) -> None:
        """Begin the next trial, once the present pace has been held long enough."""
        if self.run is None or self.trial is None:
            self.run = self.trial = request
        if self.rate == UNLIMITED:
            return
        probe, trial = self.too_fast * (1 + PROBE), self.trial.until(request)
        if self.rate < probe < UNLIMITED and self.run.until(request).seconds > self._hold_for(0):
            self.rate, self.trial = probe, request  # What was too fast may be allowed by now.
        elif trial.seconds >= self._hold and self._is_proven(trial):
            self.trial = request
            if trial.rate > 0.8 * self.rate:  # A pace that was not used was not tested.
                self._passed(ceiling)

    def refused(self, refusal: Mark, pause: float, resumed: Mark, ceiling: float) -> None:
        """Weigh a run, once the host serves again after a `pause` of so many seconds."""
        if self.run is None or self.trial is None:
            return
        run, trial = self.run.until(refusal), self.trial.until(refusal)
        pace = self.pace_at(refusal, ceiling)
        if not (run.requests or self.pause):  # It was closed before we came.
            self.run = self.trial = resumed
            return
        if not self.pause or (not self.is_burst_known and 0 < run.requests < self.burst):
            self.burst, self.is_burst_known = run.requests, run.seconds <= pause
        safe = min(self._seen_to_accept(run, trial, pause), pace) * (1 - PRECISION)
        if self.rate == self.safe:
            gap = min(max(self.too_fast / self.safe, 1 + PROBE), 2)
            safe, self.refuses_late = max(safe, pace / gap**2), True  # The gap doubles, at most.
        elif self.is_trying:
            pace = min(pace, self.too_fast, self._highest_possible(run, trial))
            safe = max(min(safe, pace), self.safe)
        elif ceiling < UNLIMITED:  # The run's average may hide a wait, and a burst after it.
            pace = ceiling
        self.pause, self.run = pause, resumed
        self._bracket(safe, pace, resumed)
        if self._hold < 1 / self.safe:
            self.rate = self._next_trial()

    def ease_off(self, refusal: Mark, pace: float, safe: float, now: Mark) -> None:
        """Take in a refusal that stood alone, and did not close the host."""
        if self.run and not self.safe:
            self.burst = self.run.until(refusal).requests
        self._bracket(max(safe, self.safe) if self.is_trying else safe, pace, now)

    def restart(self) -> None:
        """Begin a new run, after a pause that says nothing about the limit."""
        self.run = self.trial = None

    def pace_at(self, request: Mark, ceiling: float) -> float:
        if self.rate < UNLIMITED:
            return self.rate
        requests, seconds = (self.run or request).until(request)
        # The first request went alone, for up to a second, so the others came that much faster.
        return min(max(requests, 1) / max(seconds - 1, seconds / 10), ceiling)

    def seconds_overdrawn(self, request: Mark) -> float:
        """Return how far the run is ahead of the safe pace, which is when a window reopens."""
        if self.run is None or not self.safe:
            return 0.0
        requests, seconds = self.run.until(request)
        return min(requests / self.safe - seconds, self._window)

    @property
    def _window(self) -> float:
        """The seconds that a burst takes at the safe pace."""
        return min(max(self.burst, 1) / self.safe, LONGEST_TRIAL)

    @property
    def _hold(self) -> float:
        """The least time for which the present pace is kept."""
        top = max(self.too_fast, self.rate) if self.too_fast < UNLIMITED else self.rate
        return self._hold_for(gap=top / self.safe - 1)

    def _hold_for(self, gap: float) -> float:
        refusal_costs = max(self.pause, self._window / 2, 1) if self.pause else 1
        times = min((WIDE_GAP / max(gap, PRECISION)) ** 2, LONGEST_TRIAL)
        return min(refusal_costs * times, LONGEST_HOLD)

    def _passed(self, ceiling: float) -> None:
        step, self.safe = self.rate / self.safe - 1, self.rate
        if self.safe >= ceiling:
            self.rate = UNLIMITED
        elif self.safe <= self.too_fast < UNLIMITED:
            self.rate = self._next_trial()
        else:  # The limit has been raised, by who knows how much.
            self.too_fast = UNLIMITED
            self.rate = self.safe * (1 + min(max(2 * step, PROBE), 1))

    def _is_proven(self, trial: Span) -> bool:
        """A window refuses within two bursts; a bucket only once the excess has emptied it."""
        if not self.is_trying or trial.seconds > LONGEST_TRIAL:
            return True
        is_doubtful = self.refuses_late and self.rate < self.too_fast < UNLIMITED
        bursts = 2 * self.rate / (self.rate - self.safe) if is_doubtful else 2
        return trial.requests > bursts * self.burst

    def _next_trial(self) -> float:
        """Aim at the middle, or lower where a refusal costs more time than a trial."""
        share = min(max(self._window / (self._window + self.pause), 0.2), 0.5)
        step: float = (self.too_fast / self.safe) ** share - 1
        return self.safe * (1 + min(max(step, PRECISION), LARGEST_STEP))

    def _seen_to_accept(self, run: Span, trial: Span, pause: float) -> float:
        """A window gives out so many a cycle; a bucket its burst, and then its rate."""
        cycle = Span(run.requests, run.seconds + max(pause, self.pause))
        past_burst = ((span.requests - self.burst) / span.seconds for span in (run, trial))
        return max(cycle.rate, *past_burst)

    def _highest_possible(self, run: Span, trial: Span) -> float:
        """The sooner a trial is refused, the less room the safe pace had left in the window."""
        excess = (trial.requests + 1) * (1 - self.safe / self.rate) + 1
        window = (self.burst - excess) / self.safe
        is_free_of_older_runs = 0 < window < run.seconds + self.pause
        return self.burst / window if is_free_of_older_runs else UNLIMITED

    def _bracket(self, safe: float, too_fast: float, request: Mark) -> None:
        self.rate = self.safe = max(safe, SLOWEST)
        self.too_fast, self.trial = max(too_fast, self.safe), request
