"""Everything that decides when one host gets its next request."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

from crawler.pacing.answers import Answer, Kind, Ticket
from crawler.pacing.backoff import backoff
from crawler.pacing.bucket import NEVER
from crawler.pacing.distress import Distress
from crawler.pacing.learner import Learner
from crawler.pacing.quota import Quotas
from crawler.pacing.sharing import Ceiling, SharedBucket

# A request to a host we have not heard from goes alone, for up to this long: its answer may
# announce a quota, and shows the idle latency.
SCOUT_SECONDS = 1.0
STRANGER_AFTER = 60.0
DEEPEST_FEW = 3


class Why(StrEnum):
    """What holds a request back."""

    RATE = "rate"
    HOST_RATE = "host_rate"
    LEARNED = "learned_limit"
    CONCURRENCY = "concurrency"
    DISTRESS = "distress"
    RETRY_AFTER = "retry_after"
    BACKOFF = "backoff"
    QUOTA = "quota"
    BREAKER = "breaker"
    STORE = "store"


@dataclass
class HostPace(SharedBucket):
    paused_until: float = NEVER
    pause_cause: str = Why.BACKOFF
    serial: int = 0
    # Requests up to this serial were in flight together with the latest refusal.
    refused_through: int = 0
    refusals_in_a_row: int = 0
    heard_at: float = NEVER
    scout_until: float = NEVER
    depth: int = 0
    sent_at_depth: int = 0
    learner: Learner = field(default_factory=Learner)
    distress: Distress = field(default_factory=Distress)
    quotas: Quotas = field(default_factory=Quotas)

    def rate(self, mine: Ceiling) -> float:
        return min(self.ceiling, self.learner.rate) if mine.adaptive else self.ceiling

    def places(self, mine: Ceiling) -> tuple[float, Why]:
        places, why = min(member.places for member in self.members.values()), Why.CONCURRENCY
        if mine.adaptive and self.learner.places < places:
            places, why = self.learner.places, Why.LEARNED
        if mine.adaptive and self.distress.places < places:
            places, why = self.distress.places, Why.DISTRESS
        return places, why

    def ready_at(self, now: float, job: str, mine: Ceiling) -> tuple[float, Why]:
        """Return when the job may send. Infinity means "once a request in flight has ended"."""
        if now < self.paused_until:
            return self.paused_until, Why(self.pause_cause)
        in_flight = self.in_flight
        if (refilled_at := self.quotas.ready_at(now, in_flight)) > now:
            return refilled_at, Why.QUOTA
        rate = self.rate(mine)
        learned = rate < self.ceiling
        due = self.turn_at(now, job, rate, 1 if learned else mine.burst)
        places, why = self.places(mine)
        if now < self.scout_until or self.refusals_in_a_row:
            places = 1
        if due <= now and in_flight + self.ahead_of(now, job) >= places:
            return math.inf, why
        return due, Why.LEARNED if learned else Why.HOST_RATE

    def admit(self, now: float, job: str, mine: Ceiling) -> Ticket:
        self.take(now, job, self.rate(mine))
        self.members[job].in_flight += 1
        self.serial += 1
        depth = self.in_flight
        if depth == 1 and now > self.heard_at + STRANGER_AFTER:
            self.scout_until = now + SCOUT_SECONDS
        if depth > self.depth:
            self.depth, self.sent_at_depth = depth, 0
        self.sent_at_depth += depth == self.depth
        deepest = depth == self.depth and self.sent_at_depth <= DEEPEST_FEW
        ticket = Ticket(self.serial, now, depth, deepest)
        if mine.adaptive:
            self.learner.sent(ticket, self.ceiling)
        return ticket

    def report(self, now: float, ticket: Ticket, answer: Answer, jitter: float) -> None:
        """Take in an answer. The place is freed by the job's next `attend`."""
        self.scout_until = NEVER
        if answer.quotas or (self.quotas.windows and not answer.aside):
            self.quotas.report(now, ticket, answer)
        if answer.retry_after is not None and answer.kind is not Kind.CHALLENGE:
            self.pause(now + answer.retry_after, Why.RETRY_AFTER)
        if answer.kind is Kind.REFUSED:
            self._refused(now, ticket, answer, jitter)
        elif answer.status is not None and self._is_news(ticket):
            self.refusals_in_a_row = 0
            if self.learner.refusal:
                self.learner.recovered(ticket)
        if not answer.aside:
            # Good news may be handed in long after it came.
            self.heard_at = min(max(self.heard_at, ticket.sent_at + answer.latency), now)
            self.distress.report(ticket, answer, self.serial + 1)

    def pause(self, until: float, cause: Why) -> None:
        if until > self.paused_until:
            self.paused_until, self.pause_cause = until, cause

    def _is_news(self, ticket: Ticket) -> bool:
        return ticket.serial > self.refused_through

    def _refused(self, now: float, ticket: Ticket, answer: Answer, jitter: float) -> None:
        if not self._is_news(ticket):
            return
        self.refused_through, self.depth = self.serial, 0
        self.refusals_in_a_row += 1
        if answer.retry_after is None and not answer.quota_reset:
            self.pause(now + backoff(self.refusals_in_a_row, jitter), Why.BACKOFF)
        broken_url = answer.repeat and answer.status == 503 and self.refusals_in_a_row == 1
        if answer.quota_reset is not None or answer.aside or broken_url:
            self.learner.excused()
        else:
            self.learner.refused(ticket, answer)
