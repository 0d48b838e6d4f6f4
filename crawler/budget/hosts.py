"""One job's view of one host: who waits for it, who is on the way, and what the store last said."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.budget.exchange import Decision, HostUpdate
from crawler.budget.limits import HostRule
from crawler.common.text import iso_time, moment_after
from crawler.errors import HostUnavailable, ThrottleError
from crawler.pacing.answers import Answer, Kind, Ticket
from crawler.pacing.breaker import Breaker
from crawler.pacing.bucket import Ceiling
from crawler.pacing.host import Why
from crawler.pacing.rates import UNLIMITED, Cap, format_duration, format_rate
from crawler.pacing.suspicion import Suspicion

logger = logging.getLogger(__name__)

PAUSES = {
    Why.RETRY_AFTER: "asked for",
    Why.BACKOFF: "refused a request, so we leave it alone for",
    Why.QUOTA: "refills its quota in",
    Why.BREAKER: "keeps failing; the next trial is in",
}
LONGEST_BLOCK = 60.0  # Turning everything away for longer is not what a rate limiter does.
REPORT_DELAY = 0.01
_RATES = (Why.HOST_RATE, Why.LEARNED)
_CLOSED_BY = {Kind.BROKEN: "http_error", Kind.LOST: "connection"}


class Permit(NamedTuple):
    host: "HostState"
    ticket: Ticket
    granted_at: float
    cpu_time: float


class Waiter(NamedTuple):
    # Gets None if the wait would outlast its patience.
    resolve: Callable[[Permit | ThrottleError | None], object]
    patience: float
    serial: int


@dataclass(eq=False, slots=True)
class HostState:
    key: str
    ceiling: Ceiling
    cap: Cap
    rate: float
    concurrency: float
    rule: HostRule
    robots_cap: Cap | None = None
    waiters: list[Waiter] = field(default_factory=list)
    answers: list[tuple[Ticket, Answer]] = field(default_factory=list)
    report_by: float = math.inf
    in_flight: int = 0
    has_queued: bool | None = None  # None unless our scheduler has its requests.
    dequeued: int = 0  # Handed out by the scheduler, and not yet back from the downloader.
    holds: int = 0  # While there are any, the scheduler hands out nothing.
    set_aside: int = 0  # Answered, and held back until an experiment has judged them.
    suspicion: Suspicion = field(default_factory=Suspicion)
    refusal_forms: tuple[str, ...] = ()  # Found by experiment, in any job.
    met_forms: tuple[str, ...] = ()  # Those of them that this job has met.
    doubted_forms: tuple[str, ...] = ()  # Those that this job has to find again.
    breaker: Breaker = field(default_factory=Breaker)
    ready_at: float = -math.inf
    why: Why = Why.HOST_RATE
    paused_until: float = -math.inf
    pause_cause: Why = Why.BACKOFF
    visited_at: float = -math.inf
    document: str | None = None
    refusing_since: float | None = None  # Not shared: each job has its own THROTTLE_MAX_WAIT.
    given_up: HostUnavailable | None = None
    _given_up_at: float = -math.inf
    _told_until: float = -math.inf
    _told_rate: float = UNLIMITED

    def opens_at(self) -> tuple[float, Why]:
        """Return the earliest time for the next request, as far as this job knows."""
        if self.breaker.trial_at > self.ready_at:
            return self.breaker.trial_at, Why.BREAKER
        if self.in_flight >= self.breaker.concurrency:
            return math.inf, Why.BREAKER
        return self.ready_at, self.why

    def verdict_on(self, answer: Answer) -> Answer:
        """Return the answer, as a refusal if its form has been found to be one."""
        if answer.form not in self.refusal_forms or answer.kind in (Kind.REFUSED, Kind.CHALLENGE):
            return answer
        self.add_refusal_form(answer.form)
        return answer.as_refusal(is_stated=False)

    def add_refusal_form(self, form: str) -> None:
        self.doubted_forms = tuple(other for other in self.doubted_forms if other != form)
        if form not in self.refusal_forms:
            self.refusal_forms += (form,)
        if form not in self.met_forms:
            self.met_forms += (form,)
            logger.info("%s refuses with %s: after a pause, such a page is served.", self.key, form)

    def update(self, now: float) -> HostUpdate:
        room = 0 if now < self.breaker.trial_at else self.breaker.concurrency - self.in_flight
        answers, self.answers, self.report_by = self.answers, [], math.inf
        return HostUpdate(
            self.key,
            self.ceiling,
            self.in_flight,
            int(max(min(len(self.waiters), room), 0)),
            answers,
            self.paused_until - now,
            self.pause_cause,
            self.document,
            self.met_forms,
        )

    def take_back(self, update: HostUpdate) -> None:
        """Keep the answers of an update that did not reach the store, for the next one."""
        self.answers[:0], self.report_by = update.answers, -math.inf

    def dismiss(self, error: ThrottleError | None, wait: float = math.inf) -> None:
        """Give every waiter the error. Without one, dismiss those that cannot `wait` so long."""
        for waiter in [waiter for waiter in self.waiters if error or waiter.patience < wait]:
            self.waiters.remove(waiter)
            waiter.resolve(error)

    def apply(self, now: float, decision: Decision, max_wait: float) -> None:
        self.ready_at, self.why = now + decision.wait, decision.why
        self.rate, self.concurrency = decision.rate, decision.concurrency
        self.document, self.visited_at = decision.document, now
        forms = dict.fromkeys((*decision.refusal_forms, *self.met_forms))
        self.refusal_forms = tuple(form for form in forms if form not in self.doubted_forms)
        if decision.pause_left:
            self.paused_until, self.pause_cause = now + decision.pause_left, decision.pause_cause
        if decision.why in PAUSES and max_wait < decision.wait < math.inf:
            not_before = moment_after(decision.wait)
            problem = (
                f"{self.key} wants no requests before {iso_time(not_before)}, which is more "
                f"than THROTTLE_MAX_WAIT ({format_duration(max_wait)}) away."
            )
            self.give_up(now, HostUnavailable(problem, reason="throttled", not_before=not_before))
        if not self.given_up:
            self._tell(now)

    def answered(self, now: float, permit: Permit, answer: Answer, jitter: float) -> None:
        self.in_flight -= 1
        self.answers.append((permit.ticket, answer))
        # A routine answer that lets no request go sooner can wait for the next visit to the store.
        is_routine = answer.kind is Kind.SERVED and not (answer.quotas or answer.retry_after)
        can_wait = is_routine and self.why in _RATES and self.ready_at < math.inf
        self.report_by = min(self.report_by, now + REPORT_DELAY * can_wait)
        was_open = self.breaker.is_open
        self.breaker.report(now, permit.granted_at, answer, jitter)
        if self.breaker.is_open and not was_open:
            what = f"HTTP {answer.status} answers" if answer.status else "time-outs or resets"
            logger.warning("%s: %s in a row. Pausing, then trying one.", self.key, what)
        if answer.kind is not Kind.REFUSED:
            self.refusing_since = None
        elif self.refusing_since is None:
            self.refusing_since = now

    def give_up_if_closed(self, now: float, answer: Answer, max_wait: float) -> None:
        self._doubt_if_lasting(now, answer, min(LONGEST_BLOCK, max_wait / 4))
        if answer.kind is Kind.CHALLENGE:
            problem = f"{self.key} shows a challenge page, which we never work around."
            self.give_up(now, HostUnavailable(problem, reason="blocked"))
        elif self.breaker.should_give_up(max_wait):
            self.close_for(now, answer)
        elif self.refusing_since is not None and (long := now - self.refusing_since) > max_wait:
            problem = f"{self.key} has refused every request for {format_duration(long)}."
            self.give_up(now, HostUnavailable(problem, reason="throttled"))

    def _doubt_if_lasting(self, now: float, answer: Answer, patience: float) -> None:
        """Stop taking a form for a refusal if no pause ends it: it may be bad URLs, or a ban."""
        if self.refusing_since is None or now - self.refusing_since <= patience:
            return
        # Until a page is served no experiment can run, and a redirect would count as a page.
        is_safe = self.suspicion.served or (answer.status or 500) >= 400
        if is_safe and answer.is_bare and answer.form in self.refusal_forms:
            self.doubted_forms += (answer.form,)
            self.refusal_forms = tuple(form for form in self.refusal_forms if form != answer.form)

    def close_for(self, now: float, answer: Answer) -> None:
        """Give up a host that gives no other answer."""
        problem = f"{self.key} answers every request with {answer.form}."
        self.give_up(now, HostUnavailable(problem, reason=_CLOSED_BY.get(answer.kind, "blocked")))

    def give_up(self, now: float, error: HostUnavailable) -> None:
        if not self.given_up:
            self.given_up, self._given_up_at = error, now
            logger.warning("%s Nothing more is sent there.", error)

    def reopen_if_due(self, now: float, max_wait: float) -> None:
        """Let a long-lived script return to a host once its wait has become bearable."""
        if self.given_up and now > max(self.paused_until - max_wait, self._given_up_at + max_wait):
            self.given_up, self.refusing_since, self.breaker = None, None, Breaker()

    def waiting_for(self, now: float) -> str | None:
        """Say in words what pause the host is in, if any."""
        opens_at, why = self.opens_at()
        if why not in PAUSES or not now < opens_at < math.inf:
            return None
        return f"{self.key} {PAUSES[why]} {format_duration(opens_at - now)}"

    def _tell(self, now: float) -> None:
        opens_at, why = self.opens_at()
        is_news = why is not Why.BREAKER and opens_at > self._told_until + 0.5
        if is_news and (words := self.waiting_for(now)):
            self._told_until = opens_at
            logger.info("Waiting: %s.", words)
        if self.why is Why.LEARNED and not 0.7 < self.rate / self._told_rate < 1.6:
            self._told_rate = self.rate
            logger.info("%s: finding its limit; now at %s.", self.key, format_rate(self.rate))
