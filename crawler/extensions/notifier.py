"""Tells NOTIFY of a bad end, a redesign or changed rows."""

import logging
from collections.abc import Iterator

from scrapy.crawler import Crawler

from crawler.changes import notify
from crawler.changes.key import Comparison
from crawler.changes.notify import about_changes, inert
from crawler.common import exit_codes
from crawler.common.text import counted
from crawler.extensions.lifecycle import give_way
from crawler.job.job import Job
from crawler.ledger import folder
from crawler.ledger.folder import Row, read_rows
from crawler.ledger.plan import digest_of
from crawler.ledger.run import WRITE_ERRORS, Run
from crawler.reporting.summary import RunSummary, about_shortfall
from crawler.signals import run_summarised

logger = logging.getLogger(__name__)

HOSTS_NAMED = 2


class Notifier:
    """What has been told is noted in the ledger, so that a retry tells only what it adds."""

    def __init__(self, crawler: Crawler, run: Run, urls: list[str]) -> None:
        self._run, self._urls = run, urls
        self._told, self._comparison = notify.Told(run.ledger), Comparison(run.ledger)
        job = getattr(getattr(crawler.spider, "source", None), "job", None)
        if isinstance(job, Job) and job.recipe and job.settings.get("NOTIFY"):
            self._told.notifying_recipe = str(job.recipe.resolve())
        crawler.signals.connect(self._tell, run_summarised)

    async def _tell(self, summary: RunSummary) -> None:
        is_bad = any(map(self._is_news, self._losses(summary)))
        is_bad |= summary.exit_code != exit_codes.DONE
        lines = about_changes(self._changes(summary), self._comparison.key)
        if not (is_bad or lines):
            return
        if is_bad or summary.failed:
            totals = f"{summary.ok:,} ok, {summary.failed:,} failed"
            lines.insert(0, f"{summary.verdict}: {totals}; {counted(summary.items, 'item')}.")
        if summary.incomplete:
            lines[1:1] = [*about_shortfall(summary.incomplete), f"Try: {summary.next_command}"]
        lines.append(f"In {self._run.place.folder.resolve()}")
        hosts = ", ".join(list(summary.hosts)[:HOSTS_NAMED])
        title = f"{self._run.command.scrapyd_job or summary.spider}: {hosts}".removesuffix(": ")
        try:
            taken = await notify.send(
                self._urls,
                give_way,
                title=inert(title),
                body="\n".join(inert(self._run.command.secrets.hide(line)) for line in lines),
                notify_type="failure" if is_bad else "info",
            )
            for number in (number for number, is_taken in enumerate(taken, 1) if not is_taken):
                logger.warning("NOTIFY: URL %d did not take the message.", number)
            if any(taken):
                self._note_as_told(summary)
        except WRITE_ERRORS as error:
            logger.warning("NOTIFY failed: %s.", error)

    def _losses(self, summary: RunSummary) -> list[object]:
        """Return what a redesign seems to have cost: columns, or the way to the next page."""
        return [*summary.table.emptied, *[("paging",)] * self._comparison.has_lost_paging]

    def _changes(self, summary: RunSummary) -> Iterator[Row]:
        """A first run has only rows that are new, and no news."""
        if summary.changes and self._run.previous:
            changes = read_rows(self._run.place.folder / folder.CHANGES)
            yield from filter(self._is_news, changes)

    def _is_news(self, what: object) -> bool:
        return not self._told.news[digest_of(what)[:24]]

    def _note_as_told(self, summary: RunSummary) -> None:
        for told in (self._losses(summary), self._changes(summary)):
            for what in told:
                self._told.news[digest_of(what)[:24]] = 1
        self._run.ledger.commit()
