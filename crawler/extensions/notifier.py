"""Tells NOTIFY of a bad end, a redesign or changed rows."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from scrapy.crawler import Crawler

from crawler.changes.key import Comparison
from crawler.changes.message import Message, compose
from crawler.changes.notify import Told
from crawler.changes.outbox import Outbox
from crawler.extensions.lifecycle import give_way
from crawler.job.job import Job
from crawler.ledger import folder
from crawler.ledger.folder import Row, read_rows
from crawler.ledger.plan import digest_of
from crawler.ledger.records import RunRecord
from crawler.ledger.run import WRITE_ERRORS, Run
from crawler.listing.choice import ChoiceRecord
from crawler.reporting.summary import RunSummary, about_shortfall
from crawler.signals import run_summarised

logger = logging.getLogger(__name__)


class Notifier:
    """What has been told is noted in the ledger, so that a retry tells only what it adds."""

    def __init__(self, crawler: Crawler, run: Run, urls: list[str]) -> None:
        self._run, self._urls = run, urls
        self._told, self._comparison = Told(run.ledger), Comparison(run.ledger)
        self._told.owes_news |= not (run.work.is_retry or run.ledger.run.is_compared)
        job = getattr(getattr(crawler.spider, "source", None), "job", None)
        if isinstance(job, Job) and job.recipe and job.settings.get("NOTIFY"):
            self._told.notifying_recipe = str(job.recipe.resolve())
        crawler.signals.connect(self._tell, run_summarised)

    async def _tell(self, summary: RunSummary) -> None:
        run = self._run
        try:
            outbox = Outbox(run.place.folder)
            if run.previous and run.ledger.run.finished and not run.work.is_retry:
                self._take_over(outbox, run.previous.resolve())
            if message := self._message(summary):
                outbox.add(message)
            with suppress(*WRITE_ERRORS):  # A full disk is worth a message, too.
                self._note_as_told(summary)
            await outbox.deliver(self._urls, give_way)
        except WRITE_ERRORS as error:
            logger.warning("NOTIFY failed: %s.", error)

    def _message(self, summary: RunSummary) -> Message | None:
        run, details = self._run, list(about_shortfall(summary.incomplete))
        if summary.next_command and (summary.incomplete or ChoiceRecord(run.ledger).mended):
            details.append(f"Try: {summary.next_command}")
        return compose(
            asdict(summary),
            self._changes(summary),
            self._comparison.key,
            name=run.command.scrapyd_job or summary.spider,
            place=str(run.place.folder.resolve()),
            is_redesigned=any(map(self._is_news, self._signs_of_redesign(summary))),
            details=details,
            hide=run.command.secrets.hide,
        )

    def _take_over(self, outbox: Outbox, previous: Path) -> None:
        """The previous run may have left messages, or have been killed before it wrote its own."""
        with suppress(OSError):
            outbox.take_over(previous.parents[1] if previous.parent.name == "history" else previous)
        if not (Told.of_run(previous).owes_news and RunRecord.of_run(previous).previous):
            return
        summary = {"exit_code": 0, "failed": 0, "hosts": {}}
        changes, key = read_rows(previous / folder.CHANGES), Comparison.of_run(previous).key
        name, hide = self._run.work.spider, self._run.command.secrets.hide
        if message := compose(summary, changes, key, name=name, place=str(previous), hide=hide):
            outbox.add(message)

    def _signs_of_redesign(self, summary: RunSummary) -> list[object]:
        """Return columns that are lost, the way to the next page, or a new choice of selectors."""
        return [
            *summary.table.emptied,
            *[("paging",)] * self._comparison.has_lost_paging,
            *[("choice",)] * ChoiceRecord(self._run.ledger).is_redesigned,
        ]

    def _changes(self, summary: RunSummary) -> Iterator[Row]:
        """A first run has only rows that are new, and no news."""
        if summary.changes and self._run.previous:
            changes = read_rows(self._run.place.folder / folder.CHANGES)
            yield from filter(self._is_news, changes)

    def _is_news(self, what: object) -> bool:
        return not self._told.news[digest_of(what)[:24]]

    def _note_as_told(self, summary: RunSummary) -> None:
        for told in (self._signs_of_redesign(summary), self._changes(summary)):
            for what in told:
                self._told.news[digest_of(what)[:24]] = 1
        self._told.owes_news = False
        self._run.ledger.commit()
