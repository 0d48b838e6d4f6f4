"""The new run, written in a folder of its own by the parts that write any run."""

import shlex
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from crawler.budget.gate import Gate
from crawler.budget.stores import open_store
from crawler.core import config
from crawler.extensions.feeds import Feeds
from crawler.extensions.pacer import ScrapyLoop
from crawler.extensions.progress import Progress
from crawler.extensions.recorder import Recorder
from crawler.extensions.summary import Summary
from crawler.items import FailedUrl
from crawler.ledger import folder
from crawler.ledger.database import Entry, Ledger, State
from crawler.ledger.plan import RunPlan
from crawler.ledger.run import Run
from crawler.pipelines.failed import FailedUrlPipeline
from crawler.reporting.summary import KeptPages, RunSummary


class DraftRun(Run):
    """Its ledger begins with the notes of the run that it is to replace."""

    def __init__(self, plan: RunPlan, draft: Path) -> None:
        self.final_plan = plan
        super().__init__(replace(plan, folder=draft, job_folder=None, keeps_pages=False), str)

    @property
    def previous(self) -> Path | None:
        path = self.ledger.notes.previous
        return self.final_plan.folder / path if path else None

    def _open_ledger(self, held: ExitStack) -> Ledger:
        ledger = Ledger(self.plan.ledger)
        held.callback(ledger.close)
        return ledger

    def _note_the_run(self) -> None:
        notes, plan = self.ledger.notes, self.plan
        notes.arguments, notes.column_types = plan.arguments, plan.column_types
        notes.tallies = notes.tallies | {"items": 0, "repeated_rows": 0}
        notes.row_key = list(plan.row_key or ())


class DraftRecorder(Recorder):
    """There are no item pipelines, and an error of the disk is raised."""

    def commit(self) -> None:
        self.backlog.objects.save()
        self.ledger.notes.tallies = asdict(self.tallies)
        self.run.commit()

    def _record_failure(self, entry: Entry, failure: FailedUrl) -> None:
        failure.url, failure.id = entry.url, entry.id
        failure.request = failure.request or self.backlog.first_request(entry)
        with suppress(DropItem):
            FailedUrlPipeline(self.run).process_item(failure)


class DraftSummary(Summary):
    """It tells of no requests, since none is made."""

    def __init__(self, crawler: Crawler, recorder: Recorder, run: DraftRun) -> None:
        gate = Gate(config.read_limits(crawler.settings), open_store("memory"), ScrapyLoop())
        progress, feeds = Progress(crawler, gate, recorder), Feeds(crawler, recorder)
        super().__init__(crawler, gate, recorder, progress, feeds, is_ours=True)
        self._final_plan = run.final_plan

    def write(self) -> RunSummary:
        """Bring changes.jsonl up to date too. Raises one of WRITE_ERRORS."""
        plan = replace(self._final_plan, command=shlex.split(self._run.ledger.notes.command))
        command = plan.retry_command() if self._count(State.FAILED) else []
        summary = self._summarise("finished", is_finished=True, command=command)
        self._write(summary)
        for name in (folder.SUMMARY, folder.REPORT, *[folder.CHANGES] * bool(plan.row_key)):
            if not (self._plan.folder / name).exists():  # A crawl only logs this.
                raise OSError(f"{name} could not be written")
        return summary

    def _kept_pages(self) -> KeptPages:
        size, tallies = (
            (self._final_plan.folder / folder.PAGES).stat().st_size,
            self._recorder.tallies,
        )
        return KeptPages(size, tallies.unchanged, tallies.bytes_saved)
