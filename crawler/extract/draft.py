"""The run that `extract` makes, written in a folder of its own by the parts that write any run."""

from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from crawler import config
from crawler.budget.gate import Gate
from crawler.budget.stores import open_store
from crawler.changes.key import Comparison
from crawler.extensions.feeds import Feeds
from crawler.extensions.pacer import ScrapyLoop
from crawler.extensions.progress import Progress
from crawler.extensions.recorder import ItemTypes, Recorder
from crawler.extensions.summary import Summary
from crawler.items import FailedUrl
from crawler.ledger import folder
from crawler.ledger.database import Entry, Ledger, State
from crawler.ledger.failed_file import Withheld
from crawler.ledger.plan import Command, Place, Work
from crawler.ledger.run import Run
from crawler.ledger.warc import KeptRecord
from crawler.listing.choice import ChoiceRecord
from crawler.listing.driver import Driver
from crawler.listing.ending import ListRecord
from crawler.listing.frames import UsualDetails
from crawler.pipelines import FailedUrlPipeline
from crawler.reporting.summary import KeptPages, RunSummary


class DraftRun(Run):
    """Its ledger begins with the notes of the run that it is to replace."""

    def __init__(self, work: Work, place: Place, command: Command, draft: Path) -> None:
        super().__init__(work, Place(draft), command, str)
        self.final_place = place

    def _open_ledger(self, held: ExitStack) -> Ledger:
        ledger = Ledger(self.place.ledger)
        held.callback(ledger.close)
        return ledger

    def _note_the_run(self) -> None:
        """Forget what the selectors had a part in, since it is worked out again."""
        ledger, run = self.ledger, self.ledger.run
        full_page = Comparison(ledger).full_page
        for record in (ListRecord, Comparison, ItemTypes, Withheld):
            record(ledger).clear()
        Comparison(ledger).full_page = full_page
        UsualDetails(ledger, Driver()).clear()
        ChoiceRecord(ledger).mended = {}
        KeptRecord(ledger).arguments = self.work.arguments
        run.is_compared, run.failed_mark = False, None
        run.has_files |= self.work.has_files
        run.tallies = run.tallies | {"items": 0, "repeated_rows": 0}


class DraftRecorder(Recorder):
    """There are no item pipelines, and an error of the disk is raised."""

    def commit(self) -> None:
        self.backlog.objects.save()
        self.ledger.run.tallies = asdict(self.tallies)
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

    def write(self) -> RunSummary:
        """Bring changes.jsonl up to date too. Raises one of WRITE_ERRORS."""
        run = self._run
        summary = self._summarise("finished", is_finished=True)
        self._write(summary)
        for name in (folder.SUMMARY, folder.REPORT, *[folder.CHANGES] * run.work.has_key):
            if not (run.place.folder / name).exists():  # A crawl only logs this.
                raise OSError(f"{name} could not be written")
        return summary

    def _has_failures(self) -> bool:
        return bool(self._count(State.FAILED))

    def _mending_command(self) -> list[str]:
        return []

    def _kept_pages(self) -> KeptPages:
        tallies, path = self._recorder.tallies, self._run.final_place.folder / folder.PAGES
        return KeptPages(path.stat().st_size, tallies.unchanged, tallies.bytes_saved)
