"""Starts jobs and their retries.

The scheduler keeps no state of its own: a job's id on scrapyd says which run, shard and attempt it
is, and its totals say how it ended. So a scheduler that restarts goes on where it was.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple, NoReturn

from crawler.common import exit_codes
from crawler.common.text import iso_time, printable
from crawler.common.urls import without_password
from crawler.fleet.job_id import JobId, new_run_name
from crawler.fleet.node import Node, NodeError
from crawler.fleet.schedule_file import Job
from crawler.fleet.totals import Totals
from crawler.secrets.lifting import Lifted

logger = logging.getLogger(__name__)

POLL_ONCE = 1.0
POLL_FOREVER = 5.0
LONGEST_SILENCE = 300.0  # How long --once waits for a shard that no node knows of.
MOST_STARTS = 3  # Of a job that is killed each time.
_WORST_FIRST = (exit_codes.CRASH, exit_codes.USAGE, exit_codes.UNFINISHED, exit_codes.BAD_END)
_SECRET_SETTINGS: dict[str, tuple[Callable[[str], bool], str]] = {
    "NOTIFY": (
        lambda value: "://" in value and "${" not in value,
        'Write NOTIFY = "${NOTIFY}", and set that variable',
    ),
    "THROTTLE_STORE": (
        lambda value: without_password(value) != value or "password=" in value,
        "Leave the password out, and set THROTTLE_STORE_PASSWORD",
    ),
}
_CRASHED = Totals(exit_codes.CRASH, error="it ended without writing its totals")
_KILLED = Totals(exit_codes.CRASH, error="it was killed, or died before it wrote its totals")


class Attempt(NamedTuple):
    """One job on scrapyd: a shard of a run, or a retry of that shard."""

    run: str
    shard: int
    number: int  # 0 for the crawl, then 1, 2… for its retries.
    node: Node
    totals: Totals | None  # None until it has finished.


class Dispatcher:
    """Starts the runs and retries of one job of the schedule, and follows them."""

    def __init__(self, nodes: list[Node], job: Job) -> None:
        self.job, self.nodes = job, nodes
        for name, (is_secret, advice) in _SECRET_SETTINGS.items():
            if is_secret(job.settings.get(name, "")):
                problem = f"scrapyd logs the settings of a job, and {name} holds a secret"
                logger.warning("%s: %s. %s for the daemon.", job.name, problem, advice)
        if Lifted(job.arguments).secrets:
            problem = "scrapyd logs the arguments of a job, and these hold a secret"
            logger.warning("%s: %s. Write ${VAR}, and set it for the daemon.", job.name, problem)
        self._totals: dict[tuple[Node, str], Totals] = {}
        self.load: dict[Node, int] = {}  # Of the nodes that answered.
        self.down: set[Node] = set()
        self.attempts: list[Attempt] = []

    def poll(self) -> None:
        """Ask every node what it has of this job."""
        self.attempts, self.load, earlier, self._totals = [], {}, self._totals, {}
        for node in self.nodes:
            try:
                jobs = node.jobs()
                self.attempts += self._attempts_on(node, jobs, earlier)
            except NodeError as error:
                if node not in self.down:
                    logger.warning("%s It is passed over.", error)
                self.down.add(node)
            else:
                self.down.discard(node)
                self.load[node] = sum(state != "finished" for state, _ in jobs)

    def start(self, run: str) -> bool:
        """Start a run's shards, and return whether any started."""
        for shard in range(1, self.job.shards + 1):
            if not self.crawl(run, shard, 0):
                return shard > 1
        return True

    def crawl(self, run: str, shard: int, number: int) -> bool:
        """Start a shard on the best node that takes it."""
        job = self.job
        for node in self.nodes_for(JobId(job.name, run, shard, job.shards)):
            if self.send(Attempt(run, shard, number, node, None), job.spider, job.share(shard)):
                return True
        logger.error("%s: no node took shard %d of %d.", job.name, shard, job.shards)
        return False

    @property
    def is_busy(self) -> bool:
        """Whether the last run may still be going on, so that cron must not start another."""
        return self.is_running

    @property
    def is_running(self) -> bool:
        return any(attempt.totals is None for attempt in self.attempts)

    @property
    def run_to_join(self) -> str | None:
        """The run that --once follows to its end, where it would otherwise refuse to start."""
        return None

    def latest(self, run: str | None = None) -> list[Attempt]:
        """Return the last attempt of each shard of a run; by default, of the newest run."""
        run = run or max((attempt.run for attempt in self.attempts), default="")
        ordered = sorted(self.attempts, key=lambda attempt: attempt[:3])
        return list({attempt.shard: attempt for attempt in ordered if attempt.run == run}.values())

    def tend(self, run: str | None = None) -> bool:
        """Start what is due. Return whether anything has just started, or is still to come."""
        expected = False
        for attempt in self.latest(run):
            expected |= self.restart_if_killed(attempt)
            if (wait := self.time_to_retry(attempt)) is not None:
                expected |= wait > 0 or self.retry(attempt)
        return expected

    def restart_if_killed(self, attempt: Attempt) -> bool:
        """Send it again with the same id. That names its folder, so it resumes where it was."""
        job, again = self.job, attempt._replace(totals=None)
        own = [a for a in self.attempts if a[:2] == attempt[:2] and a.node == attempt.node]
        starts = sum(each.number == attempt.number for each in own)
        if attempt.totals is not _KILLED or starts >= MOST_STARTS:
            return False
        logger.warning("%s was killed, so it is started again.", self.id_of(attempt))
        for before in own:
            if before.number == attempt.number - 1 and before.totals and before.totals.wants_retry:
                return self.retry(before)
        return self.send(again, job.spider, job.share(attempt.shard))

    def time_to_retry(self, attempt: Attempt) -> float | None:
        """Return the seconds until an attempt's retry is due, if it is to have one."""
        totals, delays = attempt.totals, self.job.retry_after[attempt.number :]
        if not (totals and delays and totals.wants_retry and totals.finished_at):
            return None
        return float(delays[0] - (datetime.now(UTC) - totals.finished_at).total_seconds())

    def retry(self, done: Attempt) -> bool:
        """Fetch what failed. A list that is short with no failure is crawled again."""
        assert done.totals
        job, attempt = self.job, done._replace(number=done.number + 1, totals=None)
        if done.totals.failed:
            return self.send(attempt, "retry", {"file": f"{done.totals.folder}/failed.jsonl"})
        # In the same folder it is compared with the short run, whose changes have been told.
        place = {} if job.results else {"OUTPUT_DIR": done.totals.folder}
        return self.send(attempt, job.spider, job.share(done.shard), **place)

    def id_of(self, attempt: Attempt) -> JobId:
        return JobId(self.job.name, attempt.run, attempt.shard, self.job.shards, attempt.number)

    def nodes_for(self, job_id: JobId) -> list[Node]:
        """The node with the shard's latest finished run comes first, then the least busy."""
        finished_at: dict[Node, float] = {}
        for node in self.load if len(self.load) > 1 else ():
            with suppress(NodeError):
                if (totals := node.totals(self.job.spider, job_id.series)) and totals.finished_at:
                    finished_at[node] = totals.finished_at.timestamp()
        return sorted(self.load, key=lambda node: (-finished_at.get(node, 0), self.load[node]))

    def send(self, attempt: Attempt, spider: str, arguments: dict[str, str], **more: str) -> bool:
        """Schedule an attempt on its node, with `more` settings. Return whether it was taken."""
        job_id = str(self.id_of(attempt))
        try:
            attempt.node.start(job_id, spider, arguments, self.job.settings | more)
        except NodeError as error:
            logger.warning("%s was not started. %s", job_id, error)
            return False
        logger.info("Started %s on %s.", job_id, attempt.node.url)
        self.load[attempt.node] = self.load.get(attempt.node, 0) + 1
        self.attempts.append(attempt)
        return True

    def _attempts_on(
        self,
        node: Node,
        jobs: list[tuple[str, dict[str, Any]]],
        earlier: dict[tuple[Node, str], Totals],
    ) -> list[Attempt]:
        """Return a node's unfinished attempts, and the finished ones of its newest run."""
        parsed = ((JobId.parse(job["id"]), state, job) for state, job in jobs)
        ours = [(id, state, job) for id, state, job in parsed if id and id.name == self.job.name]
        newest = max((id.run for id, _, _ in ours), default="")
        # On a node that keeps no logs, no job can leave its totals, killed or not.
        if_none = _KILLED if any(job.get("log_url") for _, job in jobs) else _CRASHED
        attempts = []
        for id, state, job in ours:
            key, totals = (node, job["id"]), None
            if state == "finished":
                if id.run != newest:
                    continue
                totals = earlier.get(key) or node.totals(job["spider"], job["id"]) or if_none
                if totals is not _KILLED:  # Its next start will write them under the same id.
                    self._totals[key] = totals
            attempts.append(Attempt(id.run, id.shard, id.retry, node, totals))
        return attempts


def run_once(dispatcher: Dispatcher) -> int:
    """Run a job and its retries, print the totals, and return the worst exit code."""
    job = dispatcher.job
    dispatcher.poll()
    if run := dispatcher.run_to_join:
        logger.info("%s is still running, so that run is followed to its end.", job.name)
    elif dispatcher.is_running:
        logger.error("%s is still running, so it is not started again.", job.name)
        return exit_codes.UNFINISHED
    elif not dispatcher.start(run := new_run_name()):
        return exit_codes.CRASH
    started, heard_at = dispatcher.latest(run), time.monotonic()
    while True:
        time.sleep(POLL_ONCE)
        dispatcher.poll()
        if not (is_missing := len(dispatcher.latest(run)) < len(started)):
            heard_at = time.monotonic()
        # scrapyd lists a job nowhere for a moment, between its queue and its process.
        patience = LONGEST_SILENCE if dispatcher.down & {a.node for a in started} else 5 * POLL_ONCE
        awaited = is_missing and time.monotonic() < heard_at + patience
        if not (dispatcher.tend(run) or dispatcher.is_running or awaited):
            return _report(job, dispatcher.latest(run))


def run_forever(dispatchers: list[Dispatcher]) -> NoReturn:
    """Start each job by its cron line, and each retry when it is due."""
    jobs = [dispatcher.job for dispatcher in dispatchers]
    due = {job.name: job.next_start(datetime.now(UTC)) for job in jobs}
    for name, moment in due.items():
        when = f"next at {iso_time(moment)}" if moment else "has no cron line"
        logger.info("%s: %s.", name, when)
    reported: set[tuple[str, str, int, int]] = set()  # A node that comes and goes is no news.
    while True:
        for dispatcher in dispatchers:
            job, now = dispatcher.job, datetime.now(UTC)
            dispatcher.poll()
            latest = dispatcher.latest()
            # A job without a cron line belongs to --once, which starts its retries itself.
            busy = (job.cron and dispatcher.tend()) or dispatcher.is_busy
            news = {(job.name, *attempt[:3]) for attempt in latest} - reported
            if news and not busy:
                reported |= news
                _report(job, latest)
            if (moment := due[job.name]) and moment <= now:
                due[job.name] = job.next_start(now)
                if dispatcher.is_busy:
                    logger.warning("%s is still running, so it is not started again.", job.name)
                else:
                    dispatcher.start(new_run_name())
        waits = [(moment - datetime.now(UTC)).total_seconds() for moment in due.values() if moment]
        time.sleep(max(min([POLL_FOREVER, *waits]), 0))


def _report(job: Job, attempts: list[Attempt]) -> int:
    """Print each shard's result and the sums, and return the worst exit code."""
    results = [attempt.totals or _CRASHED for attempt in attempts]
    for attempt, totals in zip(attempts, results, strict=True):
        place = printable(totals.folder or totals.error)
        print(f"Shard {attempt.shard} on {attempt.node.url}: exit {totals.exit_code}, {place}")
    codes = {totals.exit_code for totals in results}
    if len(attempts) < job.shards:
        codes.add(exit_codes.CRASH)
    code = next((code for code in _WORST_FIRST if code in codes), exit_codes.DONE)
    figures = ", ".join(
        f"{sum(getattr(totals, name) for totals in results)} {name}"
        for name in ("ok", "failed", "skipped", "pending", "items")
    )
    print(f"{job.name}: {figures}; {len(attempts)} of {job.shards} shards; exit {code}", flush=True)
    return code
