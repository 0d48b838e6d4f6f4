"""One `scrapy extract`, from the lock on the folder to the swap of its files."""

import asyncio
import logging
import shlex
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings, Settings
from scrapy.statscollectors import DummyStatsCollector
from scrapy.utils.misc import build_from_crawler, load_object

from crawler import config
from crawler.common.text import counted, json_line
from crawler.extensions.lifecycle import Lifecycle
from crawler.extensions.summary import Warnings
from crawler.extract.draft import DraftRecorder, DraftRun, DraftSummary
from crawler.extract.earlier import EarlierRun
from crawler.extract.kept_pages import KeptPages
from crawler.extract.replay import Replay
from crawler.extraction.survey import TypeSurvey
from crawler.job.arguments import PATHS, normalised, read_recipe
from crawler.job.job import Job
from crawler.job.source import Source
from crawler.job.variables import table
from crawler.ledger import folder
from crawler.ledger.backlog import Backlog
from crawler.ledger.claim import claim_folder, refuse_foreign_files, swapping
from crawler.ledger.database import Ledger, State
from crawler.ledger.folder import read_rows
from crawler.ledger.plan import Command, Place
from crawler.ledger.records import OtherLedger, RunRecord
from crawler.ledger.run import WRITE_ERRORS
from crawler.ledger.schema import LedgerError
from crawler.ledger.warc import ArchiveError, KeptRecord
from crawler.listing.choice import ChoiceRecord
from crawler.reporting.summary import RunSummary
from crawler.secrets.hiding import Secrets
from crawler.secrets.lifting import Lifted
from crawler.spiders.list_pages import ListPagesSpider
from crawler.tasks import Kind

logger = logging.getLogger(__name__)

UNCHANGED = "The run is left as it was."
CRAWL_AGAIN = "Crawl again, without KEEP_PAGES=False; extract then works on that run."
MOST_PASSES = 3
# The other arguments say what is fetched.
CHANGEABLE = {
    *("items", "field", "detail", "type", "types", "follow", "keep", "encoding", "key", "download"),
    *("ignore", "next", "cursor", "more", "total", "empty", "lists"),
}


def extract(settings: Settings, given: dict[str, Any]) -> RunSummary:
    """Raises UsageError, with the run unchanged."""
    job_folder = Path(settings["JOBDIR"]) if settings["JOBDIR"] else None
    place = Place(Path(settings["OUTPUT_DIR"] or ".").expanduser(), job_folder, keeps_pages=True)
    if not place.ledger.is_file():
        raise UsageError(
            f"There is no run in {place.folder.resolve()}: it has no {folder.LEDGER}. Crawl first, "
            "or give the run's OUTPUT_DIR and, if it had one, its JOBDIR."
        )
    try:
        with ExitStack() as held:
            claim_folder(place, held)
            return asyncio.run(_extract(place, settings, given))
    except LedgerError as error:
        raise UsageError(f"{place.ledger} {error}. {UNCHANGED}") from None
    except ArchiveError as error:
        raise UsageError(
            f"{place.folder / folder.PAGES} cannot be read: {error}. {UNCHANGED} Put back a whole "
            "copy, or crawl again."
        ) from None
    except WRITE_ERRORS as error:
        problem = folder.write_problem(place.folder, error)
        raise UsageError(f"Cannot write to {place.folder.resolve()}: {problem}.") from None


async def _extract(place: Place, settings: Settings, given: dict[str, Any]) -> RunSummary:
    """The parts that write a run need an event loop, though nothing here waits."""
    summary = _read_again(place, settings, given, None)
    summary = _settle_auto(place, settings, is_touch_up=False) or summary
    assert summary
    return summary


def bring_up_to_date(place: Place, crawl_settings: Settings) -> None:
    """For a crawl that has just finished, and still holds its folder. Raises UsageError."""
    if has_other_pipelines(crawl_settings):
        raise UsageError("That would pass by the project's ITEM_PIPELINES; crawl again instead.")
    settings = crawl_settings.copy()
    settings.frozen = False
    record = ChoiceRecord(OtherLedger(place.ledger))
    try:
        if record.types:  # A retry has added rows without them.
            _read_again(place, settings, {}, None, is_touch_up=True)
        _settle_auto(place, settings, is_touch_up=True)
    except ArchiveError as error:
        raise UsageError(f"{folder.PAGES} cannot be read: {error}.") from None


def has_other_pipelines(settings: BaseSettings) -> bool:
    pipelines = settings.getdict("ITEM_PIPELINES")
    active = (name for name, priority in pipelines.items() if priority is not None)
    return any(not str(name).startswith("crawler.pipelines.") for name in active)


def _settle_auto(place: Place, settings: Settings, *, is_touch_up: bool) -> RunSummary | None:
    """Read the pages again until the choice holds for them all, and then with their types."""
    ledger, summary = OtherLedger(place.ledger), None
    for _ in range(MOST_PASSES):
        if ChoiceRecord(ledger).is_outdated:
            summary = _read_again(place, settings, {}, None, is_touch_up=is_touch_up)
    if "types" in (arguments := KeptRecord(ledger).arguments):
        record = ChoiceRecord(ledger)
        if types := _types_of(place, record.chosen | arguments, record.language):
            summary = _read_again(place, settings, {}, types, is_touch_up=is_touch_up)
    return summary


def _types_of(place: Place, arguments: dict[str, Any], language: str) -> dict[str, str]:
    """A search's own columns stay as the user wrote them."""
    survey, now = TypeSurvey(), datetime.now(UTC)
    columns = {*table(arguments, "field"), *table(arguments, "detail")}
    for row in read_rows(place.folder / folder.ITEMS):
        survey.see({n: v for n, v in row.items() if n in columns or not columns}, language, now)
    return survey.types()


def _read_again(
    place: Place,
    settings: Settings,
    given: dict[str, Any],
    types: dict[str, str] | None,
    *,
    is_touch_up: bool = False,
) -> RunSummary | None:
    with ExitStack() as held:
        return _Extraction(place, settings, given, held).run(types or {}, is_touch_up=is_touch_up)


class _Extraction:
    def __init__(
        self, place: Place, settings: Settings, given: dict[str, Any], held: ExitStack
    ) -> None:
        self._place = place
        with closing(Ledger(place.ledger)) as ledger:
            ledger.rollback()  # It is only read, so an older one need not be migrated.
            _check_run(place, ledger.run, kept := KeptRecord(ledger))
            before = kept.arguments
            after = _revised(before, given)
            self._changed = _differences(before, after)
            self._earlier = held.enter_context(closing(EarlierRun(place)))
            self._spider = _build_spider(settings, after, kept.settings, self._earlier)
            secrets = Secrets({n: settings[n] for n in settings if settings.getpriority(n)}, after)
            retry_spider = settings.get("POLITE_RETRY_SPIDER", "retry")
            self._command = Command(shlex.split(ledger.run.command), secrets, retry_spider)
            self._check_pages(ledger.run)
            refuse_foreign_files(self._spider.work, place, ledger)
            self._items_before = ledger.run.tallies.get("items", 0)
        self._names_items = "items" in given or "items" in self._changed

    def run(self, types: dict[str, str], *, is_touch_up: bool) -> RunSummary | None:
        """After a touch-up, the crawl compares the rows and writes the summary itself."""
        with swapping(self._place) as draft:
            self._earlier.copy_notes(draft / folder.LEDGER)
            with closing(DraftRun(self._spider.work, self._place, self._command, draft)) as run:
                summary = self._write(run, types, is_touch_up)
            self._earlier.close()
        if "key" in self._changed and not self._spider.work.has_key:
            for name in (folder.CHANGES, folder.UNCONFIRMED):
                (self._place.folder / name).unlink(missing_ok=True)
        return summary

    def _write(self, run: DraftRun, types: dict[str, str], is_touch_up: bool) -> RunSummary | None:
        spider, crawler = self._spider, self._spider.crawler
        backlog = Backlog(run.ledger, spider, str)
        recorder = DraftRecorder(crawler, Lifecycle(crawler), run, backlog)
        summary = DraftSummary(crawler, recorder, run)
        choice = ChoiceRecord(run.ledger)
        if self._names_items:
            choice.clear()
        if not is_touch_up:
            Warnings(run.ledger).clear()
        choice.is_outdated, choice.types = False, types
        spider.open_run(recorder, may_hold=False, is_live=False)
        if types:
            spider.reader.choice.use_types(types)
        path, is_recoded = self._place.folder / folder.PAGES, "encoding" in self._changed
        with closing(KeptPages(path, backlog, spider.reader, decodes_anew=is_recoded)) as pages:
            replay = Replay(spider, recorder, self._earlier, pages)
            replay.play()
        self._refuse_if_nothing_matched(replay, recorder.tallies.items)
        spider.closed("finished")
        self._warn(replay)
        for line in read_rows(self._place.folder / folder.OK):
            if (known := run.ledger.find(str(line.get("id")))) and known.state is State.OK:
                run.append(folder.OK, json_line(line))
        run.ledger.run.column_types = spider.reader.job.extractor.column_types
        recorder.commit()
        return None if is_touch_up else summary.write()

    def _check_pages(self, run: RunRecord) -> None:
        """The table would be short of the rows of any page that is ok, and not kept."""
        lacking = (
            visit.url
            for visit in self._earlier.not_kept(State.OK)
            if not (self._earlier.has_page(visit) or (run.has_files and "-" in visit.id))
        )
        if first := next(lacking, None):
            count = counted(1 + sum(1 for _ in lacking), "page")
            raise UsageError(
                f"{self._place.folder / folder.PAGES} lacks {count} of the run, such as "
                f"{self._command.secrets.hide_all(first)}: KEEP_PAGES was off for part of it. "
                + CRAWL_AGAIN
            )

    def _refuse_if_nothing_matched(self, replay: Replay, items: int) -> None:
        reader = self._spider.reader
        problems = [
            f"{name} matches nothing on any page. {reader.matches.hint(name)}"
            for name in reader.unmatched()
            if name in self._changed
        ]
        if not (items or replay.unfetched) and (replay.first_error or self._items_before):
            problems = [f"The selectors give no item. {replay.first_error}"]
        elif replay.lost and not replay.has_paged and "next" in self._changed:
            problems = ["next leads to no second page."]
        if problems:
            text = " ".join(problem.strip() for problem in problems)
            raise UsageError(f"{self._command.secrets.hide_all(text)} {UNCHANGED}")

    def _warn(self, replay: Replay) -> None:
        if needed := [counted(count, kind) for kind, count in replay.unfetched.items()]:
            # Not a warning of the run's, which would outlast the retry.
            rest = ", and of any pages that follow" * (Kind.LIST in replay.unfetched)
            logger.warning("The table is short of %s%s.", " and ".join(needed), rest)
        if replay.lost:
            self._spider.warn(
                f"The selectors no longer lead to {counted(replay.lost, 'page')} of the run, whose "
                "rows are left out. They are still kept, for another extract."
            )
        if has_other_pipelines(self._spider.settings):
            self._spider.warn("extract does not run the project's ITEM_PIPELINES.")


def _check_run(place: Place, run: RunRecord, kept: KeptRecord) -> None:
    """Each refusal says what to do instead."""
    path = place.folder.resolve()
    if run.folder not in (None, str(path)):
        raise UsageError(f"{place.ledger} is that of the run in {run.folder}; set OUTPUT_DIR.")
    if run.spider != ListPagesSpider.name:
        raise UsageError(
            f"The run in {path} is of the spider {run.spider!r}, and extract has only the "
            f"selectors of {ListPagesSpider.name}. Run that spider again."
        )
    if not run.finished or (path / folder.STAGED).exists():
        raise UsageError(f"The run in {path} is unfinished. Finish it first: {run.command}")
    if not kept.arguments:
        raise UsageError(
            f"The run in {path} did not keep its pages: KEEP_PAGES was off, an earlier release "
            f"made it, or it is only a retry. {CRAWL_AGAIN}"
        )
    if not (path / folder.PAGES).is_file():
        raise UsageError(f"There is no {path / folder.PAGES}. Put it back, or crawl again.")


def _revised(before: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Lay the given arguments over the run's. An empty value takes one away."""
    removed = {name for name, value in given.items() if not value.strip()}
    if unknown := removed - before.keys():
        raise UsageError(f"{min(unknown)} is empty, and the run has no such argument to take away.")
    changes = {name: value for name, value in given.items() if name not in removed}
    if "recipe" in changes:
        changes = read_recipe(Path(changes.pop("recipe")).expanduser())[0] | changes
    for name in (name for name in PATHS if changes.get(name, "-") != "-"):
        changes[name] = str(Path(changes[name]).expanduser().resolve())  # As a run stores them.
    changes = Lifted(normalised(changes)).arguments  # The run has placeholders for its secrets.
    after = {name: v for name, v in (before | changes).items() if name not in removed}
    fixed = [n for n in _differences(before, after) if n.partition(".")[0] not in CHANGEABLE]
    if fixed or ("lists" in before) != ("lists" in after):
        raise _needs_a_crawl(f"{min(fixed, default='lists')} would change what is fetched")
    if _job_of(before).numbered.first != _job_of(after).numbered.first:
        names = {"next", "more", "total", "empty"} & (before.keys() ^ after.keys())
        raise _needs_a_crawl(f"{' and '.join(sorted(names))} would change where the pages end")
    return after


def _differences(before: dict[str, Any], after: dict[str, Any]) -> set[str]:
    return {name for name in before | after if before.get(name) != after.get(name)}


def _needs_a_crawl(why: str) -> UsageError:
    return UsageError(f"{why}, and extract only reads the kept pages. Crawl again with it.")


def _job_of(arguments: dict[str, Any]) -> Job:
    return Job.of({name: value for name, value in arguments.items() if name != "practice"})


def _build_spider(
    settings: Settings, arguments: dict[str, Any], recorded: dict[str, Any], earlier: EarlierRun
) -> ListPagesSpider:
    """The run's file may be gone. What its source would learn from it is in the ledger."""
    source = Source(job := _job_of(arguments), recorded)
    source.work = replace(source.work, arguments=arguments)
    if job.file:
        source.listed_hosts = {host.removeprefix("www.") for host in earlier.hosts()}
    if job.inputs:
        source.columns = earlier.columns()
    crawler = Crawler(ListPagesSpider, settings)
    crawler.settings.setdict(config.DEFAULTS, "addon")
    crawler.settings.setdict(source.work.settings, "spider")
    crawler.stats = DummyStatsCollector(crawler)
    crawler.spider = spider = ListPagesSpider.for_source(crawler, source)
    fingerprinter = load_object(crawler.settings["REQUEST_FINGERPRINTER_CLASS"])
    crawler.request_fingerprinter = build_from_crawler(fingerprinter, crawler)
    return spider
