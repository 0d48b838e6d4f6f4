"""What a scheduled run does at its end: it publishes its result, and clears old ones away."""

import logging

from scrapy.crawler import Crawler

from crawler import config
from crawler.changes.compare import needed_runs
from crawler.extensions.job_message import JobMessage
from crawler.extensions.publisher import publish
from crawler.fleet import pruning
from crawler.fleet.copies import PUBLISHED_AS
from crawler.fleet.job_id import JobId
from crawler.fleet.results import Results, ResultsError
from crawler.fleet.series import Series
from crawler.fleet.totals import Totals, write_totals
from crawler.ledger.run import WRITE_ERRORS, Run
from crawler.reporting.summary import RunSummary
from crawler.signals import run_summarised

logger = logging.getLogger(__name__)


class ScheduledRun:
    def __init__(self, crawler: Crawler, run: Run, job: JobId, notify_urls: list[str]) -> None:
        self._run, self._job, self._urls = run, job, notify_urls
        self._settings = settings = crawler.settings
        self.has_results = bool(settings["POLITE_RESULTS"])  # Then the job has one message.
        pages = settings.getint("POLITE_RUNS_WITH_PAGES") or None
        self._keep = pruning.Keep(config.runs_to_keep(settings, is_our_spider=True), pages)
        Series(run.ledger).series = job.series
        (run.place.folder / PUBLISHED_AS).unlink(missing_ok=True)  # A retry will change it.
        crawler.signals.connect(self._ended, run_summarised)

    async def _ended(self, summary: RunSummary) -> None:
        is_finished = self._run.keeps_ledger and Totals(summary.exit_code).has_finished
        if self.has_results and not await self._hand_in(summary, is_finished):
            return
        if is_finished:
            # By this the scheduler finds the node again, even after scrapyd has forgotten the job.
            write_totals(self._job.series, exit_code=summary.exit_code)
            try:
                self._prune_here()
            except OSError as error:
                logger.warning("Earlier runs cannot be cleared away: %s.", error)

    def _prune_here(self) -> None:
        place, previous = self._run.place.folder, self._run.previous
        if self._keep.pages:
            spared = previous if self._settings["PREVIOUS_DIR"] else None
            pruning.prune_pages(place, self._job, self._keep.pages, spared)
        if self._keep.runs is not None:
            pruning.prune_runs(place, self._job, self._keep.runs, needed_runs(previous))

    async def _hand_in(self, summary: RunSummary, is_finished: bool) -> bool:
        """Return whether the result is published."""
        job, results = self._job, Results.of_job(self._settings["POLITE_RESULTS"], self._job.name)
        message = JobMessage(results, job, self._urls, self._run.command.secrets)
        try:
            if not is_finished:
                if results.is_wanted(job):
                    await message.tell_trouble(f"{summary.verdict}, so the run is not whole.")
                return False
            if not publish(results, job, self._settings["POLITE_NODE"], self._run, summary):
                logger.warning("Another run of this shard came first, so this one does not count.")
                return False
        except (ResultsError, *WRITE_ERRORS) as error:
            logger.error("The result is not published. %s", error)
            await message.tell_trouble(f"Its result is not published. {error}")
            return False
        logger.info("The result is published in %s.", results.place)
        try:
            run = next(results.runs(), None)
            if run and run.name == job.run and run.is_whole and await message.tell_news(run):
                pruning.prune_results(results, run, self._keep)
        except (ResultsError, *WRITE_ERRORS) as error:
            logger.warning("The message and the clearing up are left to the next run. %s", error)
        return True
