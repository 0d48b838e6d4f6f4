"""Spending what a host says remains, without overdrawing it."""

import math
from dataclasses import dataclass, field
from typing import Any

from crawler.pacing.answers import Answer, Kind, Ticket
from crawler.pacing.headers import QuotaReading

ROUNDING = 1.0  # Servers state resets in whole seconds.
MOST_POLICIES = 8


@dataclass
class Quotas:
    # Policy name -> [remaining, resets at, when we last heard]
    windows: dict[str, list[Any]] = field(default_factory=dict)
    # Added to every reset, once the host has shown that it rounds them down.
    margin: float = 0.0
    newest: int = 0  # The highest serial answered.

    def ready_at(self, now: float, in_flight: int) -> float:
        """Return when a request may go; infinity means "once one in flight is answered"."""
        ready = -math.inf
        for remaining, resets_at, _ in self.windows.values():
            if now >= resets_at + self.margin:
                # One request finds out what the new window holds.
                remaining = max(remaining, 1)
            if remaining <= 0:
                ready = max(ready, resets_at + self.margin)
            elif remaining <= in_flight:
                return math.inf
        return ready

    def report(self, now: float, ticket: Ticket, answer: Answer) -> None:
        if answer.kind is Kind.REFUSED and any(
            left <= 0 and 0 <= ticket.sent_at - resets_at < ROUNDING
            for left, resets_at, _ in self.windows.values()
        ):
            self.margin = ROUNDING
        unmentioned = set(self.windows)
        for reading in answer.quotas[:MOST_POLICIES]:
            if reading.counted:
                self._read(now, ticket, reading)
            elif reading.name in self.windows and now < self.windows[reading.name][1]:
                continue
            else:
                self.windows[reading.name] = [reading.remaining, now + reading.resets_in, now]
            unmentioned.discard(reading.name)
        self.newest = max(self.newest, ticket.serial)
        for name in unmentioned:
            # The request may have been counted all the same.
            self.windows[name][0] -= 1
            if ticket.sent_at >= self.windows[name][1] or len(self.windows) > MOST_POLICIES:
                del self.windows[name]

    def _read(self, now: float, ticket: Ticket, reading: QuotaReading) -> None:
        remaining, resets_at = reading.remaining, now + reading.resets_in
        if known := self.windows.get(reading.name):
            known_remaining, known_reset, heard_at = known
            if resets_at < known_reset - ROUNDING and ticket.sent_at < heard_at:
                known[0] -= known_remaining > 0  # A straggler, which either window may count.
                return
            if now < known_reset and resets_at <= known_reset + ROUNDING:
                if remaining < known_remaining:
                    # Each reading is rounded up, so the earliest is the truest.
                    resets_at = min(resets_at, known_reset)
                elif ticket.sent_at < heard_at:  # Answers overtake each other.
                    may_be_new_window = ticket.serial > self.newest
                    resets_at = max(resets_at, known_reset) if may_be_new_window else known_reset
                    remaining = known_remaining
            else:  # A new window, which may have counted the answers that overtook this one.
                remaining -= max(self.newest - ticket.serial, 0)
        self.windows[reading.name] = [remaining, resets_at, now]
