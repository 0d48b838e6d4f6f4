"""Retry-After and quota headers, in the forms that servers really send."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any, NamedTuple

import http_sf

# Lower-case names; the lines of a repeated header are joined with commas.
Headers = Mapping[str, str]

LONGEST_WAIT = 10 * 365 * 86400.0  # Keeps absurd values within what a date can hold.
ASSUMED_WINDOW = 60.0  # For a quota that says what remains, but not until when.

_NUMBER = re.compile(r"\d+(?:\.\d*)?|\.\d+", re.ASCII)
_PREFIXES = ("ratelimit-", "x-ratelimit-", "x-rate-limit-")
_EPOCH_SECONDS = 1e9
_EPOCH_MILLISECONDS = 1e12


class QuotaReading(NamedTuple):
    name: str
    remaining: int
    resets_in: float
    # False if the server only stated its policy, and the counting is left to us.
    counted: bool = True


@lru_cache(maxsize=512)
def matters(name: str) -> bool:
    """Say whether a lower-case header name can bear on pacing."""
    return name in ("retry-after", "date", "cf-mitigated") or name.startswith(
        ("ratelimit", *_PREFIXES)
    )


class StatedLimits(NamedTuple):
    retry_after: float | None
    quotas: tuple[QuotaReading, ...]


def stated_limits(status: int, headers: Headers, wall_time: float) -> StatedLimits:
    """Return what an answer's headers say about our pace, as far as it can be believed."""
    wait = retry_after(headers, wall_time) if status >= 300 else None
    return StatedLimits(wait, quotas(headers, wall_time))


def retry_after(headers: Headers, wall_time: float) -> float | None:
    """Return the seconds to wait, or None if the value is missing, junk, zero or past."""
    value = headers.get("retry-after", "").strip()
    if not value:
        return None
    if numbers := _numbers(value):
        seconds = max(numbers)
    elif (moment := _timestamp(value)) is not None:
        seconds = moment - _server_time(headers, wall_time)
    else:
        return None
    return min(seconds, LONGEST_WAIT) if seconds > 0 else None


def quotas(headers: Headers, wall_time: float) -> tuple[QuotaReading, ...]:
    """Return every request quota that the headers describe. Malformed ones are ignored."""
    if not any("limit" in name for name in headers):
        return ()
    policies = dict(_policies(headers.get("ratelimit-policy", "")))
    readings = [
        *_structured(headers.get("ratelimit", ""), policies),
        *_separate(headers, policies, wall_time),
    ] or [
        QuotaReading(name, policy.quota - 1, policy.window, counted=False)
        for name, policy in policies.items()
        if policy and policy.quota
    ]
    return tuple(r._replace(resets_in=min(max(r.resets_in, 0), LONGEST_WAIT)) for r in readings)


class _Policy(NamedTuple):
    quota: int
    window: float


# None stands for a policy that counts something other than requests.
_Policies = dict[str, _Policy | None]


def _policies(value: str) -> Iterator[tuple[str, _Policy | None]]:
    for item, params in _parse(value, "list") or ():
        quota, window = _amount(params.get("q", item)), _amount(params.get("w"))
        if str(params.get("qu", "requests")) not in ("requests", "request"):
            yield str(item), None
        elif quota is not None and window:
            yield str(item), _Policy(int(quota), window)


def _structured(value: str, policies: _Policies) -> Iterator[QuotaReading]:
    members = _parse(value, "dictionary") or {}
    if "remaining" in members:  # The early drafts: limit=100, remaining=50, reset=5
        items = [
            ("ratelimit", {"r": members["remaining"][0], "t": members.get("reset", [None])[0]})
        ]
    else:
        items = _parse(value, "list") or []
    for item, params in items:
        name = str(item)
        remaining = _amount(params.get("r", params.get("a")))
        if remaining is None or (name in policies and policies[name] is None):
            continue
        reset = _amount(params.get("t", params.get("w")))
        yield QuotaReading(
            name, int(remaining), _window(name, policies) if reset is None else reset
        )


def _separate(headers: Headers, policies: _Policies, wall_time: float) -> Iterator[QuotaReading]:
    for prefix in _PREFIXES:
        # Several windows come as parallel lists: "991, 98".
        remaining = _numbers(headers.get(prefix + "remaining", ""))
        resets = _numbers(headers.get(prefix + "reset-after", "")) or _resets(
            headers.get(prefix + "reset", ""), _server_time(headers, wall_time)
        )
        if len(resets) != len(remaining):
            resets = [max(resets, default=_window(prefix, policies))] * len(remaining)
        for index, (left, reset) in enumerate(zip(remaining, resets, strict=True)):
            yield QuotaReading(f"{prefix}{index}", int(min(left, 1e15)), reset)


def _resets(value: str, server_time: float) -> list[float]:
    """Return seconds from now. The header's name does not tell the unit; the size does."""
    if not (numbers := _numbers(value)):
        moment = _timestamp(value.strip())
        return [] if moment is None else [moment - server_time]
    seconds = [n / 1000 if n >= _EPOCH_MILLISECONDS else n for n in numbers]
    return [n - server_time if n >= _EPOCH_SECONDS else n for n in seconds]


def _window(name: str, policies: _Policies) -> float:
    if policy := policies.get(name):
        return policy.window
    return min((p.window for p in policies.values() if p), default=ASSUMED_WINDOW)


def _server_time(headers: Headers, wall_time: float) -> float:
    """Dates are measured on the server's clock, which may differ from ours."""
    stated = _timestamp(headers.get("date", ""))
    return wall_time if stated is None else stated


def _timestamp(value: str) -> float | None:
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        try:
            moment = parse(value)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError):
            continue
    return None


def _numbers(value: str) -> list[float]:
    parts = [part.strip() for part in value.split(",")]
    return [float(part) for part in parts] if all(map(_NUMBER.fullmatch, parts)) else []


def _amount(value: object) -> float | None:
    if isinstance(value, int | Decimal | float) and not isinstance(value, bool) and value >= 0:
        return float(value)
    return None


def _parse(value: str, kind: str) -> Any:
    try:
        return http_sf.parse(value.encode(), tltype=kind) if value else None
    except (ValueError, IndexError, OverflowError):
        return None
