"""Reads Retry-After and quota headers, in the forms that servers send. Junk reads as nothing."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

import http_sf

from crawler.common.durations import parse_duration

# Lower-case names; the lines of a repeated header are joined with commas.
Headers = Mapping[str, str]

LONGEST_WAIT = 10 * 365 * 86400.0  # Keeps absurd values within what a date can hold.
# Unless the answer is a refusal, a longer Retry-After is about that page, not about the host.
LONGEST_UNREFUSED_WAIT = 60.0
ASSUMED_WINDOW = 60.0  # For a quota that says what remains, but not until when.
QUOTA_HEADER = re.compile(r"(?:^|-)rate-?limit(?:-|$)|-api-call-limit$")

_NUMBER = re.compile(r"\d+(?:\.\d*)?|\.\d+", re.ASCII)
_PERIODS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "month": 31 * 86400}
# Any other word in a name, such as "tokens" or "bytes", may mean that requests are not counted.
_OF_REQUESTS = {"remaining", "request", "requests", "burst", "user", "client", "global", *_PERIODS}
_EPOCH_SECONDS, _EPOCH_MILLISECONDS = 1e9, 1e12
_MOST = 1e15
_REFUSING = (403, 420, 429, 430, 503, 509)
_SAME_MOMENT = 2.0  # Two headers may each be a second out.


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


class Reset(Enum):
    """How a quota's reset was stated."""

    DURATION = auto()
    NUMBER = auto()  # Without a unit: usually seconds.
    MOMENT = auto()
    WINDOW = auto()  # Only the length of the window.
    UNSTATED = auto()


class QuotaReading(NamedTuple):
    name: str
    remaining: int
    resets_in: float
    # False if the server only stated its policy, and the counting is left to us.
    counted: bool = True
    form: Reset = Reset.DURATION
    moment: float | None = None  # Of the reset, on the server's clock.
    limit: float | None = None
    window: float | None = None

    @property
    def states_reset(self) -> bool:
        return self.counted and self.form not in (Reset.WINDOW, Reset.UNSTATED)


def quotas(headers: Headers, wall_time: float) -> tuple[QuotaReading, ...]:
    """Return every request quota that the headers describe. Malformed ones are ignored."""
    if not any("limit" in name for name in headers):
        return ()
    policies = dict(_policies(headers.get("ratelimit-policy", "")))
    readings = [
        *_structured(headers.get("ratelimit", ""), policies),
        *_separate(headers, policies, server_time(headers, wall_time)),
        *_call_limits(headers),
    ] or [
        QuotaReading(name, policy.quota - 1, policy.window, counted=False)
        for name, policy in policies.items()
        if policy and policy.quota
    ]
    readings = [r for r in readings if r.limit != 0]  # A limit of 0 is none.
    # Kong lists every window without its reset, and then the tightest again with it.
    timed = {(r.remaining, r.limit) for r in readings if r.form is not Reset.WINDOW}
    return tuple(
        r._replace(resets_in=min(max(r.resets_in, 0), LONGEST_WAIT))
        for r in readings
        if r.form is not Reset.WINDOW or (r.remaining, r.limit) not in timed
    )


class _Policy(NamedTuple):
    quota: int
    window: float


# None stands for a policy that counts something other than requests.
_Policies = dict[str, _Policy | None]
_Reset = tuple[float, Reset, float | None]  # As `resets_in`, `form` and `moment` of a reading.


def _policies(value: str) -> Iterator[tuple[str, _Policy | None]]:
    for item, params in _parse(value, "list") or ():
        quota, window = _amount(params.get("q", item)), _amount(params.get("w"))
        if str(params.get("qu", "requests")) not in ("requests", "request"):
            yield str(item), None
        elif quota is not None and window:
            yield str(item), _Policy(int(quota), window)


def _structured(value: str, policies: _Policies) -> Iterator[QuotaReading]:
    members = {key: item for key, (item, _) in (_parse(value, "dictionary") or {}).items()}
    if "remaining" in members:  # The early drafts: limit=100, remaining=50, reset=5
        items = [("ratelimit", {"r": members["remaining"], "t": members.get("reset")})]
    else:
        items = _parse(value, "list") or []
    for item, params in items:
        name = str(item)
        remaining = _amount(params.get("r", params.get("a")))
        if remaining is None or (name in policies and policies[name] is None):
            continue
        seconds = _amount(params.get("t", params.get("w")))
        reset = None if seconds is None else (seconds, Reset.DURATION, None)
        limit, window = policies.get(name) or (_amount(members.get("limit")), None)
        yield _reading(name, remaining, reset, limit, window, policies)


def _separate(headers: Headers, policies: _Policies, now: float) -> Iterator[QuotaReading]:
    for name, value in headers.items():
        if not (words := _qualifiers(name)):
            continue
        limit_text, after_text, reset_text = (
            headers.get(name.replace("remaining", word), "").strip()
            for word in ("limit", "reset-after", "reset")
        )
        # Several windows come as parallel lists: "991, 98".
        counts, limits = _counts(value), _counts(limit_text)
        resets = _resets(after_text, now) or _resets(reset_text, now)
        latest = max(resets, key=lambda reset: reset[0], default=None)
        period = next((_PERIODS[word] for word in words if word in _PERIODS), None)
        for index, (left, window) in enumerate(counts):
            limit, limit_window = limits[index] if len(limits) >= len(counts) else (None, None)
            reset = resets[index] if len(resets) == len(counts) else latest
            label = f"{name.removesuffix('remaining')}{index}"
            yield _reading(label, left, reset, limit, window or limit_window or period, policies)


def _call_limits(headers: Headers) -> Iterator[QuotaReading]:
    """Shopify's "32/40" is how full a bucket is, which has room again within a second."""
    for name, value in headers.items():
        if name.endswith("-api-call-limit") and len(pair := numbers(value.replace("/", ","))) == 2:
            used, limit = (min(number, _MOST) for number in pair)
            yield QuotaReading(name, int(max(limit - used, 0)), 1.0, limit=limit)


def _reading(
    name: str,
    remaining: float,
    reset: _Reset | None,
    limit: float | None,
    window: float | None,
    policies: _Policies,
) -> QuotaReading:
    known = [policy for policy in policies.values() if policy]
    window = window or max((p.window for p in known if p.quota == limit), default=None)
    length = window or min((policy.window for policy in known), default=None)
    unstated = (length, Reset.WINDOW, None) if length else (ASSUMED_WINDOW, Reset.UNSTATED, None)
    (seconds, form, moment), left = reset or unstated, int(min(remaining, _MOST))
    return QuotaReading(name, left, seconds, True, form, moment, limit, window)


@lru_cache(maxsize=512)
def _qualifiers(name: str) -> tuple[str, ...]:
    """Return the words after "ratelimit", if this header says how many requests remain."""
    words = QUOTA_HEADER.split(name)[-1].split("-") if QUOTA_HEADER.search(name) else []
    return tuple(words) if "remaining" in words and _OF_REQUESTS.issuperset(words) else ()


def _counts(value: str) -> list[tuple[float, float | None]]:
    """Return each number in a list, with its window if it has one: "76;w=21600"."""
    parts = [part.partition(";") for part in value.split(",")]
    amounts = numbers(",".join(amount for amount, _, _ in parts))
    windows = [re.search(r"\bw(?:indow)?=([0-9]+)", params) for _, _, params in parts]
    return [(n, float(w[1]) if w else None) for n, w in zip(amounts, windows, strict=False)]


def _resets(value: str, now: float) -> list[_Reset]:
    """The header's name does not tell the unit; the size does."""
    if stated := numbers(value):
        seconds = [n / 1000 if n >= _EPOCH_MILLISECONDS else n for n in stated]
        return [
            (n - now, Reset.MOMENT, n) if n >= _EPOCH_SECONDS else (n, Reset.NUMBER, None)
            for n in seconds
        ]
    if (length := parse_duration(value)) is not None:
        return [(length, Reset.DURATION, None)]
    moment = timestamp(value) if value else None
    return [] if moment is None else [(moment - now, Reset.MOMENT, moment)]


def _amount(value: object) -> float | None:
    if isinstance(value, int | Decimal | float) and not isinstance(value, bool) and value >= 0:
        return float(value)
    return None


def _parse(value: str, kind: str) -> Any:
    try:
        return http_sf.parse(value.encode(), tltype=kind) if value else None
    except (ValueError, IndexError, OverflowError):
        return None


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
    """Let Retry-After overrule a spent quota's reset. With neither, we back off blindly."""
    if reading.remaining:
        return reading
    if reading.form is Reset.UNSTATED:
        return reading._replace(resets_in=wait or 0)
    if wait and reading.resets_in >= wait + 1:  # A smaller difference is only rounding.
        return reading._replace(resets_in=wait, form=Reset.DURATION, moment=None)
    return reading


def _within_window(reading: QuotaReading) -> QuotaReading:
    """Only a refusal can bring a penalty that outlasts the window."""
    if reading.window and reading.resets_in > reading.window:
        return reading._replace(resets_in=reading.window, form=Reset.DURATION, moment=None)
    return reading
