"""Spending what a host says remains, without overdrawing it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import NamedTuple

from crawler.pacing.answers import Answer, Kind, Ticket
from crawler.pacing.bucket import NEVER
from crawler.pacing.headers import ASSUMED_WINDOW, QuotaReading, Reset

ROUNDING = 1.0  # Servers state resets in whole seconds.
JITTER = 0.1
MOST_POLICIES = 8
TRIALS, LONGEST_TRIED = 3, 30  # In a longer window, one second is not worth a trial.
CHECK_AFTER = 5.0
FEW = 10  # With no more left than this, a quota is seen to count down.
LONG_WAIT = 900.0  # Would give the host up, by default.
LONG_NUMBER = 62.0  # More than a rounded minute, so perhaps milliseconds.


@dataclass
class ResetMeaning:
    """What a reset means where the header gives no unit, or no reset at all."""

    milliseconds: bool | None = None  # None until either is shown.
    # An earlier reset that was a bare number, and when it came.
    number: float = 0.0
    heard_at: float = NEVER
    guess: float = 1.0  # For a reset that is not stated at all.

    def in_seconds(self, now: float, reading: QuotaReading, latency: float) -> QuotaReading:
        if reading.form is Reset.UNSTATED:
            return reading._replace(resets_in=self.guess)
        if reading.form is not Reset.NUMBER:
            return reading
        if self.milliseconds is None:
            self._compare(now, reading.resets_in, latency)
        if self.milliseconds:
            return reading._replace(resets_in=reading.resets_in / 1000, form=Reset.DURATION)
        return reading

    def was_too_soon(self, waited: float, answer: Answer) -> None:
        """We waited for the reset as we understood it, and were refused."""
        longer = waited + answer.retry_after if answer.retry_after else waited * 3
        self.guess = min(longer, ASSUMED_WINDOW)
        if self.milliseconds and not answer.retry_after:
            self.milliseconds = False

    def _compare(self, now: float, number: float, latency: float) -> None:
        """Milliseconds show themselves by falling a thousand times too fast."""
        fall, elapsed = self.number - number, now - self.heard_at
        is_too_fast = self.number > ASSUMED_WINDOW + 2 and fall > elapsed + latency + 2
        if is_too_fast and abs(fall / 1000 - elapsed) < latency + JITTER:
            self.milliseconds = True
        elif fall < 0 or elapsed > 1:
            self.number, self.heard_at = number, now


@dataclass
class WindowLength:
    """How long a quota's windows last, which tells their end better than a rounded reset does.

    A window that opens at our first request seems a second too long, as its reset is rounded up and
    Date down. So, as a trial, its last request is kept until a second before the stated reset.
    """

    seconds: float = 0.0  # 0 until it is known.
    trials_left: int = TRIALS
    fastest: float = math.inf  # The least latency.
    # Of the current window:
    ends_by: float = math.inf
    trial_at: float | None = None
    trial_seconds: int = 0
    moment: float | None = None
    first_remaining: int = 0

    def opened(self, now: float, reading: QuotaReading, *, after_wait: bool) -> None:
        """Take in the first answer of a window. `after_wait`: we used up the one before."""
        self.ends_by, self.trial_at, self.moment = math.inf, None, reading.moment
        self.first_remaining = reading.remaining
        if not self.trials_left and not self.seconds:
            return
        if reading.moment is None:
            if after_wait and reading.form in (Reset.NUMBER, Reset.DURATION):
                self.seconds = max(self.seconds, math.ceil(reading.resets_in))
        elif after_wait and not self.seconds and reading.remaining:
            self.trial_seconds = math.ceil(reading.resets_in) - 1
            if 0 < self.trial_seconds <= LONGEST_TRIED:
                self.trial_at = now + self.trial_seconds
        if self.seconds and reading.resets_in <= self.seconds + 1:
            # The request was counted some time before its answer came, and the next will be
            # counted some time after it leaves. Together that is a latency; we take half.
            self.ends_by = now + self.seconds - min(self.fastest / 2, 0.1)

    def continued(self, reading: QuotaReading) -> None:
        """Take in a further answer, which may show that it is not of the window we timed."""
        if reading.moment != self.moment or reading.remaining >= self.first_remaining:
            self.ends_by, self.trial_at = math.inf, None

    def tried(self, reading: QuotaReading) -> None:
        """Take in the answer to the request that was kept."""
        self.trial_at, self.trials_left = None, self.trials_left - 1
        if reading.moment is None or self.moment is None or not reading.remaining:
            return
        # Windows that follow the clock have resets a second further apart.
        if abs(reading.moment - self.moment - self.trial_seconds) < 0.5:
            self.seconds = self.trial_seconds

    def was_too_soon(self) -> None:
        self.seconds, self.trials_left, self.ends_by = 0.0, 0, math.inf


@dataclass
class Trust:
    """Whether to believe a host that serves us, yet says that nothing remains for a long time.

    A countdown or a refusal is believed. Otherwise one request checks, after a short wait.
    """

    # The longest wait that the host has given grounds for, since it last had plenty left.
    believable: float | None = None
    check_at: float | None = None
    is_ignored: bool = False
    was_spent: bool = False

    def served(
        self, now: float, ticket: Ticket, reading: QuotaReading, remaining: int, wait: float
    ) -> None:
        """`remaining` and `wait` are what all answers so far add up to; `reading` is this one."""
        if remaining > FEW:
            self.believable = None
        elif 0 < reading.remaining <= FEW:
            self._believe(reading.resets_in)
        is_believable = self.believable is not None and wait <= self.believable
        if remaining > 0 or is_believable:
            self.check_at, self.is_ignored = None, False
        elif self.check_at is not None:
            self.is_ignored |= ticket.sent_at >= self.check_at
        elif wait > self._longest_unchecked(reading):
            self.check_at = now + CHECK_AFTER
        self.was_spent = remaining <= 0

    def refused(self, ticket: Ticket, resets_in: float) -> None:
        """A refusal came while the quota was spent."""
        if self.check_at is None or ticket.sent_at >= self.check_at:
            self.check_at = None
            self._believe(resets_in)

    def spent_by_our_count(self, now: float, resets_in: float) -> None:
        """The answers that used up the quota did not mention it, and may not have counted."""
        if self.check_at is None and resets_in > LONG_NUMBER:
            self.check_at = now + CHECK_AFTER

    def _believe(self, resets_in: float) -> None:
        # A token bucket's reset grows as it empties.
        self.believable = max(self.believable or 0, 2 * resets_in + CHECK_AFTER)

    def _longest_unchecked(self, reading: QuotaReading) -> float:
        if reading.limit == 1:  # Never has anything left.
            return LONG_WAIT
        if self.was_spent and self.believable is None:
            return CHECK_AFTER
        return LONG_NUMBER if reading.form is Reset.NUMBER else LONG_WAIT


class Window(NamedTuple):
    remaining: int
    resets_at: float
    heard_at: float


@dataclass
class Findings:
    """What a host has shown about one of its quotas."""

    meaning: ResetMeaning = field(default_factory=ResetMeaning)
    length: WindowLength = field(default_factory=WindowLength)
    trust: Trust = field(default_factory=Trust)


@dataclass
class Quotas:
    windows: dict[str, Window] = field(default_factory=dict)  # By the name of the policy.
    # Added to every reset, once the host has shown that it rounds them down.
    margin: float = 0.0
    newest: int = 0  # The highest serial answered.
    findings: dict[str, Findings] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.findings = {name: self.findings.get(name, Findings()) for name in self.windows}

    @property
    def is_spent(self) -> bool:
        return any(window.remaining <= 0 for _, window in self._believed())

    def in_force(self, now: float) -> Iterator[Window]:
        """Yield the windows that we keep to, each with the reset that we go by."""
        for name, window in self._believed():
            if now < self._opens_at(name):
                yield Window(max(window.remaining, 0), self._opens_at(name), window.heard_at)

    def ready_at(self, now: float, in_flight: int) -> float:
        """Return when a request may go; infinity means "once one in flight is answered"."""
        ready = -math.inf
        for name, window in self._believed():
            trial_at, opens_at = self.findings[name].length.trial_at, self._opens_at(name)
            # After the reset, one request finds out what the new window holds.
            remaining = max(window.remaining, 1) if now >= opens_at else window.remaining
            if remaining <= 0:
                ready = max(ready, opens_at)
            elif in_flight and remaining <= in_flight + (trial_at is not None):
                return math.inf
            elif remaining == 1 and trial_at is not None:
                ready = max(ready, trial_at)
        return ready

    def without_ignored(self, refusal: Answer) -> Answer:
        """Return a refusal as if the headers that mean nothing were not there."""
        ignored = {name for name, findings in self.findings.items() if findings.trust.is_ignored}
        quotas = tuple(reading for reading in refusal.quotas if reading.name not in ignored)
        if quotas == refusal.quotas:
            return refusal
        is_stated = not refusal.is_bare and refusal.status != HTTPStatus.SERVICE_UNAVAILABLE
        return refusal._replace(quotas=quotas).as_refusal(is_stated=is_stated)

    def report(self, now: float, ticket: Ticket, answer: Answer) -> None:
        if answer.kind is Kind.REFUSED:
            self._learn_from_refusal(ticket, answer)
        unmentioned = set(self.windows)
        for reading in answer.quotas[:MOST_POLICIES]:
            findings = self.findings.setdefault(reading.name, Findings())
            if reading.counted:
                self._read(now, ticket, answer, reading, findings)
            elif reading.name in self.windows and now < self.windows[reading.name].resets_at:
                self._spend(reading.name)
            else:
                self.windows[reading.name] = Window(reading.remaining, now + reading.resets_in, now)
            unmentioned.discard(reading.name)
        self.newest = max(self.newest, ticket.serial)
        for name in unmentioned:
            self._unmentioned(now, ticket, answer, name)
        if answer.kind is Kind.REFUSED:
            self._refused(now, ticket, answer)

    def _believed(self) -> list[tuple[str, Window]]:
        return [(n, w) for n, w in self.windows.items() if not self.findings[n].trust.is_ignored]

    def _opens_at(self, name: str) -> float:
        findings = self.findings[name]
        resets_at = min(self.windows[name].resets_at + self.margin, findings.length.ends_by)
        check_at = findings.trust.check_at
        return resets_at if check_at is None else min(resets_at, check_at)

    def _spend(self, name: str) -> None:
        window = self.windows[name]
        self.windows[name] = window._replace(remaining=window.remaining - 1)

    def _learn_from_refusal(self, ticket: Ticket, answer: Answer) -> None:
        for name, window in self.windows.items():
            findings, late_by = self.findings[name], ticket.sent_at - window.resets_at
            if window.remaining > 0:
                continue
            if findings.length.ends_by <= ticket.sent_at < window.resets_at + self.margin:
                findings.length.was_too_soon()
            elif late_by >= 0:
                findings.meaning.was_too_soon(ticket.sent_at - window.heard_at, answer)
                if late_by < ROUNDING:
                    self.margin = ROUNDING

    def _refused(self, now: float, ticket: Ticket, answer: Answer) -> None:
        for name, window in self._believed():
            if window.remaining > 0:
                continue
            if answer.retry_after and window.resets_at >= now + answer.retry_after + ROUNDING:
                window = self.windows[name] = window._replace(resets_at=now + answer.retry_after)
            self.findings[name].trust.refused(ticket, window.resets_at - now)
            self.findings[name].length.ends_by = math.inf

    def _unmentioned(self, now: float, ticket: Ticket, answer: Answer, name: str) -> None:
        self._spend(name)  # The request may have been counted all the same.
        window, trust = self.windows[name], self.findings[name].trust
        is_served = answer.kind is Kind.SERVED
        has_ended = ticket.sent_at >= min(self._opens_at(name), window.resets_at)
        if (is_served and has_ended) or len(self.windows) > MOST_POLICIES:
            del self.windows[name], self.findings[name]
        elif is_served and window.remaining == 0:
            trust.spent_by_our_count(now, window.resets_at - now)

    def _read(
        self, now: float, ticket: Ticket, answer: Answer, reading: QuotaReading, findings: Findings
    ) -> None:
        known, length = self.windows.get(reading.name), findings.length
        was_in_milliseconds = bool(findings.meaning.milliseconds)
        reading = findings.meaning.in_seconds(now, reading, answer.latency)
        window = Window(reading.remaining, now + reading.resets_in, now)
        if known and was_in_milliseconds != bool(findings.meaning.milliseconds):
            known = known._replace(resets_at=window.resets_at)
            length.seconds, length.ends_by = 0.0, math.inf
        length.fastest = min(length.fastest, answer.latency)
        has_ended = known is None or ticket.sent_at >= min(known.resets_at, length.ends_by)
        if length.trial_at is not None and ticket.sent_at >= length.trial_at:
            length.tried(reading)
            has_ended |= known is not None and reading.remaining >= known.remaining
        if known and not has_ended:
            window = self._merged(ticket, known, window)
            length.continued(reading)
        else:
            after_wait = known is not None and known.remaining <= 1
            length.opened(now, reading, after_wait=after_wait and answer.kind is not Kind.REFUSED)
            if known:  # The new window may have counted the answers that overtook this one.
                window = window._replace(remaining=window.remaining - self._overtakers(ticket))
                if not findings.trust.is_ignored:
                    findings.trust.check_at = None
        self.windows[reading.name] = window
        if answer.kind is not Kind.REFUSED:
            findings.trust.served(now, ticket, reading, window.remaining, window.resets_at - now)

    def _merged(self, ticket: Ticket, known: Window, read: Window) -> Window:
        """Return what holds, given the answer to a request that left before the known reset."""
        is_concurrent = ticket.sent_at < known.heard_at
        if read.resets_at < known.resets_at - ROUNDING and is_concurrent:
            # A late answer from the last window. This window may have counted it too.
            return known._replace(remaining=known.remaining - (known.remaining > 0))
        if read.heard_at >= known.resets_at or read.resets_at > known.resets_at + ROUNDING:
            return read._replace(remaining=read.remaining - self._overtakers(ticket))
        if read.remaining < known.remaining:
            # Resets are rounded up, so the earliest one is nearest the truth.
            return read._replace(resets_at=min(read.resets_at, known.resets_at))
        if is_concurrent:  # Answers overtake each other.
            resets_at = known.resets_at
            if ticket.serial > self.newest:  # It may be the first of a new window.
                resets_at = max(read.resets_at, resets_at)
            return Window(known.remaining, resets_at, read.heard_at)
        return read

    def _overtakers(self, ticket: Ticket) -> int:
        return max(self.newest - ticket.serial, 0)
