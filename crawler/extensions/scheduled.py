"""What a scheduled run does for the next one, once it has finished."""

import logging

from scrapy.crawler import Crawler

from crawler.common.job_totals import write_totals
from crawler.fleet.job_id import JobId
from crawler.fleet.series import Series, prune_pages
from crawler.ledger.run import Run
from crawler.reporting.summary import RunSummary
from crawler.signals import run_summarised

logger = logging.getLogger(__name__)


class ScheduledRun:
    def __init__(self, crawler: Crawler, run: Run, job: JobId) -> None:
        self._run, self._job, self._settings = run, job, crawler.settings
        Series(run.ledger).series = job.series
        crawler.signals.connect(self._ended, run_summarised)

    def _ended(self, summary: RunSummary) -> None:
        if not (self._run.keeps_ledger and self._run.ledger.run.finished):
            return
        # By this the scheduler finds the node again, even after scrapyd has forgotten the job.
        write_totals(self._job.series, exit_code=summary.exit_code)
        if keep := self._settings.getint("POLITE_RUNS_WITH_PAGES"):
            spared = self._run.previous if self._settings["PREVIOUS_DIR"] else None
            try:
                prune_pages(self._run.place.folder, self._job, keep, spared)
            except OSError as error:
                logger.warning("The pages of earlier runs cannot be removed: %s.", error)
