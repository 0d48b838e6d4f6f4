"""Runs a job that has `results`: what is published there is done, and the rest may run anywhere."""

import logging
import time
from contextlib import suppress

from crawler.common import exit_codes
from crawler.fleet.dispatch import LONGEST_SILENCE, Attempt, Dispatcher
from crawler.fleet.job_id import JobId
from crawler.fleet.node import Node, NodeError
from crawler.fleet.results import JobRun, Part, Results, ResultsError
from crawler.fleet.schedule_file import Job
from crawler.fleet.totals import Totals

logger = logging.getLogger(__name__)

_UNPUBLISHED = Totals(exit_codes.CRASH, error="its result was not published; its log says why")


class ResultsDispatcher(Dispatcher):
    """Only the time since each shard was last heard of is in memory; a restart resets it."""

    def __init__(self, nodes: list[Node], job: Job) -> None:
        super().__init__(nodes, job)
        self._results = Results.of_job(job.results, job.name)
        self._run: JobRun | None = None
        self._is_over = False  # The run is whole, and no retry is to come.
        self._is_blind = False  # `results` cannot be read at the moment.
        self._read_at = time.monotonic()
        self._heard_at: dict[int, float] = {}  # When each shard was last accounted for.
        self._sent: set[tuple[int, int]] = set()  # Shard and number.
        self._cancelled: set[tuple[Node, JobId]] = set()

    def poll(self) -> None:
        """The nodes come first: a job that they call finished has published by then."""
        super().poll()
        known = self._run.name if self._run else ""
        if not self._is_over or any(attempt.run > known for attempt in self.attempts):
            self._read_results()
        if self._run and not self._is_blind:
            self._drop_late_attempts(self._run)

    def start(self, run: str) -> bool:
        try:
            self._results.begin(run, self.job.shards, len(self.job.retry_after))
        except ResultsError as error:
            logger.error("%s is not started. %s", self.job.name, error)
            return False
        self._follow(JobRun(run, self.job.shards, len(self.job.retry_after), []))
        return super().start(run)

    @property
    def is_busy(self) -> bool:
        """A shard whose node has fallen silent may well be running still."""
        return self.is_running or any(
            self._run and not self._outcome(self._run, shard) and self._has_patience(shard)
            for shard in self._heard_at
        )

    @property
    def run_to_join(self) -> str | None:
        running = {attempt.run for attempt in self.attempts if attempt.totals is None}
        return self._run.name if self._run and self._run.name in running else None

    def latest(self, run: str | None = None) -> list[Attempt]:
        if not (current := self._run) or run not in (None, current.name):
            return []
        return list(filter(None, (self._outcome(current, shard) for shard in self._heard_at)))

    def tend(self, run: str | None = None) -> bool:
        if self._is_blind:
            return time.monotonic() < self._read_at + LONGEST_SILENCE
        if not (current := self._run) or run not in (None, current.name):
            return False
        expected = [self._tend_shard(current, shard) for shard in self._heard_at]
        self._is_over = current.is_settled
        return any(expected)

    def _tend_shard(self, run: JobRun, shard: int) -> bool:
        """Return whether more is to come of it."""
        last, now = run.last(shard), time.monotonic()
        if listed := self._unpublished(run, shard):
            self._heard_at[shard] = now
            is_running = any(attempt.totals is None for attempt in listed)
            return is_running or self.restart_if_killed(max(listed, key=lambda each: each.number))
        number = last.number + 1 if last else 0
        is_silent = now >= self._heard_at[shard] + self.job.takeover_after
        if last:
            done = self._attempt_of(run, last)
            if (wait := self.time_to_retry(done)) is None:
                return False
            is_home_up = done.node in self.load
            if is_home_up and (is_silent or (shard, number) not in self._sent):
                self._heard_at[shard] = now
                return wait > 0 or self.retry(done)
            if wait > 0:  # Patience begins to run out only when the retry is due.
                self._heard_at[shard] = max(self._heard_at[shard], now - self.job.takeover_after)
                return True
        if is_silent and self.load:
            logger.warning("%s: no node has shard %d, so it runs again.", self.job.name, shard)
            self.crawl(run.name, shard, number)
        return self._has_patience(shard)

    def send(self, attempt: Attempt, spider: str, arguments: dict[str, str], **more: str) -> bool:
        more |= {"POLITE_RESULTS": self.job.results, "POLITE_NODE": attempt.node.url}
        if is_taken := super().send(attempt, spider, arguments, **more):
            self._heard_at[attempt.shard] = time.monotonic()
            self._sent.add((attempt.shard, attempt.number))
        return is_taken

    def nodes_for(self, job_id: JobId) -> list[Node]:
        """Until a whole run is published, the previous one may be on a node only."""
        with suppress(ResultsError):
            if next(self._results.whole_runs(), None):
                return sorted(self.load, key=self.load.__getitem__)
        return super().nodes_for(job_id)

    def _has_patience(self, shard: int) -> bool:
        """Say whether to go on waiting for a shard. That ends if no node takes it for long."""
        return time.monotonic() < self._heard_at[shard] + self.job.takeover_after + LONGEST_SILENCE

    def _read_results(self) -> None:
        try:
            run = next(self._results.runs(), None)
        except ResultsError as error:
            if not self._is_blind:
                logger.warning("%s", error)
            self._is_blind = True
        else:
            self._is_blind, self._read_at = False, time.monotonic()
            self._follow(run if run and run.shards == self.job.shards else None)

    def _follow(self, run: JobRun | None) -> None:
        if not (run and self._run and run.name == self._run.name):
            shards = range(1, run.shards + 1) if run else ()
            self._heard_at, self._sent = dict.fromkeys(shards, time.monotonic()), set()
        self._run, self._is_over = run, False

    def _drop_late_attempts(self, run: JobRun) -> None:
        """Cancel the jobs whose result could no longer count, to spare the site their requests."""
        for attempt in [a for a in self.attempts if a.totals is None and _is_late(a, run)]:
            self.attempts.remove(attempt)
            if (key := (attempt.node, self.id_of(attempt))) not in self._cancelled:
                self._cancelled.add(key)
                logger.info("%s on %s is too late, and is stopped.", key[1], attempt.node.url)
                with suppress(NodeError):
                    attempt.node.cancel(str(key[1]))

    def _unpublished(self, run: JobRun, shard: int) -> list[Attempt]:
        """Return what the nodes have of a shard, beyond what it has published."""
        done = last.number if (last := run.last(shard)) else -1
        return [a for a in self.attempts if a[:2] == (run.name, shard) and a.number > done]

    def _outcome(self, run: JobRun, shard: int) -> Attempt | None:
        if listed := self._unpublished(run, shard):
            attempt = max(listed, key=lambda each: each.totals is None)
            is_good = attempt.totals and attempt.totals.has_finished
            return attempt._replace(totals=_UNPUBLISHED) if is_good else attempt
        return self._attempt_of(run, best) if (best := run.best(shard)) else None

    def _attempt_of(self, run: JobRun, part: Part) -> Attempt:
        node = next((node for node in self.nodes if node.url == part.node), Node(part.node))
        return Attempt(run.name, part.shard, part.number, node, part.totals)


def _is_late(attempt: Attempt, run: JobRun) -> bool:
    """Say whether a newer run has begun, or another node has published this result.

    The job that has published is not late: it goes on for a moment, to send the job's message.
    """
    if attempt.run != run.name:
        return attempt.run < run.name
    rivals = (part for part in run.parts if (part.shard, part.number) == attempt[1:3])
    return any(part.node != attempt.node.url for part in rivals)
