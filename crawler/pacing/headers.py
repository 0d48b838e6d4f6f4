"""What one answer's headers say about our pace, where they disagree or cannot be meant."""

from functools import lru_cache
from typing import NamedTuple

from crawler.common.durations import parse_duration
from crawler.pacing.header_values import (
    LONGEST_WAIT,
    Headers,
    numbers,
    server_time,
    timestamp,
)
from crawler.pacing.quota_headers import QUOTA_HEADER, QuotaReading, Reset, quotas

__all__ = [
    "LONGEST_WAIT",
    "Headers",
    "QuotaReading",
    "StatedLimits",
    "matters",
    "quotas",
    "retry_after",
    "stated_limits",
]

# Unless the answer is a refusal, a longer Retry-After is about that page, not about the host.
LONGEST_UNREFUSED_WAIT = 60.0

_REFUSING = (403, 420, 429, 430, 503, 509)
_SAME_MOMENT = 2.0  # Two headers may each be a second out.


@lru_cache(maxsize=512)
def matters(name: str) -> bool:
    """Say whether a lower-case header name can bear on pacing."""
    return name in ("retry-after", "date", "age", "cf-mitigated") or bool(QUOTA_HEADER.search(name))


class StatedLimits(NamedTuple):
    retry_after: float | None
    quotas: tuple[QuotaReading, ...]


def stated_limits(
    status: int, headers: Headers, wall_time: float, *, refused: bool = False
) -> StatedLimits:
    """Return what an answer's headers say about our pace, as far as it can be believed.

    `refused` is for an answer that is known to be a refusal, though its status does not say so.
    """
    readings = quotas(headers, wall_time)
    wait = retry_after(headers, wall_time) if refused or status >= 300 else None
    may_refuse = refused or status in _REFUSING
    if wait and status != 429:
        # Flask-Limiter repeats its reset as the Retry-After of every answer.
        repeats = any(abs(r.resets_in - wait) <= _SAME_MOMENT for r in readings if r.states_reset)
        if may_refuse:
            wait = None if repeats and all(r.remaining for r in readings) else wait
        elif repeats or wait > LONGEST_UNREFUSED_WAIT:
            wait = None
    if "age" in headers and (age := max(numbers(headers["age"]), default=0)):
        # From a cache: the quota was counted earlier, and perhaps for someone else.
        return StatedLimits(wait - age if wait and wait > age else None, ())
    if may_refuse:
        return StatedLimits(wait, tuple(_on_refusal(r, wait) for r in readings))
    return StatedLimits(wait, tuple(map(_within_window, readings)))


def retry_after(headers: Headers, wall_time: float) -> float | None:
    """Return the seconds to wait, or None if the value is missing, junk, zero or past."""
    value = headers.get("retry-after", "").strip()
    if not value:
        return None
    if stated := numbers(value):
        seconds = max(stated)
    elif (moment := timestamp(value)) is not None:
        seconds = moment - server_time(headers, wall_time)
    else:
        seconds = parse_duration(value) or 0
    return min(seconds, LONGEST_WAIT) if seconds > 0 else None


def _on_refusal(reading: QuotaReading, wait: float | None) -> QuotaReading:
    """Retry-After outranks a spent quota's reset. With neither, backing off finds it out."""
    if reading.remaining:
        return reading
    if reading.form is Reset.UNSTATED:
        return reading._replace(resets_in=wait or 0)
    if wait and reading.resets_in >= wait + 1:  # Any closer, and it may be the less rounded.
        return reading._replace(resets_in=wait, form=Reset.DURATION, moment=None)
    return reading


def _within_window(reading: QuotaReading) -> QuotaReading:
    """Only a refusal can bring a penalty that outlasts the window."""
    if reading.window and reading.resets_in > reading.window:
        return reading._replace(resets_in=reading.window, form=Reset.DURATION, moment=None)
    return reading
