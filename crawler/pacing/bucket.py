"""A token bucket that jobs draw on in turn. It is one timestamp (GCRA): the last token's."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.pacing.rates import UNLIMITED

NEVER = -math.inf

# A request may make up for this much of a timer's lateness, so that the average does not sink.
TIMER_SLACK = 0.02
STALL = 0.05  # After a longer delay, it makes up for nothing.
LEASE = 3.5  # A job that has been silent this long has nothing in flight.
GRACE = 0.05  # How long a turn is kept for a job that is late for it.
POLL = 0.02  # How often to look whether another job's request has ended.


def next_token_at(last: float, rate: float, burst: int) -> float:
    return last + (2 - burst) / rate


def take_token(last: float, now: float, rate: float) -> float:
    """Return the bucket's timestamp after a token is spent at `now`."""
    due = last + 1 / rate
    return max(due, now - TIMER_SLACK) if now - due <= STALL else now


class Ceiling(NamedTuple):
    """What one job allows itself."""

    rate: float = UNLIMITED
    concurrency: float = UNLIMITED
    burst: int = 1
    adaptive: bool = True


@dataclass
class Member:
    rate: float = UNLIMITED
    concurrency: float = UNLIMITED
    in_flight: int = 0
    seen_at: float = NEVER
    served_at: float = NEVER
    due_at: float = NEVER  # When it was last told to come back.
    waiting: bool = False


@dataclass
class SharedBucket:
    last_token: float = NEVER
    members: dict[str, Member] = field(default_factory=dict)
    latest: float = NEVER
    skew: float = 0.0

    def clock(self, reading: float) -> float:
        """Turn a reading of the store's clock into a time that never runs backwards."""
        self.skew = max(self.skew, self.latest - reading)
        self.latest = reading + self.skew
        return self.latest

    def attend(self, now: float, job: str, ceiling: Ceiling, in_flight: int) -> None:
        """Renew a job's lease, and drop those that have run out."""
        me = self.members.setdefault(job, Member())
        me.rate, me.concurrency = ceiling.rate, ceiling.concurrency
        me.in_flight, me.seen_at = in_flight, now
        for name, member in list(self.members.items()):
            if now > member.seen_at + LEASE:
                member.in_flight = 0
                if now > member.due_at + LEASE:
                    del self.members[name]

    @property
    def ceiling(self) -> float:
        return min((member.rate for member in self.members.values()), default=UNLIMITED)

    @property
    def in_flight(self) -> int:
        return sum(member.in_flight for member in self.members.values())

    def turn_at(self, now: float, job: str, rate: float, burst: int) -> float:
        """Return when the job's token is due: after those of jobs that have waited longer."""
        due = next_token_at(self.last_token, rate, burst)
        ahead = self.ahead_of(now, job) if rate < UNLIMITED else 0
        return max(due, now) + ahead / rate if ahead else due

    def ahead_of(self, now: float, job: str) -> int:
        if len(self.members) == 1:
            return 0
        mine = (self.members[job].served_at, job)
        return sum(
            other.waiting and now <= other.due_at + GRACE and (other.served_at, name) < mine
            for name, other in self.members.items()
        )

    def expect(self, now: float, job: str, ready_at: float, *, waiting: bool) -> None:
        me = self.members[job]
        me.due_at, me.waiting = now + POLL if ready_at == math.inf else ready_at, waiting

    def take(self, now: float, job: str, rate: float) -> None:
        self.last_token = take_token(self.last_token, now, rate)
        me = self.members[job]
        me.served_at, me.waiting = now, False
