"""KEEP_RUNS: once a run has finished, the oldest ones in history/ are deleted."""

import logging

from scrapy.crawler import Crawler

from crawler.changes.compare import needed_runs
from crawler.ledger import folder
from crawler.ledger.run import Run
from crawler.signals import run_summarised

logger = logging.getLogger(__name__)


class History:
    def __init__(self, crawler: Crawler, run: Run, keep: int) -> None:
        self._run, self._keep = run, keep
        crawler.signals.connect(self._prune, run_summarised)

    def _prune(self) -> None:
        run = self._run
        if not (run.keeps_ledger and run.ledger.run.finished):
            return
        needed = needed_runs(run.previous)
        try:
            for earlier in folder.runs_in_history(run.place.folder)[self._keep :]:
                if earlier.resolve() not in needed:
                    folder.delete_run(earlier)
        except OSError as error:
            logger.warning("KEEP_RUNS: an earlier run cannot be deleted: %s.", error)
