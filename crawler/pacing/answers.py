"""What came of a request, reduced to what pacing needs to know."""

from enum import Enum, auto
from typing import NamedTuple

from crawler.pacing.headers import Headers, QuotaReading, stated_limits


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


def read_answer(status: int, headers: Headers, wall_time: float) -> Answer:
    wait, quotas = stated_limits(status, headers, wall_time)
    answer = Answer(Kind.SERVED, status, wait, quotas)
    if status < 400:
        return answer
    if headers.get("cf-mitigated", "").strip().lower() == "challenge":
        return answer._replace(kind=Kind.CHALLENGE)
    if status in (429, 503):
        return answer._replace(kind=Kind.REFUSED)
    if status == 403:
        # GitHub, for one, throttles with 403.
        throttled = wait is not None or answer.quota_reset is not None
        return answer._replace(kind=Kind.REFUSED if throttled else Kind.FORBIDDEN)
    return answer._replace(kind=Kind.BROKEN) if status >= 500 else answer


class Ticket(NamedTuple):
    """One admitted request, as the host's pace saw it leave."""

    serial: int
    sent_at: float
    depth: int  # Requests in flight, this one included.
    deepest: bool  # Hardly any request since the last pause had as many beside it.
