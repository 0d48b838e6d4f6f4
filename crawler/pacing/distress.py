"""Easing off a host that our load is slowing down, before it has to refuse.

A queue delays even the fastest answer of a round; costly pages do not. And since a host may be
slow for reasons of its own, every cut is an experiment that is undone if it does not help.
"""

import math
from dataclasses import dataclass

from crawler.pacing.answers import Answer, Kind, Ticket
from crawler.pacing.rates import UNLIMITED

ROUND = 16
STRAINED = 2.5  # Times the baseline latency.
RELAXED = 1.5
NOISE = 0.03  # Seconds that our own event loop may add.
LOSSES = 3  # Per round.
LONGEST_TRUCE = 64  # Rounds.


@dataclass
class Distress:
    places: float = UNLIMITED
    baseline: float = math.inf
    # The round under way, of requests from this serial on.
    since: int = 0
    answers: int = 0
    losses: int = 0
    fastest: float = math.inf
    depth: int = 0
    # The round that led to a cut, until the next one has judged it.
    cut_from: float = 0.0
    cut_fastest: float = 0.0
    cut_losses: int = 0
    # Rounds without experiments after one that failed, and how many of them are left.
    truce: int = 0
    truce_left: int = 0

    def report(self, ticket: Ticket, answer: Answer, next_serial: int) -> None:
        if ticket.serial < self.since:
            return
        if answer.kind is Kind.LOST and not answer.repeat:
            self.losses += 1
        elif answer.kind is Kind.SERVED and (answer.status or 0) < 300:
            self.baseline = min(self.baseline, answer.latency)
            if ticket.depth < self.depth / 2:
                return  # Sent into a lull, so it says nothing about our usual load.
            if ticket.depth > 2 * self.depth:
                self.fastest = math.inf
            self.fastest = min(self.fastest, answer.latency)
        else:
            return
        self.answers += 1
        self.depth = max(self.depth, ticket.depth)
        if self.answers >= ROUND:
            places = self.places
            self._judge()
            self.answers, self.losses, self.fastest, self.depth = 0, 0, math.inf, 0
            if places != self.places:
                self.since = next_serial

    def _judge(self) -> None:
        if self.cut_from and not self._cut_helped():
            self.places, self.cut_from, self.baseline = UNLIMITED, 0.0, self.fastest
            self.truce = self.truce_left = min(max(2 * self.truce, 8), LONGEST_TRUCE)
            return
        self.cut_from = 0.0
        self.truce_left = max(self.truce_left - 1, 0)
        if self.losses >= LOSSES or self._slower_than(STRAINED):
            if self.depth > 1 and not self.truce_left:
                self.cut_from, self.cut_fastest = self.depth, self.fastest
                self.cut_losses = self.losses
                self.places = math.ceil(self.depth / 2)
        elif self.places < UNLIMITED and not self.losses and not self._slower_than(RELAXED):
            self.places = self.places + 1 if self.depth >= self.places else UNLIMITED

    def _slower_than(self, factor: float) -> bool:
        return self.fastest > max(factor * self.baseline, self.baseline + NOISE)

    def _cut_helped(self) -> bool:
        if self.cut_losses >= LOSSES:
            return self.losses < self.cut_losses
        return self.fastest < 0.85 * self.cut_fastest
