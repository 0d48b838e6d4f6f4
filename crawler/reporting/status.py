"""How far a run has come, for the live display and the log."""

import math
from typing import NamedTuple

from crawler.pacing.rates import format_duration, format_rate


class Status(NamedTuple):
    ok: int
    failed: int
    skipped: int
    remaining: int
    remaining_is_known: bool
    time_left: float  # 0 if it cannot be told.
    rate: float
    allowed: float
    waiting: str | None

    @property
    def counts(self) -> str:
        remaining = f"{self.remaining:,}{'' if self.remaining_is_known else '+'}"
        settled = f"{self.ok:,} done, {self.failed:,} failed, {self.skipped:,} skipped"
        return f"{settled}, {remaining} remaining"

    @property
    def pace(self) -> str:
        text = f"{format_rate(self.rate)} (allowed: {format_rate(self.allowed)})"
        if self.time_left:
            text += f", about {format_duration(math.ceil(self.time_left))} left"
        return text
