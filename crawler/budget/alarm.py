"""A timer for the earliest time asked for. If it may, it lets a busy event loop finish first.

Requests that are admitted together go through Scrapy in step, and then cost less (see
docs/benchmarks.md): they share a visit to the store, and each stage runs while its code is in the
CPU's cache.
"""

import math
from collections.abc import Callable
from typing import Protocol

LONGEST_SNOOZE = 0.05
# The loop has nothing left to do once so many turns in a row have been this short.
QUIET_TURNS, QUIET_TURN = 3, 0.0003


class Timer(Protocol):
    def cancel(self) -> object: ...


class Alarm:
    def __init__(
        self,
        call_later: Callable[[float, Callable[[], object]], Timer],
        clock: Callable[[], float],
        ring: Callable[[], object],
        may_snooze: Callable[[], bool] = lambda: False,
    ) -> None:
        self._call_later, self._clock = call_later, clock
        self._ring, self._may_snooze = ring, may_snooze
        self._timer: Timer | None = None
        self._set_for = math.inf

    @property
    def is_set(self) -> bool:
        return self._timer is not None

    def ring_by(self, when: float) -> None:
        now = self._clock()
        if max(when, now) < self._set_for:
            if self._timer:
                self._timer.cancel()
            self._set_for = when = max(when, now)
            self._timer = self._call_later(when - now, lambda: self._go_off(when, QUIET_TURNS - 1))

    def switch_off(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._set_for = -math.inf

    def _go_off(self, since: float, quiet_turns: int) -> None:
        now = self._clock()
        quiet_turns = quiet_turns + 1 if now - since < QUIET_TURN else 0
        is_busy = quiet_turns < QUIET_TURNS
        if is_busy and now < self._set_for + LONGEST_SNOOZE and self._may_snooze():
            self._timer = self._call_later(0, lambda: self._go_off(now, quiet_turns))
        else:
            self._timer, self._set_for = None, math.inf
            self._ring()
