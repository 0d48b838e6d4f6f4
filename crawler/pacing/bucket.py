"""A token bucket as one timestamp (GCRA): the time the latest token was due."""

import math

NEVER = -math.inf

# A timer that fires up to this late keeps its place on the grid, so lateness does not lower the
# average.
TIMER_SLACK = 0.02
STALL = 0.05  # Of a longer delay, nothing at all is made up.


def next_token_at(last: float, rate: float, burst: int) -> float:
    return last + (2 - burst) / rate


def take_token(last: float, now: float, rate: float) -> float:
    """Return the bucket's timestamp after a token is spent at `now`."""
    due = last + 1 / rate
    return max(due, now - TIMER_SLACK) if now - due <= STALL else now
