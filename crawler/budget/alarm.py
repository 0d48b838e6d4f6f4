"""One timer, for the earliest of the times that it is asked for."""

import math
from collections.abc import Callable
from typing import Protocol


class Timer(Protocol):
    def cancel(self) -> object: ...


class Alarm:
    def __init__(
        self,
        call_later: Callable[[float, Callable[[], object]], Timer],
        clock: Callable[[], float],
        ring: Callable[[], object],
    ) -> None:
        self._call_later, self._clock, self._ring = call_later, clock, ring
        self._timer: Timer | None = None
        self._set_for = math.inf

    @property
    def is_set(self) -> bool:
        return self._timer is not None

    def ring_by(self, when: float) -> None:
        now = self._clock()
        if (when := max(when, now)) < self._set_for:
            if self._timer:
                self._timer.cancel()
            self._timer, self._set_for = self._call_later(when - now, self._go_off), when

    def switch_off(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._set_for = -math.inf

    def _go_off(self) -> None:
        self._timer, self._set_for = None, math.inf
        self._ring()
