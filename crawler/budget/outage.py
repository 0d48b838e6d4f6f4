"""A store that does not answer: when to try again, when to say so, and when to give up."""

import logging
import random

from crawler.budget.stores.base import StoreBusy, StoreError
from crawler.errors import StoreUnavailable
from crawler.pacing.rates import format_duration

logger = logging.getLogger(__name__)

BRIEF = 1.0  # Seconds. Other jobs may keep a healthy store busy this long.
RETRY_EVERY = 0.25


class Outage:
    def __init__(self, label: str, began: float, max_wait: float) -> None:
        self._label, self._began, self._max_wait = label, began, max_wait
        self.is_announced = False
        self.verdict: StoreUnavailable | None = None  # Once it has lasted too long.

    def goes_on(self, now: float, error: StoreError) -> float:
        """Take in a failed visit. Return when to try the next."""
        down_for = now - self._began
        if isinstance(error, StoreBusy) and down_for < BRIEF:
            return now + random.uniform(0.001, 0.003)
        problem = f"The throttle store ({self._label}) is unavailable: {str(error).rstrip('.')}."
        if not self.is_announced:
            self.is_announced = True
            logger.warning("%s Nothing is sent until it answers.", problem)
        if down_for > self._max_wait:
            self.verdict = StoreUnavailable(f"{problem} Gave up after {format_duration(down_for)}.")
        return now + RETRY_EVERY

    def end(self) -> None:
        if self.is_announced:
            logger.info("The throttle store (%s) answers again.", self._label)
