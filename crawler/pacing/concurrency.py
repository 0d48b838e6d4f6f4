"""How many requests a host takes at once: it refuses more, or it slows down under them."""

import math
from dataclasses import dataclass, field

from crawler.pacing.answers import Answer, Kind, Ticket
from crawler.pacing.rates import UNLIMITED

FEW = 3  # A peak is one that at most so many requests have reached.
FIRST_HOLD, LONGEST_HOLD = 15.0, 120.0  # Seconds before one more in flight is tried.
ROUND = 16  # Answers.
STRAINED, RELAXED = 2.5, 1.4  # Times the baseline latency.
NOISE = 0.03  # Seconds of latency that mean nothing.
DRIFT = 0.1  # How fast the baseline follows a host that we are not holding back.
LOSSES = 3  # Per round.
RETEST_AFTER, LONGEST_COOL_DOWN = 48, 64  # Rounds.


@dataclass
class ConcurrencyLimit:
    """A host that twice refuses just where the number in flight peaked limits that number."""

    limit: float = UNLIMITED
    peak: int = 0  # The most in flight since the last pause.
    sent_at_peak: int = 0
    refused_at_peak: int = 0
    most_served: int = 0  # The highest peak that more than a few requests have reached.
    hold: float = 0.0
    hold_until: float = 0.0

    def sent(self, now: float, in_flight: int) -> bool:
        """Return whether this request is among the first at a new peak."""
        if now >= self.hold_until and self.limit < UNLIMITED:
            self.limit, self.hold_until = self.limit + 1, now + FIRST_HOLD
        if in_flight > self.peak:
            self.peak, self.sent_at_peak = in_flight, 0
        self.sent_at_peak += in_flight == self.peak
        if self.sent_at_peak > FEW:
            self.most_served = max(self.most_served, self.peak)
            if self.limit == UNLIMITED and self.peak >= self.refused_at_peak:
                self.refused_at_peak = 0
        return in_flight == self.peak and self.sent_at_peak <= FEW

    def explains(self, now: float, refusal: Ticket) -> bool:
        """Take in a refusal, and say whether the number in flight caused it."""
        is_at_peak = refusal.deepest and refusal.depth >= self.most_served
        depth, self.peak = refusal.depth if is_at_peak else 0, 0
        # While we try one more in flight, the refusal may hit the request sent just before it.
        if self.refused_at_peak <= self.limit <= refusal.depth + 1:
            depth = self.refused_at_peak = int(self.limit)
        if depth == self.refused_at_peak > 1:
            self.limit = self.refused_at_peak - 1
            self.hold = min(max(2 * self.hold, FIRST_HOLD), LONGEST_HOLD)
            self.hold_until = now + self.hold
            return True
        self.limit, self.refused_at_peak = UNLIMITED, depth
        return False


@dataclass
class Distress:
    """Eases off a host that our load slows down, judging by rounds of answers.

    A queue delays even a round's quicker answers; costly pages do not. A host may be slow for
    reasons of its own, so a cut that does not help is undone.
    """

    concurrency: float = UNLIMITED
    baseline: float = math.inf
    rounds: int = 0  # Since `concurrency` last changed, counting the round that changed it.
    # The round under way, of requests from this serial on.
    since: int = 0
    latencies: list[float] = field(default_factory=list)
    losses: int = 0
    depth: int = 0
    load: int = 0  # The sum of its requests' depths.
    # The (latency, losses, load) that led to a cut, until the next round has judged it.
    cut_for: list[float] = field(default_factory=list)
    # Rounds without experiments after one that failed.
    cool_down: int = 0

    def report(self, ticket: Ticket, answer: Answer, next_serial: int) -> None:
        if ticket.serial < self.since:
            return
        if answer.kind is Kind.LOST and not answer.repeat:
            self.losses += 1
        elif answer.kind is Kind.SERVED and (answer.status or 0) < 300:
            if not self.rounds:  # The first requests found the host idle.
                self.baseline = min(self.baseline, answer.latency)
            # A process that is busy half the time delays an answer by about a quarter.
            ours = min(answer.busy / (answer.latency or 1), 1) ** 2
            self.latencies.append(round(answer.latency * (1 - ours), 4))
        else:
            return
        self.depth, self.load = max(self.depth, ticket.depth), self.load + ticket.depth
        if len(self.latencies) + self.losses >= ROUND:
            concurrency = self.concurrency
            quartile = sorted(self.latencies or [self.baseline])[len(self.latencies) // 4]
            self._judge(quartile)
            self.latencies, self.losses, self.depth, self.load = [], 0, 0, 0
            self.rounds += 1
            if concurrency != self.concurrency:
                self.since, self.rounds = next_serial, 1

    def _judge(self, latency: float) -> None:
        cut_for, self.cut_for = self.cut_for, []
        if cut_for and self._was_in_vain(latency, *cut_for):
            self.concurrency, self.baseline = UNLIMITED, latency
            self.cool_down = min(max(2 * self.cool_down, 8), LONGEST_COOL_DOWN)
        elif self.losses >= LOSSES or self._exceeds(latency, STRAINED):
            if self.depth > 1 and (self.concurrency < UNLIMITED or self.rounds >= self.cool_down):
                self.cut_for = [latency, self.losses, self.load]
                self.concurrency = math.ceil(self.depth / 2)
        elif self.concurrency == UNLIMITED:
            self.baseline += DRIFT * (latency - self.baseline)
        elif self.losses:
            return
        elif self.depth < self.concurrency:
            self.concurrency = UNLIMITED
        elif self.rounds >= RETEST_AFTER:
            self.concurrency *= 2
        elif not self._exceeds(latency, RELAXED):
            self.concurrency += max(self.concurrency // 4, 1)

    def _exceeds(self, latency: float, factor: float) -> bool:
        return latency > max(factor * self.baseline, self.baseline + NOISE)

    def _was_in_vain(self, latency: float, before: float, losses: float, load: float) -> bool:
        if losses >= LOSSES:
            return self.losses >= losses
        # The earlier round may have seen the queue only half built, and then proves nothing.
        return latency >= 0.85 * before and self.load <= 0.6 * load
