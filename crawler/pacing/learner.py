"""Finding a limit that the host does not state, by bisection.

The limit lies between a pace that is `safe` and one that is `too_fast`. A trial sends at a pace
between the two: if it passes, that pace is safe, and if it is refused, that pace is too fast. After
a refusal we stay at the safe pace, the longer the less there is to gain. See docs/pacing.md.
"""

from dataclasses import dataclass

from crawler.pacing.answers import Mark, Span
from crawler.pacing.rates import UNLIMITED

MARGIN = 0.005  # Kept below a measured limit.
SMALLEST_STEP, LARGEST_STEP = 0.02, 3.0
WIDE_GAP = 0.3  # With this much to gain, the stay lasts as long as the pause did.
LONGEST_STAY = 240.0
SLOWEST = 1 / 600


@dataclass
class Learner:
    rate: float = UNLIMITED
    safe: float = 0.0
    too_fast: float = UNLIMITED
    highest_passed: float = 0.0
    misses: int = 0  # Refusals of the safe pace since a trial last passed.
    stay_until: float = 0.0
    # A run is the sending between two pauses; a trial is the part of it at the present rate.
    run: Mark | None = None
    trial: Mark | None = None
    # What the host has shown of itself.
    burst: Span = Span(UNLIMITED, 0)  # noqa: RUF009  The shortest run that it has refused.
    refills: bool = False  # As a token bucket does, in which a small excess is slow to show.
    last_run: Span = Span(0, 0)  # noqa: RUF009
    pause: float = 0.0  # The seconds for which it closed after that run.

    @property
    def is_trying(self) -> bool:
        return self.safe < self.rate < UNLIMITED

    @property
    def allows_bursts(self) -> bool:
        return self.burst.requests > 2

    @property
    def is_sinking(self) -> bool:
        """Refusals go on at paces that should be safe."""
        return self.misses > 2 or self.rate < 0.7 * self.highest_passed

    def sent(self, request: Mark, ceiling: float) -> None:
        """Begin the next trial, if the stay is over or the last trial has passed."""
        if self.run is None or self.trial is None:
            self.run = self.trial = request
        if self.rate == UNLIMITED or request.at < self.stay_until:
            return
        if not self.is_trying:
            self.rate, self.trial = self._next_trial(), request
        elif self._is_long_enough(trial := self.trial.until(request)):
            if trial.rate > 0.8 * self.rate:  # A pace that was not used was not tested.
                self._passed(trial, ceiling)
            self.trial = request

    def refused(self, refusal: Mark, pause: float, resumed: Mark) -> None:
        """Weigh a run, once the host serves again after a `pause` of so many seconds."""
        if self.run is None:
            return
        run, pace = self.run.until(refusal), self.pace_at(refusal)
        safe = seen = min(self._seen_to_accept(refusal, run, pause), pace) * (1 - MARGIN)
        if self.rate == self.safe:
            safe, pace = self._missed(run, seen)
        elif self.is_trying and run.requests >= 0.8 * self.burst.requests:
            is_guess = self.pause > 2  # When a long pause really ended is not known.
            safe = max(seen, min(self.safe, self.highest_passed) if is_guess else self.safe)
        if 2 * run.requests < self.pause * pace or not self.pause:  # It began with a full burst.
            self.burst = min(self.burst, Span(max(run.requests, 1), run.seconds))
        self.last_run, self.pause, self.run = run, pause, resumed
        self._stay_at(safe, pace, resumed)
        if safe > seen and not self.refills:  # Only a short trial speaks for it, so make sure.
            self.stay_until += min(6 * self.burst.requests / safe, 6)
        elif self.stay_until < resumed.at + 1 / self.safe:
            self.rate, self.stay_until = self._next_trial(), resumed.at

    def found_by_easing(self, refusal: Mark, safe: float, now: Mark) -> None:
        """Take in a limit that was so barely exceeded that it never closed the host."""
        if self.run and (run := self.run.until(refusal)).requests:
            self.burst = min(self.burst, run)
        self.highest_passed, self.refills, self.misses = safe, True, 2  # One more is too many.
        self._stay_at(safe, self.pace_at(refusal), now)
        self.run = now

    def restart(self) -> None:
        """Begin a new run, after a pause that says nothing about the limit."""
        self.run = self.trial = None

    def pace_at(self, request: Mark) -> float:
        if self.rate < UNLIMITED:
            return self.rate
        requests, seconds = (self.run or request).until(request)
        return max(requests, 1) / seconds

    def seconds_overdrawn(self, request: Mark) -> float:
        """Return how far the run is ahead of the safe pace, which is when a window reopens."""
        if self.run is None or not self.safe:
            return 0.0
        requests, seconds = self.run.until(request)
        return min(requests / self.safe - seconds, self.burst.requests / self.safe)

    def _next_trial(self) -> float:
        """Aim at the middle, or lower where a refusal costs more time than a trial."""
        trial_seconds = min(self.burst.requests / self.safe, LONGEST_STAY)
        share = min(max(trial_seconds / (trial_seconds + self.pause), 0.2), 0.5)
        step: float = (self.too_fast / self.safe) ** share - 1
        return self.safe * (1 + min(max(step, SMALLEST_STEP), LARGEST_STEP))

    def _is_long_enough(self, trial: Span) -> bool:
        """A window refuses within two bursts; a bucket only once the excess has emptied it."""
        bursts = 2 * self.rate / (self.rate - self.safe) if self.refills else 2
        is_overdue = trial.seconds > LONGEST_STAY + 2 * self.pause
        return trial.requests > bursts * self.burst.requests or is_overdue

    def _passed(self, trial: Span, ceiling: float) -> None:
        step = self.rate / self.safe - 1
        # What a bucket gave out of its burst proves nothing.
        unproven = self.burst.requests / trial.requests if self.refills else 0
        self.safe = max(self.rate * (1 - unproven), (self.safe + self.rate) / 2)
        self.highest_passed, self.misses = max(self.highest_passed, self.safe), 0
        if self.safe >= ceiling:
            self.rate = UNLIMITED
        elif self.safe < self.too_fast < UNLIMITED:
            self.rate = self._next_trial()
        else:  # The limit has been raised, by who knows how much.
            self.too_fast, self.rate = UNLIMITED, self.safe * (1 + min(2 * step, 1))

    def _missed(self, run: Span, seen: float) -> tuple[float, float]:
        """The safe pace was refused, so bracket the limit anew below it."""
        self.misses += 1
        doubt = min(MARGIN * 2**self.misses, 0.2)
        self.refills |= self.allows_bursts
        if self.refills and run.requests > 2 * self.burst.requests:  # Long enough to measure by.
            at_most = (run.requests - self.burst.requests / 2) / run.seconds
            return min(seen, self.rate * (1 - doubt)), min(at_most, self.rate)
        return self.rate * (1 - (4 if self.refills else 2) * doubt), self.rate

    def _seen_to_accept(self, refusal: Mark, run: Span, pause: float) -> float:
        """Return the higher of two figures, each of which errs low for the other kind of host."""
        # A window gives out so many a cycle. The cycle before shows what was only saved up.
        # It gave out at least the one that ended the pause, even if the run began with a refusal.
        cycle = Span(max(run.requests, 1), run.seconds + pause)
        before = Span(self.last_run.requests, self.last_run.seconds + self.pause)
        two_cycles = Span(cycle.requests + before.requests, cycle.seconds + before.seconds)
        rates = [min(cycle.rate, two_cycles.rate)]
        # A bucket gives out its burst and then its rate.
        for requests, seconds in (run, (self.trial or refusal).until(refusal)):
            burst_seconds = self.burst.seconds if seconds > 8 * self.burst.seconds else 0
            rates.append((requests - self.burst.requests) / (seconds - burst_seconds))
        return max(rates)

    def _stay_at(self, safe: float, refused: float, request: Mark) -> None:
        self.rate = self.safe = max(safe, SLOWEST)
        self.too_fast, self.trial = max(refused, self.safe * (1 + MARGIN)), request
        gap = self.too_fast / self.safe - 1
        stay = max(self.pause, 1) * (WIDE_GAP / gap) ** 2
        self.stay_until = request.at + min(stay, LONGEST_STAY)
