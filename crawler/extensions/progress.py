"""Watches the pace: for the live display or the log, and for the summary."""

import logging
import math
import os
import sys
from collections import Counter, deque
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

from crawler import signals as our_signals
from crawler.budget.gate import Gate
from crawler.budget.hosts import PAUSES, Permit
from crawler.common.options import program
from crawler.extensions.lifecycle import Component
from crawler.extensions.recorder import Recorder
from crawler.ledger.database import State
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.host import Why
from crawler.pacing.rates import format_rate
from crawler.reporting.progress import (
    NOTHING,
    STATUS_LINES,
    Status,
    StatusLines,
    Survey,
    Timeline,
    rate_within,
    status_line,
)

if TYPE_CHECKING:
    from crawler.reporting.display import Display

logger = logging.getLogger(__name__)

SAMPLE_EVERY = 0.25
LOG_EVERY = 10.0
RECENT = 5.0


class Progress(Component):
    def __init__(self, crawler: Crawler, gate: Gate, recorder: Recorder) -> None:
        self._settings, self._gate, self._recorder = crawler.settings, gate, recorder
        self.began = self._logged_at = self._gate.clock()
        self.timeline = Timeline()
        self._limited_by: Counter[str] = Counter()
        # (time, requests sent, URLs settled)
        self._history: deque[tuple[float, int, int]] = deque(maxlen=int(RECENT / SAMPLE_EVERY))
        self._survey = Survey(gate)
        self._told_concurrency = False
        self._display: Display | StatusLines | None = None
        self._samples = create_looping_call(self._sample)
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._survey.note, our_signals.host_changed)
        crawler.signals.connect(self._answered, our_signals.answer_received)
        crawler.signals.connect(self._late_refusal, our_signals.refusal_found)

    @property
    def main_limit(self) -> str:
        """What held the crawl back for most of the time."""
        return str(max(self._limited_by, key=self._limited_by.__getitem__, default=NOTHING))

    def stop(self) -> None:
        if self._samples.running:
            self._samples.stop()
        if self._display:
            self._display.close()

    def _opened(self) -> None:
        self._samples.start(SAMPLE_EVERY, now=False)
        settings = self._settings
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        if not settings.getbool("LOG_ENABLED") or settings["LOG_LEVEL"] == "DEBUG":
            return
        if os.environ.get(STATUS_LINES):
            self._display = StatusLines()
        elif is_terminal:
            from crawler.reporting.display import Display  # rich is slow to load.

            self._display = Display()

    def _answered(self, permit: Permit, answer: Answer) -> None:
        latency = self._gate.clock() - permit.granted_at
        refused = answer.kind is Kind.REFUSED
        self.timeline.answered(permit.granted_at - self.began, latency, refused=refused)

    def _late_refusal(self) -> None:
        self.timeline.refusals += 1

    def _sample(self) -> None:
        now = self._gate.clock()
        self._survey.refresh(now)
        cause, allowed = self._survey.cause, self._survey.allowed
        self._limited_by[cause] += 1
        self.timeline.sampled(now - self.began, allowed, paused=cause in (*PAUSES, Why.STORE))
        status = self._status(now, allowed)
        self._mention_concurrency(status)
        if self._display:
            self._display.show(status)
        elif now >= self._logged_at + LOG_EVERY:
            self._logged_at = now
            logger.info("%s", status_line(status))

    def _status(self, now: float, allowed: float) -> Status:
        recorder, counts = self._recorder, self._recorder.backlog.counts
        extent, remaining = recorder.run.work.extent, recorder.backlog.pending
        if extent.requests and not recorder.has_read_start:
            remaining = max(remaining, extent.requests - counts.total() + remaining)
        known = (recorder.has_read_start or bool(extent.requests)) and not extent.is_open_ended
        done = counts[State.OK], counts[State.FAILED], counts[State.SKIPPED]
        sent, settled = self.timeline.requests + self._gate.in_flight, sum(done)
        self._history.append((now, sent, settled))
        then, sent_then, settled_then = self._history[0]
        rate = rate_within(now - then, sent - sent_then, allowed)
        # By outcomes, not by requests: refusals and robots.txt bring the end no nearer.
        progress = settled - settled_then
        time_left = remaining * (now - then) / progress if known and progress > 0 else 0
        return Status(
            *done, remaining, known, time_left, rate, allowed, self._survey.waiting_for(now)
        )

    def _mention_concurrency(self, status: Status) -> None:
        if self._told_concurrency or not self._survey.is_short_of_concurrency:
            return
        if status.rate < 0.8 * status.allowed < math.inf:
            self._told_concurrency = True
            in_total = self._gate.in_flight >= self._gate.limits.concurrency
            logger.info(
                "Concurrency, not the rate, holds this crawl back: %s. If the site can bear more "
                "at once, raise %s; `%s probe URL` suggests a value.",
                f"{format_rate(status.rate)} of {format_rate(status.allowed)}",
                "CONCURRENT_REQUESTS" if in_total else "CONCURRENT_REQUESTS_PER_DOMAIN",
                program(),
            )
