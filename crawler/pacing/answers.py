"""What came of a request, reduced to what pacing needs to know."""

from enum import Enum, auto
from typing import Any, NamedTuple

import msgspec

from crawler.pacing.headers import LONGEST_UNREFUSED_WAIT, Headers, QuotaReading, stated_limits

_TOO_FAST = (429, 430)  # Shopify's is 430.
_UNAVAILABLE = 503


class Kind(Enum):
    SERVED = auto()  # Any answer that is about the page, a 404 too.
    REFUSED = auto()  # "Slow down."
    FORBIDDEN = auto()
    CHALLENGE = auto()
    BROKEN = auto()  # A 5xx other than 503.
    LOST = auto()  # A time-out or a reset.
    UNKNOWN = auto()  # Says nothing about the host.


class Answer(NamedTuple):
    kind: Kind
    status: int | None = None
    retry_after: float | None = None
    quotas: tuple[QuotaReading, ...] = ()
    # What it was instead of the page, in words: "HTTP 403", "a redirect to /busy". Answers of one
    # form are taken to mean the same.
    form: str = ""
    # A refusal that may be an accident, such as a 503 without Retry-After.
    is_bare: bool = False
    latency: float = 0.0
    # How much of the latency this process spent computing, and so may have caused itself.
    busy: float = 0.0
    # This URL went wrong before, so the fault may be its own.
    repeat: bool = False
    # Not one of the crawl's pages (robots.txt), so not typical of them.
    aside: bool = False

    @property
    def quota_reset(self) -> float | None:
        """Seconds until the quotas that are used up have all been refilled."""
        return max((q.resets_in for q in self.quotas if not q.remaining), default=None)

    def as_refusal(self, *, is_stated: bool) -> "Answer":
        says_when = self.retry_after is not None or self.quota_reset is not None
        return self._replace(kind=Kind.REFUSED, is_bare=not (is_stated or says_when))


def read_answer(
    status: int, headers: Headers, wall_time: float, *, refused: bool = False
) -> Answer:
    """Judge an answer by its status and headers alone. `refused`: the caller knows it is one."""
    wait, quotas = stated_limits(status, headers, wall_time, refused=refused)
    if status < 400:
        return Answer(Kind.SERVED, status, wait, quotas)
    answer = Answer(Kind.SERVED, status, wait, quotas, f"HTTP {status}")
    if headers.get("cf-mitigated", "").strip().lower() == "challenge":
        return answer._replace(kind=Kind.CHALLENGE)
    if status in (*_TOO_FAST, _UNAVAILABLE):
        return answer.as_refusal(is_stated=status in _TOO_FAST)
    if status == 403:
        # GitHub, for one, throttles with 403.
        says_when = wait is not None or answer.quota_reset is not None
        return answer._replace(kind=Kind.REFUSED if says_when else Kind.FORBIDDEN)
    return answer._replace(kind=Kind.BROKEN) if status >= 500 else answer


class _Envelope(msgspec.Struct):
    """What the top level of an API's JSON says besides its data."""

    backoff: Any = None  # Stack Exchange: the seconds to wait before the next request.
    error: Any = None
    errors: Any = None


def with_wait_asked(
    answer: Answer, headers: Headers, body: bytes, wall_time: float, *, has_content: bool | None
) -> Answer:
    """Heed a 2xx that asks us to wait. `has_content`: the selectors match, if there are any.

    Some servers put Retry-After on every page, so it counts only where the page is missing. With an
    error in its place, as in MediaWiki's maxlag, the answer is a refusal.
    """
    if answer.kind is not Kind.SERVED or (answer.status or 0) >= 300:
        return answer
    wait = None if has_content else stated_limits(_UNAVAILABLE, headers, wall_time).retry_after
    if not wait and b'"backoff"' not in body:
        return answer
    try:
        said = msgspec.json.decode(body, type=_Envelope)
    except (ValueError, RecursionError):
        said = _Envelope()
    if wait and (said.error or said.errors):
        return answer._replace(kind=Kind.REFUSED, retry_after=wait, form="an error in JSON")
    asked = [wait if has_content is False else None, said.backoff]
    waits = [w for w in asked if isinstance(w, int | float) and 0 < w <= LONGEST_UNREFUSED_WAIT]
    return answer._replace(retry_after=max(waits, default=None))


class Span(NamedTuple):
    requests: float
    seconds: float

    @property
    def rate(self) -> float:
        return self.requests / self.seconds


class Mark(NamedTuple):
    """A request's place in the stream of those sent to its host."""

    at: float
    serial: int

    def until(self, later: "Mark") -> Span:
        """Return the requests and the seconds from here up to a later one."""
        return Span(max(later.serial - self.serial, 0), max(later.at - self.at, 1e-3))


class Ticket(NamedTuple):
    """One admitted request, as the host's pace saw it leave."""

    serial: int
    sent_at: float
    depth: int  # Requests in flight, this one included.
    deepest: bool  # It is among the first to go out with so many in flight.

    @property
    def mark(self) -> Mark:
        return Mark(self.sent_at, self.serial)
