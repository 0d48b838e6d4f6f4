"""A token bucket as one timestamp (GCRA): the time the latest token was due."""

import math

NEVER = -math.inf

# A timer that fires up to this late keeps its place on the grid, so lateness does not lower the
# average. Anything later is a stall, and is not made up for.
TIMER_SLACK = 0.02


def next_token_at(last: float, rate: float, burst: int) -> float:
    return last + (2 - burst) / rate


def take_token(last: float, now: float, rate: float) -> float:
    """Return the bucket's timestamp after a token is spent at `now`."""
    due = last + 1 / rate
    return due if now - due <= TIMER_SLACK else now
