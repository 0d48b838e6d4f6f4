"""Telling a limit from errors that come at any pace, where the refusal itself does not say.

A limit that is well exceeded refuses a cluster of requests. One that is barely exceeded refuses a
stray one now and then, and stops when we ease off. Strays that go on however we ease off are noise,
and for a while only a cluster much thicker than they are counts.
"""

from dataclasses import dataclass

from crawler.pacing.answers import Mark
from crawler.pacing.bucket import NEVER

# Each refusal raises a level by one, and each request lowers it by the share that is tolerated.
TOLERATED = 1 / 3
CLUSTER = 2.3  # Three in a row, or five that alternate with pages.
THICK_CLUSTER = 6.0
EASING = 0.9
# Easing off has helped after so many times the last gap without a stray, and so many requests.
QUIET_GAPS, LEAST_QUIET = 6, 120
LONGEST_TEST = 120.0
STRAYS = 4  # So many, each in spite of easing off, are noise.
RETEST_AFTER = 200  # Strays.
SUNK = 0.7  # A safe pace that falls to this share of its best may be following noise.


@dataclass
class Noise:
    level: float = 0.0
    newest: int = 0  # The highest serial answered.
    first: Mark | None = None  # The refusal that raised the level from nothing.
    # The present series of strays: how many, and the serials at its ends.
    strays: int = 0
    since: int = 0
    latest: int = 0
    quiet_until: int = 0
    test_ends_at: float = NEVER
    best_safe: float | None = None  # The highest safe pace since a cluster showed a limit.
    is_limit_stated: bool = False  # With a 429, say, so that bare refusals are something else.

    @property
    def is_known(self) -> bool:
        if self.is_limit_stated:
            return True
        return self.strays >= STRAYS and self.newest < self.latest + RETEST_AFTER * self._usual_gap

    @property
    def is_testing(self) -> bool:
        """The pace must not rise before we know whether easing off has helped."""
        return not self.is_known and (self.first is not None or self.test_ends_at > NEVER)

    def where_limit_began(self, refusal: Mark, safe: float) -> Mark | None:
        """Take in a bare refusal. If it shows a limit, return the first request that met it."""
        if self.best_safe is not None and not self.is_known:
            self.best_safe = max(self.best_safe, safe)
            if safe >= SUNK * self.best_safe:
                self.latest, self.strays = refusal.serial, 0
                return refusal
        self._lower_level(refusal)
        first = self.first = min(self.first or refusal, refusal)
        self.level += 1
        if self.level < (THICK_CLUSTER if self.is_known else CLUSTER):
            return None
        self.level, self.first, self.best_safe = 0, None, 0
        self.quiet_until, self.test_ends_at = 0, NEVER
        return first

    def stray_shown_by(self, page: Mark) -> Mark | None:
        """Take in a page. Return the refusal that it shows to be a stray, unless they are noise."""
        self._lower_level(page)
        if self.test_ends_at > NEVER and (
            page.serial > self.quiet_until or page.at > self.test_ends_at
        ):
            self.test_ends_at, self.best_safe = NEVER, self.best_safe and 0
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
        return EASING * (gap - 1) / gap

    @property
    def _usual_gap(self) -> float:
        return max(self.latest - self.since, 1) / (STRAYS - 1)

    def _lower_level(self, request: Mark) -> None:
        tolerated = min(2 / self._usual_gap + 0.1, TOLERATED) if self.is_known else TOLERATED
        self.level = max(self.level - tolerated * max(request.serial - self.newest, 0), 0)
        self.newest = max(self.newest, request.serial)
