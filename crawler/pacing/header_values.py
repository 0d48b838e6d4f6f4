"""Numbers, durations and dates, as headers spell them. What is malformed reads as nothing."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

# Lower-case names; the lines of a repeated header are joined with commas.
Headers = Mapping[str, str]

LONGEST_WAIT = 10 * 365 * 86400.0  # Keeps absurd values within what a date can hold.

_NUMBER = re.compile(r"\d+(?:\.\d*)?|\.\d+", re.ASCII)
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_TERM = re.compile(rf"({_NUMBER.pattern})({'|'.join(_UNITS)})", re.ASCII)
_DURATION = re.compile(f"(?:{_TERM.pattern})+", re.ASCII)


def numbers(value: str) -> list[float]:
    parts = [part.strip() for part in value.split(",")]
    return [float(part) for part in parts] if all(map(_NUMBER.fullmatch, parts)) else []


def duration(value: str) -> float | None:
    """Return the seconds in the likes of "6m0s" and "20ms"."""
    if not _DURATION.fullmatch(value):
        return None
    return sum(float(amount) * _UNITS[unit] for amount, unit in _TERM.findall(value))


def timestamp(value: str) -> float | None:
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        try:
            moment = parse(value)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError):
            continue
    return None


def server_time(headers: Headers, wall_time: float) -> float:
    """Dates are measured on the server's clock, which may differ from ours."""
    stated = timestamp(headers.get("date", ""))
    return wall_time if stated is None else stated
