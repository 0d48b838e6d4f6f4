"""Writes outcomes and items down, and commits them in batches."""

import json
import logging
from collections.abc import Callable
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

from crawler.common.text import printable
from crawler.common.urls import without_password
from crawler.extensions.pacer import Pacer
from crawler.items import FailedUrl, FetchedUrl, Outcome, SkippedUrl
from crawler.ledger.backlog import Backlog
from crawler.ledger.database import Entry, State
from crawler.ledger.run import WRITE_ERRORS, Run
from crawler.pipelines.failed import FailedUrlPipeline
from crawler.pipelines.results import ResultsPipeline
from crawler.service import Service

logger = logging.getLogger(__name__)

COMMIT_EVERY = 0.25
FAILURES_LOGGED = 50

Scraped = tuple[bytes, Any]  # An item's line, and the item if a feed wants it.


class Recorder(Service):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        assert crawler.spider
        self._pacer = pacer = Pacer.from_crawler(crawler)
        plan = vars(crawler.spider)["run_plan"]
        self.run = Run(plan, lambda stored: pacer.key_of(json.loads(stored)["url"]))
        self.ledger = self.run.ledger
        fingerprint = crawler.request_fingerprinter.fingerprint
        self.backlog = Backlog(self.ledger, crawler.spider, fingerprint, pacer.key_of)
        # Numbers that are committed with the outcomes, and so survive a resume.
        self.tallies: dict[str, int] = {
            "items": 0,
            "duplicates": 0,
            "start_items": 0,
            "position": 0,
        }
        self.tallies |= self.ledger.note("tallies", {})
        if not self.tallies["position"] and not plan.is_retry:
            self.tallies["duplicates"] = 0  # The start requests are about to be read again.
        self._committed_tallies = dict(self.tallies)
        self.on_commit: Callable[[list[Any]], None] | None = None
        self.broken = False
        self._failed, self._results = FailedUrlPipeline(self.run), ResultsPipeline(self.run)
        self._unfed: list[Any] = []
        self._failures_logged = 0
        self._commits = create_looping_call(self.commit)
        self._commits.start(COMMIT_EVERY, now=False)
        doing = "Resuming the run in" if self.run.resumed else "Output folder:"
        logger.info("%s %s", doing, plan.folder.resolve())

    def record(self, entry: Entry, outcome: Outcome, items: list[Scraped] | None = None) -> None:
        if isinstance(outcome, FetchedUrl):
            self._results.fetched(outcome, entry)
            self.add_items(items or [])
            self.backlog.settle(entry, State.OK, None)
        elif isinstance(outcome, FailedUrl):
            if outcome.request == {}:
                outcome.request = self.backlog.first_request(entry)
            self._failed.process_item(outcome, entry)
            self.backlog.settle(entry, State.FAILED, outcome.reason)
            self._log_failure(entry, outcome)
        else:
            self._results.skipped(outcome, entry)
            self.backlog.settle(entry, State.SKIPPED, outcome.reason)

    def reject(self, text: str, error: str) -> None:
        """Record an input that is not a URL."""
        if entry := self.backlog.add_unsendable(text):
            self.record(entry, FailedUrl("invalid_url", error, request={"method": "GET"}))
        else:
            self.tallies["duplicates"] += 1

    def skip(self, url: str, reason: str) -> None:
        """Record a link that is left alone."""
        if entry := self.backlog.add_unsendable(url):
            self.record(entry, SkippedUrl(reason))

    def add_items(self, items: list[Scraped]) -> None:
        self.tallies["items"] += len(items)
        for line, item in items:
            self._results.scraped(line)
            if self.on_commit:
                self._unfed.append(item)

    def commit(self) -> None:
        if self.broken:
            return
        try:
            if self.tallies != self._committed_tallies:
                self.ledger.set_note("tallies", self.tallies)
            if self.ledger.changed or self.ledger.error:
                self.run.commit()
        except WRITE_ERRORS as error:
            self.broken, self.tallies = True, dict(self._committed_tallies)
            self.run.roll_back()
            self._pacer.stop("write_error", f"Cannot write to {self.run.plan.folder}: {error}.")
            return
        self._committed_tallies = dict(self.tallies)
        if self.on_commit and self._unfed:
            items, self._unfed = self._unfed, []
            self.on_commit(items)

    def end(self, *, complete: bool) -> bool:
        """Make the last commit. Return whether the run has reached its end."""
        if self._commits.running:
            self._commits.stop()
        self.commit()
        if self.broken:
            self.run.roll_back()
            self.tallies = self._committed_tallies
            return False
        if not complete or self.backlog.pending:
            return False
        try:
            self.run.finish()
        except WRITE_ERRORS as error:
            logger.error("Cannot write to %s: %s.", self.run.plan.folder, error)
            return False
        return True

    def _log_failure(self, entry: Entry, failure: FailedUrl) -> None:
        self._failures_logged += 1
        level = logging.WARNING if self._failures_logged <= FAILURES_LOGGED else logging.DEBUG
        if failure.attempts or failure.reason == "invalid_url":
            url = printable(without_password(entry.url), 200)
            logger.log(
                level, "Failed (%s): %s %s", failure.reason, url, without_password(failure.error)
            )
            if self._failures_logged == FAILURES_LOGGED:
                logger.warning("Further failures are only listed in failed.jsonl.")
