"""Telling a limit from errors that come at any pace, where the refusal itself does not say.

A limit that is well exceeded refuses several requests close together. One that is barely exceeded
stops refusing when we ease off. Refusals that stay apart and go on however we ease off are noise,
and from then on count only when they come much thicker than before.
"""

from dataclasses import dataclass
from enum import StrEnum

from crawler.pacing.answers import Mark
from crawler.pacing.rates import UNLIMITED

CLUSTER = 4  # A refusal right after another adds two, with an answer between them one.
SCATTERED = 4  # So many that are further apart, each after easing off, are noise.
EASING = 0.9
QUIET = 6  # Easing off has helped after this many usual gaps without a refusal.
MOST_NOISE = 0.2
SURGE = 5  # Refusals beyond twice the usual share, which noise does not explain.


class Cause(StrEnum):
    UNKNOWN = "unknown"
    LIMIT = "limit"
    NOISE = "noise"


@dataclass
class Noise:
    cause: Cause = Cause.UNKNOWN
    eased_rate: float = UNLIMITED  # While the cause is being tested.
    # The first refusal of the test, of the latest cluster, and the latest of all.
    first: Mark | None = None
    cluster_start: Mark | None = None
    latest: Mark | None = None
    clustered: int = 0
    scattered: int = 0
    surge: float = 0.0

    def is_limit(self, refusal: Mark, pace: float, *, was_eased: bool) -> bool:
        """Take in a bare refusal. `was_eased`: it was sent since we last eased off."""
        gap = abs(refusal.serial - self.latest.serial) if self.latest else 0
        is_close = 0 < gap <= 2
        self.first, self.latest = self.first or refusal, refusal
        self.clustered = self.clustered + 3 - gap if is_close else 0
        if not is_close or self.cause is Cause.LIMIT:
            self.cluster_start = refusal
        if self.cause is Cause.NOISE:
            return self._is_surge(gap)
        if self.cause is Cause.UNKNOWN:
            if self.clustered >= CLUSTER:
                self.cause, self.eased_rate = Cause.LIMIT, UNLIMITED
            elif gap > 2 and was_eased:
                self.scattered += 1
                self.eased_rate = EASING * pace * (gap - 1) / gap
                if self.scattered >= SCATTERED:
                    self.cause, self.eased_rate = Cause.NOISE, UNLIMITED
        return self.cause is Cause.LIMIT

    def has_easing_helped(self, request: Mark) -> bool:
        if not (self.latest and self.eased_rate < UNLIMITED):
            return False
        return request.serial - self.latest.serial > max(QUIET * self._usual_gap, 120)

    @property
    def _usual_gap(self) -> float:
        assert self.first and self.latest
        return max(self.first.until(self.latest).requests / self.scattered, 1 / MOST_NOISE)

    def _is_surge(self, gap: int) -> bool:
        self.surge = max(self.surge - gap * (2 / self._usual_gap + 0.05), 0) + 1
        if self.surge < SURGE:
            self.scattered += 1
            return False
        self.surge = 0
        return True
