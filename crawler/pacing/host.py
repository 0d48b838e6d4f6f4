"""Everything that decides when one host gets its next request."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from crawler.pacing.answers import Answer, Kind, Mark, Ticket
from crawler.pacing.breaker import LONGEST_BACKOFF, backoff
from crawler.pacing.bucket import NEVER, Ceiling, SharedBucket
from crawler.pacing.concurrency import ConcurrencyLimit, Distress
from crawler.pacing.learner import Learner, Noise
from crawler.pacing.quota import Quotas

# A request to a host we have not heard from goes alone, for up to this long: its answer may
# announce a quota, and shows the idle latency.
SCOUT_SECONDS = 1.0
# A host that allows no burst refuses the second page. Where answers are quick, that goes alone too.
QUICK, SECOND_SCOUT_SECONDS = 0.04, 0.1
STRANGER_AFTER = 60.0  # Seconds of silence, after which a first request goes alone again.
IDLE_AFTER = 10.0
MOST_FORMS = 8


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


class Closure(NamedTuple):
    """A run of refusals, to be weighed once the host serves again."""

    first: Mark
    paused_at: float
    tried_at: float  # The latest of them.


@dataclass
class HostPace(SharedBucket):
    paused_until: float = NEVER
    pause_cause: str = Why.BACKOFF
    serial: int = 0
    # Requests up to this serial were in flight when we last reacted to a refusal.
    refused_through: int = 0
    refusals_in_a_row: int = 0
    closed: Closure | None = None
    heard_at: float = NEVER
    scout_until: float = NEVER
    refusal_forms: list[str] = field(default_factory=list)  # Found by experiment.
    learner: Learner = field(default_factory=Learner)
    noise: Noise = field(default_factory=Noise)
    concurrency: ConcurrencyLimit = field(default_factory=ConcurrencyLimit)
    distress: Distress = field(default_factory=Distress)
    quotas: Quotas = field(default_factory=Quotas)

    def rate(self, mine: Ceiling) -> float:
        return min(self.ceiling, self.learner.rate) if mine.adaptive else self.ceiling

    def allowed_concurrency(self, mine: Ceiling) -> tuple[float, Why]:
        concurrency = min(member.concurrency for member in self.members.values())
        why = Why.CONCURRENCY
        if mine.adaptive and self.concurrency.limit < concurrency:
            concurrency, why = self.concurrency.limit, Why.LEARNED
        if mine.adaptive and self.distress.concurrency < concurrency:
            concurrency, why = self.distress.concurrency, Why.DISTRESS
        return concurrency, why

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
        concurrency, why = self.allowed_concurrency(mine)
        if now < self.scout_until or self.refusals_in_a_row:
            concurrency = 1
        if due <= now and in_flight + self.ahead_of(now, job) >= concurrency:
            return math.inf, why
        return due, Why.LEARNED if learned else Why.HOST_RATE

    def admit(self, now: float, job: str, mine: Ceiling) -> Ticket:
        rate = self.rate(mine)
        if now > self.last_token + IDLE_AFTER + 2 / rate and not self.closed:
            self.learner.restart()  # Idle time says nothing about the limit.
        self.take(now, job, rate)
        if mine.adaptive and not self.learner.allows_bursts:
            self.last_token = now  # With no burst at all, a late request cannot be made up for.
        self.members[job].in_flight += 1
        self.serial += 1
        depth = self.in_flight
        if depth == 1 and now > self.heard_at + STRANGER_AFTER:
            self.scout_until = now + SCOUT_SECONDS
        ticket = Ticket(self.serial, now, depth, self.concurrency.sent(now, depth))
        is_held = self.closed or (self.learner.run and self.noise.is_testing(self.learner))
        if mine.adaptive and not is_held:
            self.learner.sent(ticket.mark, self.ceiling)
        return ticket

    def report(
        self, now: float, ticket: Ticket, answer: Answer, jitter: float, *, adaptive: bool = True
    ) -> None:
        """Take in an answer. It counts as in flight until the job's next `attend`."""
        is_first_page = now > self.heard_at + STRANGER_AFTER and not answer.aside
        if (is_first_page or answer.kind is Kind.REFUSED) and answer.latency < QUICK:
            self.scout_until = min(self.scout_until, now + SECOND_SCOUT_SECONDS)
        else:
            self.scout_until = NEVER
        if answer.kind is Kind.REFUSED:
            answer = self.quotas.without_ignored(answer)
        if answer.quotas or (self.quotas.windows and not answer.aside):
            self.quotas.report(now, ticket, answer)
        if answer.retry_after is not None and answer.kind is not Kind.CHALLENGE:
            self.pause(now + answer.retry_after, Why.RETRY_AFTER)
        if ticket.serial > self.refused_through:
            if answer.kind is Kind.REFUSED:
                self._refused(now, ticket, answer, jitter, adaptive)
            elif answer.status is not None:
                self._served(now, ticket)
        if answer.aside and self.learner.run == ticket.mark and not self.closed:
            self.learner.restart()  # A limiter may not count robots.txt, so no burst does.
        if not answer.aside:
            # A routine answer may be handed in long after it came.
            self.heard_at = min(max(self.heard_at, ticket.sent_at + answer.latency), now)
            self.distress.report(ticket, answer, self.serial + 1)

    def pause(self, until: float, cause: Why) -> None:
        if until > self.paused_until:
            self.paused_until, self.pause_cause = until, cause

    def add_refusal_form(self, form: str) -> None:
        if form not in self.refusal_forms:
            self.refusal_forms = [*self.refusal_forms, form][-MOST_FORMS:]
            self.learner.restart()

    def _refused(
        self, now: float, ticket: Ticket, answer: Answer, jitter: float, adaptive: bool
    ) -> None:
        first: Mark | None = ticket.mark
        is_expected = self.refusals_in_a_row or self.quotas.is_spent
        if adaptive and answer.is_bare and not (is_expected or answer.aside):
            first = self.noise.where_limit_began(ticket.mark, self.learner)
        if first is None:
            return
        self.refused_through = self.serial
        self.refusals_in_a_row += 1
        if answer.retry_after is None and not answer.quota_reset:
            self.pause(now + self._blind_pause(ticket, jitter), Why.BACKOFF)
        if self.closed:
            self.closed = self.closed._replace(tried_at=ticket.sent_at)
        elif answer.quota_reset is not None or answer.aside or answer.repeat:
            self.learner.restart()
        elif self.concurrency.explains(now, ticket):
            self.learner, self.noise.best_safe = Learner(), 0
        else:
            self.noise.is_limit_stated = not answer.is_bare
            self.closed = Closure(first, ticket.sent_at, ticket.sent_at)

    def _ease_off(self, now: float, stray: Mark) -> None:
        """Slow down without a pause, to see whether stray refusals depend on the pace."""
        pace = self.learner.pace_used_at(stray, self.ceiling)
        safe = pace * self.noise.count_stray(stray, in_trial=self.learner.is_trying)
        self.learner.ease_off(stray, pace, safe, Mark(now, self.serial + 1))
        if self.noise.is_known:
            self.learner = Learner()

    def _blind_pause(self, ticket: Ticket, jitter: float) -> float:
        """Back off, but for no less than what is known of the limit says it will take."""
        learner = self.learner
        least = 1 / learner.safe if learner.safe else 0
        if self.refusals_in_a_row > 1:
            least = max(least, learner.seconds_overdrawn(ticket.mark))
        return max(backoff(self.refusals_in_a_row, jitter), min(least, LONGEST_BACKOFF))

    def _served(self, now: float, ticket: Ticket) -> None:
        self.refusals_in_a_row = 0
        stray = self.noise.stray_shown_by(ticket.mark, self.learner)
        if stray and self.learner.is_current(stray):
            self._ease_off(now, stray)
        if self.closed:
            (first, paused_at, tried_at), self.closed = self.closed, None
            # Blind backoff overshoots: the host reopened somewhere between the last two tries.
            last_try = tried_at if tried_at > paused_at else ticket.sent_at
            reopened_at = (last_try + ticket.sent_at) / 2
            self.learner.refused(first, reopened_at - paused_at, ticket.mark, self.ceiling)
