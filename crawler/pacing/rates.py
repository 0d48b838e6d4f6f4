"""Rates as people write them. Inside the package, "no limit" is infinity."""

import math
import re
from typing import NamedTuple

from crawler.common.durations import SECONDS_IN

UNLIMITED = math.inf

_RATE = re.compile(r"(\d+\.?\d*|\.\d+)\s*(?:/\s*([a-z]+))?", re.ASCII)


class Cap(NamedTuple):
    """A ceiling on the rate."""

    rate: float
    source: str  # The setting or robots.txt line, for the log.
    evenly: bool = False  # A delay between requests leaves no room for bursts.


def parse_rate(value: object) -> float:
    """Return requests a second for `10`, `0.5`, `10/s`, `600/min` or `5000/h`."""
    text = f"{value:.12f}" if isinstance(value, float) else str(value)
    match = _RATE.fullmatch(text.strip().lower())
    if not match or (unit := match[2] or "s") not in SECONDS_IN:
        raise ValueError(f"{value!r} is not a rate; write 10, 0.5, 10/s, 600/min or 5000/h")
    return float(match[1]) / SECONDS_IN[unit] or UNLIMITED


def format_rate(rate: float) -> str:
    if rate == UNLIMITED:
        return "unlimited"
    if rate >= 100:
        return f"{rate:.0f}/s"
    if rate >= 0.5 or rate == 0:
        return f"{rate:.3g}/s"
    return f"{rate * 60:.3g}/min" if rate >= 1 / 60 else f"{rate * 3600:.3g}/h"


def format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 172800 else f"{seconds / 86400:.0f} days"
