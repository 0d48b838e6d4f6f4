"""One `scrapy extract`, from the lock on the folder to the swap of its files."""

import asyncio
import logging
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.settings import Settings
from scrapy.statscollectors import DummyStatsCollector
from scrapy.utils.misc import build_from_crawler, load_object

from crawler.common.secrets import Secrets
from crawler.common.text import counted, json_line
from crawler.core import config, signals
from crawler.core.lifecycle import Lifecycle
from crawler.ledger import folder
from crawler.ledger.archive import ArchiveError
from crawler.ledger.backlog import Backlog
from crawler.ledger.claim import claim_folder, refuse_foreign_files
from crawler.ledger.database import Ledger, State
from crawler.ledger.notes import Notes
from crawler.ledger.plan import RunPlan
from crawler.ledger.rows import read_rows
from crawler.ledger.run import WRITE_ERRORS
from crawler.ledger.schema import LedgerError
from crawler.ledger.swap import swapping
from crawler.replay import checks
from crawler.replay.arguments import changed, revised
from crawler.replay.draft import DraftRecorder, DraftRun, DraftSummary
from crawler.replay.earlier import EarlierRun
from crawler.replay.pages import KeptPages
from crawler.replay.player import Player
from crawler.replay.spider import ReplaySpider
from crawler.reporting.summary import RunSummary

logger = logging.getLogger(__name__)

UNCHANGED = "The run is left as it was."
_KINDS = {"parse": "list page", "parse_detail": "detail page", "parse_file": "file"}


def extract(settings: Settings, given: dict[str, Any]) -> RunSummary:
    """Raises UsageError, with the run unchanged."""
    plan = RunPlan(ReplaySpider.name, {}, folder=Path(settings["OUTPUT_DIR"] or ".").expanduser())
    plan.job_folder = Path(settings["JOBDIR"]) if settings["JOBDIR"] else None
    if not plan.ledger.is_file():
        raise UsageError(
            f"There is no run in {plan.folder.resolve()}: it has no {folder.LEDGER}. Crawl first, "
            "or give the run's OUTPUT_DIR and, if it had one, its JOBDIR."
        )
    try:
        with ExitStack() as held:
            claim_folder(plan, held)
            return _Extraction(plan, settings, given, held).run()
    except LedgerError as error:
        raise UsageError(f"{plan.ledger} {error}. {UNCHANGED}") from None
    except ArchiveError as error:
        raise UsageError(
            f"{plan.folder / folder.PAGES} cannot be read: {error}. {UNCHANGED} Put back a whole "
            "copy, or crawl again."
        ) from None
    except WRITE_ERRORS as error:
        problem = folder.write_problem(plan.folder, error)
        raise UsageError(f"Cannot write to {plan.folder.resolve()}: {problem}.") from None


class _Extraction:
    def __init__(
        self, place: RunPlan, settings: Settings, given: dict[str, Any], held: ExitStack
    ) -> None:
        with closing(Ledger(place.ledger)) as ledger:
            notes = ledger.notes
            checks.check_run(place, notes)
            self._changed, self._spider = _build_spider(settings, notes, given)
            self._plan = plan = self._spider.run_plan
            plan.folder, plan.job_folder, plan.keeps_pages = place.folder, place.job_folder, True
            self._earlier = held.enter_context(closing(EarlierRun(plan)))
            checks.check_pages(plan, notes, self._earlier)
            self._spider.recall_source(self._earlier)
            refuse_foreign_files(plan, ledger)
            self._items_before = notes.tallies.get("items", 0)
        self._names_items = "items" in given or "items" in self._changed
        is_recoded = "encoding" in self._changed
        pages = KeptPages(plan.folder / folder.PAGES, self._spider, decodes_anew=is_recoded)
        self._pages = held.enter_context(closing(pages))

    def run(self) -> RunSummary:
        with swapping(self._plan) as draft:
            self._earlier.copy_notes(draft / folder.LEDGER)
            with closing(DraftRun(self._plan, draft)) as run:
                summary = asyncio.run(self._write(run))
            self._earlier.close()
        for name in () if self._plan.row_key else (folder.CHANGES, folder.UNCONFIRMED):
            if "key" in self._changed:
                (self._plan.folder / name).unlink(missing_ok=True)
        return summary

    async def _write(self, run: DraftRun) -> RunSummary:
        spider, crawler = self._spider, self._spider.crawler
        recorder = DraftRecorder(crawler, Lifecycle(crawler), run, Backlog(run.ledger, spider, str))
        summary = DraftSummary(crawler, recorder, run)
        notes = run.ledger.notes
        if self._names_items:
            notes.chosen, notes.chosen_for = {}, ""
        if self._plan.arguments.get("items") == "auto" and not notes.chosen:
            await spider.choose_items(self._pages.list_pages(self._earlier.visits()))
        crawler.signals.send_catch_log(
            signals.run_opened, recorder=recorder, has_our_scheduler=False
        )
        run.plan.chosen = self._plan.chosen
        await spider.find_any_rows(self._pages.list_pages(self._earlier.kept()))
        player = Player(spider, recorder, self._earlier, self._pages)
        await player.play()
        self._refuse_if_nothing_matched(player, recorder.tallies.items)
        spider.closed("finished")
        if needed := [counted(n, _KINDS.get(kind, "page")) for kind, n in player.unfetched.items()]:
            # Not a warning of the run's, which would outlast the retry.
            rest = ", and of any pages that follow" * ("parse" in player.unfetched)
            logger.warning("The table is short of %s%s.", " and ".join(needed), rest)
        for text in self._warnings(player):
            crawler.signals.send_catch_log(signals.warning_raised, text=text)
        for line in read_rows(self._plan.folder / folder.OK):
            if (known := run.ledger.find(str(line.get("id")))) and known.state is State.OK:
                run.append(folder.OK, json_line(line))
        recorder.commit()
        return summary.write()

    def _refuse_if_nothing_matched(self, player: Player, items: int) -> None:
        problems = self._spider.misses(self._changed)
        if not (items or player.unfetched) and (player.first_error or self._items_before):
            problems = [f"The selectors give no item. {player.first_error}"]
        elif player.lost and not player.has_paged and "next" in self._changed:
            problems = ["next leads to no second page."]
        if problems:
            text = " ".join(problem.strip() for problem in problems)
            raise UsageError(f"{self._plan.secrets.hide_all(text)} {UNCHANGED}")

    def _warnings(self, player: Player) -> list[str]:
        texts = []
        if player.lost:
            texts.append(
                f"The selectors no longer lead to {counted(player.lost, 'page')} of the run, whose "
                "rows are left out. They are still kept, for another extract."
            )
        if self._spider.settings.getdict("ITEM_PIPELINES"):
            texts.append("extract does not run the project's ITEM_PIPELINES.")
        return texts


def _build_spider(
    settings: Settings, notes: Notes, given: dict[str, Any]
) -> tuple[set[str], ReplaySpider]:
    """Return the names of the arguments that differ from the run's, and the spider."""
    before = notes.arguments
    practice = {"practice": before.pop("practice")} if "practice" in before else {}
    after = revised(before, given)
    crawler = Crawler(ReplaySpider, settings)
    crawler.settings.setdict(config.DEFAULTS, "addon")
    crawler.settings.set("PARSE_PROCESSES", 0, "cmdline")
    crawler.stats = DummyStatsCollector(crawler)
    crawler.spider = spider = ReplaySpider.for_retry(crawler, after, notes.settings)
    fingerprinter = load_object(crawler.settings["REQUEST_FINGERPRINTER_CLASS"])
    crawler.request_fingerprinter = build_from_crawler(fingerprinter, crawler)
    plan = spider.run_plan
    plan.arguments |= practice
    plan.retry_spider = settings.get("POLITE_RETRY_SPIDER", "retry")
    plan.secrets = Secrets({n: settings[n] for n in settings if settings.getpriority(n)}, after)
    return changed(before, after), spider
