"""Finding a limit that the host does not state, by bisection.

The limit lies between a pace that is `safe` and one that is `too_fast`. A trial sends at a pace
between the two: if it passes, that pace is safe, and if it is refused, that pace is too fast. Each
pace is held the longer, the less there is to gain. See docs/pacing.md.
"""

import math
from dataclasses import dataclass

from crawler.pacing.answers import Mark, Span
from crawler.pacing.bucket import NEVER
from crawler.pacing.rates import UNLIMITED

PRECISION = 0.005  # The smallest step, and the margin kept below a measured limit.
LARGEST_STEP = 3.0
PROBE = 0.03  # The step beyond `too_fast` that looks for a raised limit.
WIDE_GAP = 0.25  # With this much to gain, a pace is held for as long as a refusal costs.
LONGEST_TRIAL = 240.0
LONGEST_HOLD = 900.0
SLOWEST = 1 / 600
MISCOUNT = 1.5  # Requests by which the measure of a bucket may be out.
NARROWEST = 0.05  # The least room for trials that is left above such a measure.

# Bare refusals.
TOLERATED = 1 / 3  # At most this share of the requests can be noise.
CLUSTER = 2.3  # Three in a row, or five that alternate with pages.
THICK_CLUSTER = 6.0  # On a host that states its real refusals.
EASING = 0.9
# Easing off has helped after so many times the last gap without a stray, and so many requests.
QUIET_GAPS, LEAST_QUIET = 6, 120
LONGEST_TEST = 120.0
STRAYS = 4  # So many, each in spite of easing off, are noise.
SUNK = 0.7  # A safe pace that falls to this share of its best may be following noise.
# Measured noise is tolerated up to so many standard deviations above its share, and a margin.
DEVIATIONS, MARGIN = 1.5, 0.015
# So many refusals beyond that show a limit: more in heavy noise, which clusters by chance.
LEAST_EXCESS, EXCESS_PER_SHARE = 5, 50
DOUBT = 2  # With so many, no trial passes.
# A measure of the noise lasts for so many times its own requests, of which these at most count.
RETEST_AFTER, LARGEST_MEASURE = 60, 500
# In a trial, a measure counts as one of at least so many requests: if it were too high by chance,
# it would hide the limit.
FAIR_MEASURE = 100


@dataclass
class Learner:
    rate: float = UNLIMITED
    safe: float = 0.0
    too_fast: float = UNLIMITED
    # A run is the sending between two pauses; a trial is the part of it at the present rate.
    run: Mark | None = None
    trial: Mark | None = None
    opening_rate: float = 0.0  # The run's first pace.
    # What the host has shown of itself.
    burst: float = UNLIMITED  # The requests that it serves at once, after a rest.
    burst_seconds: float = 0.0  # How long we took to send them.
    is_burst_known: bool = False  # Or else it is no more than that.
    pause: float = 0.0  # The seconds for which it last closed; 0 if it never has.
    refuses_late: bool = False  # It has refused a safe pace, as a token bucket does once empty.
    is_noisy: bool = False  # Its errors can hide a refusal, so a trial that passed proves little.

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
            self.run, self.trial, self.opening_rate = request, request, self.rate
        if self.rate == UNLIMITED:
            return
        probe, trial = self.too_fast * (1 + PROBE), self.trial.until(request)
        if self.rate < probe < UNLIMITED and self.run.until(request).seconds > self._hold_for(0):
            self.rate, self.trial = probe, request  # What was too fast may be allowed by now.
        elif trial.seconds >= self._hold and self._is_proven(trial):
            self.trial = request
            if trial.rate > 0.75 * self.rate:  # A pace that was not used was not tested.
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
            self.burst_seconds = run.seconds
        safe = min(self._seen_to_accept(run, trial, pause), pace) * (1 - PRECISION)
        if refill := self._refill_in(run):
            safe = min(max(safe, refill.rate), pace * (1 - PRECISION))
            highest = max((refill.requests + MISCOUNT) / refill.seconds, safe * (1 + NARROWEST))
            if self.opening_rate >= highest:  # Or the bucket may have overflowed in the run.
                pace = min(pace, highest)
            self.refuses_late = True
        elif self.is_noisy and self.rate < UNLIMITED:  # It takes no more than it served.
            served = (trial.requests + LEAST_EXCESS) / trial.seconds
            pace = min(pace, max(served, pace / (1 + WIDE_GAP)))  # A short trial shows little.
        elif self.rate == self.safe:
            gap = min(max(self.too_fast / self.safe, 1 + PROBE), 2)
            safe, self.refuses_late = max(safe, pace / gap**2), True  # The gap doubles, at most.
        elif self.is_trying:
            pace = min(pace, self.too_fast, self._highest_possible(run, trial))
            safe = max(min(safe, pace), self.safe)
        elif ceiling < UNLIMITED:
            pace = ceiling  # The run's average may hide a wait, and a burst after it.
        self.pause, self.run = pause, resumed
        self._bracket(safe, pace, resumed)
        if self._hold < 1 / self.safe:
            self.rate = self._next_trial()
        self.opening_rate = self.rate

    def ease_off(self, refusal: Mark, pace: float, safe: float, now: Mark) -> None:
        """Take in a refusal that stood alone, and did not close the host."""
        if self.run and not self.safe:
            self.burst = self.run.until(refusal).requests
        if self.pause:  # As any refusal does, it puts off the next look for a raised limit.
            self.run = now
        self._bracket(max(safe, self.safe) if self.is_trying else safe, pace, now)

    def discount(self) -> None:
        """Leave an error out of the count, so that a run measures what the host has served."""
        if self.is_noisy and self.run and self.trial:
            self.run, self.trial = (Mark(at, serial + 1) for at, serial in (self.run, self.trial))

    def restart(self) -> None:
        """Begin a new run, after a pause that says nothing about the limit."""
        self.run = self.trial = None

    def pace_at(self, request: Mark, ceiling: float) -> float:
        if self.rate < UNLIMITED:
            return self.rate
        requests, seconds = (self.run or request).until(request)
        # The first request went alone, for up to a second, so the others came that much faster.
        return min(max(requests, 1) / max(seconds - 1, seconds / 10), ceiling)

    def pace_used_at(self, request: Mark, ceiling: float) -> float:
        """A slow host or a busy machine may keep us under the pace that is allowed."""
        requests, seconds = (self.trial or request).until(request)
        return min(self.pace_at(request, ceiling), (requests + MISCOUNT) / seconds)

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

    def _refill_in(self, run: Span) -> Span | None:
        """Return what a refused run got beyond the first burst, if the host is a token bucket.

        Both emptied the bucket, so the difference is its rate. A limiter that counts in windows
        shows nothing this way, but it never gives more than a burst a second.
        """
        refill = Span(run.requests - self.burst, run.seconds - self.burst_seconds)
        is_measured = self.is_burst_known and refill.seconds > self.burst_seconds
        is_bucket = self.allows_bursts and refill.requests > self.burst * run.seconds + 1
        return refill if is_measured and is_bucket else None

    def _highest_possible(self, run: Span, trial: Span) -> float:
        """The sooner a trial is refused, the less room the safe pace had left in the window."""
        excess = (trial.requests + 1) * (1 - self.safe / self.rate) + 1
        window = (self.burst - excess) / self.safe
        is_free_of_older_runs = 0 < window < run.seconds + self.pause
        return self.burst / window if is_free_of_older_runs else UNLIMITED

    def _bracket(self, safe: float, too_fast: float, request: Mark) -> None:
        self.rate = self.safe = max(safe, SLOWEST)
        self.too_fast, self.trial = max(too_fast, self.safe), request


@dataclass
class Noise:
    """Tells a limit from errors that come at any pace, where the refusal itself does not say.

    A limit that is well exceeded refuses a cluster of requests. One that is barely exceeded refuses
    a stray one now and then, and stops when we ease off. Strays that go on however we ease off are
    noise. We then measure its share, and only refusals in excess of that make a cluster.
    """

    # Each refusal raises the level by one, and each request lowers it by the tolerated share.
    level: float = 0.0
    newest: int = 0  # The highest serial answered.
    first: Mark | None = None  # The refusal that raised the level from nothing.
    # The present series of strays: how many, and the serials at its ends.
    strays: int = 0
    since: int = 0
    latest: int = 0
    quiet_until: int = 0
    test_ends_at: float = NEVER
    # The measure of the noise, taken only at paces that are thought to be safe.
    errors: float = 0.0
    requests: float = 0.0
    best_safe: float | None = None  # The highest safe pace since a cluster showed a limit.
    is_limit_stated: bool = False  # With a 429, say, so that bare refusals are something else.

    @property
    def is_known(self) -> bool:
        return self.is_limit_stated or self._is_measured

    def is_testing(self, learner: Learner) -> bool:
        """The pace must not rise while it may be the cause of the latest refusals."""
        if self.is_known:
            is_measuring = learner.is_noisy and learner.rate == learner.safe
            return self.level > DOUBT or (is_measuring and self.requests < LARGEST_MEASURE)
        return self.first is not None or self.test_ends_at > NEVER

    def where_limit_began(self, refusal: Mark, learner: Learner) -> Mark | None:
        """Take in a bare refusal. If it shows a limit, return the request that ends the run."""
        if self.best_safe is not None and not self.is_known:
            self.best_safe = max(self.best_safe, learner.safe)
            if learner.safe >= SUNK * self.best_safe:
                self.latest, self.strays = refusal.serial, 0
                return refusal
        self._count(refusal, learner)
        first = self.first = min(self.first or refusal, refusal)
        self.level += 1
        threshold = THICK_CLUSTER if self.is_known else CLUSTER
        if self._is_measured:
            share = self.errors / self._measured_over(learner)
            first, threshold = refusal, LEAST_EXCESS + EXCESS_PER_SHARE * share
            self.errors += self._is_calm(learner)
        if self.level < threshold:
            learner.discount()
            return None
        self.level, self.first = 0, None
        self.best_safe = None if self._is_measured else 0
        self.quiet_until, self.test_ends_at = 0, NEVER
        return first

    def stray_shown_by(self, page: Mark, learner: Learner) -> Mark | None:
        """Take in a page. Return the refusal that it shows to be a stray, unless they are noise."""
        self._count(page, learner)
        if page.serial > self.quiet_until or page.at > self.test_ends_at:
            self.test_ends_at = NEVER
        if self.level > 0.5:
            return None
        stray, self.first = self.first, None
        return None if self.is_known else stray

    def count_stray(self, stray: Mark, *, in_trial: bool) -> float:
        """Return the share of the pace that the host accepts, if the stray came from a limit."""
        gap = max(stray.serial - self.latest, 3)
        if in_trial or stray.serial > self.quiet_until or self.strays >= STRAYS:
            self.strays, self.since = 0, stray.serial
        self.strays, self.latest = self.strays + 1, stray.serial
        self.quiet_until = stray.serial + max(QUIET_GAPS * gap, LEAST_QUIET)
        self.test_ends_at = stray.at + LONGEST_TEST
        if self.strays == STRAYS:
            self.errors, self.best_safe = self.errors + STRAYS - 1, None
            self.requests += max(stray.serial - self.since, STRAYS)
        return EASING * (gap - 1) / gap

    @property
    def _is_measured(self) -> bool:
        lapses_at = self.latest + RETEST_AFTER * min(self.requests, LARGEST_MEASURE)
        return self.strays >= STRAYS and self.newest < lapses_at and not self.is_limit_stated

    def _measured_over(self, learner: Learner) -> float:
        return max(self.requests, FAIR_MEASURE) if learner.is_trying else self.requests

    def _is_calm(self, learner: Learner) -> bool:
        """Noise is measured only at a safe pace, and not within a cluster."""
        return learner.rate == learner.safe and self.level <= DOUBT + 1

    def _count(self, request: Mark, learner: Learner) -> None:
        tolerated, answered = TOLERATED, max(request.serial - self.newest, 0)
        learner.is_noisy = self._is_measured
        if learner.is_noisy:
            self.requests += answered if self._is_calm(learner) else 0
            errors = self.errors + DEVIATIONS * math.sqrt(self.errors)
            tolerated = min(errors / self._measured_over(learner) + MARGIN, TOLERATED)
        self.level = max(self.level - tolerated * answered, 0)
        self.newest += answered
