"""Numbers and dates, as headers spell them. What is malformed reads as nothing."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

# Lower-case names; the lines of a repeated header are joined with commas.
Headers = Mapping[str, str]

LONGEST_WAIT = 10 * 365 * 86400.0  # Keeps absurd values within what a date can hold.

_NUMBER = re.compile(r"\d+(?:\.\d*)?|\.\d+", re.ASCII)


def numbers(value: str) -> list[float]:
    """Return the numbers of a comma-separated list; none if any part is something else."""
    parts = [part.strip() for part in value.split(",")]
    return [float(part) for part in parts] if all(map(_NUMBER.fullmatch, parts)) else []


def timestamp(value: str) -> float | None:
    """Return an HTTP or ISO 8601 date as Unix time. A date with no zone is in UTC."""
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
