"""`scrapy crawl list_pages`: Scrapy's requests and responses, to and from the reader."""

from collections.abc import AsyncIterator
from dataclasses import replace
from functools import cached_property
from http.cookiejar import Cookie
from itertools import islice
from pathlib import Path
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, UsageError
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.signals import engine_started, request_dropped, spider_idle
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from crawler import meta, signals
from crawler.changes.compare import KnownPages, second_looks
from crawler.changes.key import Comparison, key_warnings, read_key
from crawler.changes.mending import Mender
from crawler.changes.missing import MissingRows
from crawler.common.options import program
from crawler.common.urls import host_of, name_of_host
from crawler.compat.middlewares import join_middlewares
from crawler.extensions.delivery import is_anyone_watching_items
from crawler.extensions.holding import AskAgain, NotYet
from crawler.extensions.lifecycle import give_way
from crawler.extensions.recorder import Recorder
from crawler.fetched import Fetched
from crawler.files.store import FileStore
from crawler.items import FailedUrl, Outcome, PageError, Rows, SkippedUrl
from crawler.job.arguments import as_usage_error
from crawler.job.job import Job
from crawler.job.source import Source
from crawler.ledger.database import Known, Ledger, State
from crawler.ledger.folder import earlier_runs
from crawler.ledger.plan import SOURCES
from crawler.ledger.records import RunRecord
from crawler.listing.driver import Driver, Standing
from crawler.listing.ending import ListRecord
from crawler.listing.reader import Reader
from crawler.listing.requests import adjust_settings, hop_for, request_for, upgraded
from crawler.practice import site
from crawler.secrets.cookie_file import is_for, read_cookies
from crawler.secrets.credentials import Credentials
from crawler.tasks import Kind, LeftOut, Task, task_of
from crawler.verdicts import failures

Output = Request | dict[str, Any] | Rows
RUNS_WITH_FILES = 10  # So far back, a file is looked for: the latest runs may have failed.
_PRACTICE_SETTINGS = {"THROTTLE_RATE": 8, "HTTPPROXY_ENABLED": False}
_GREETING = (
    "No source was given, so this crawls a practice site on this machine. For a real one: "
    "%s crawl list_pages -a url=https://example.com/shop -a items=auto -a next=auto"
)


class ListPagesSpider(Spider):
    name = "list_pages"
    polite_tasks = True  # Tells the add-on to load the parts that go by a request's Task.
    custom_settings = {"WARN_ON_GENERATOR_RETURN_VALUE": False}  # noqa: RUF012

    def __init__(self, crawler: Crawler, source: Source, chosen: dict[str, Any]) -> None:
        super().__init__()
        self.source, self.work, self._chosen = source, source.work, chosen
        self._key = None if source.columns is None else read_key(source.job, source.columns)
        # Until a run is open. `scrapy parse` opens none.
        self.reader = Reader(source, Ledger(None), FileStore(Path()), Driver())
        self._recorder: Recorder | None = None
        self._missing: MissingRows | None = None
        self._may_hold = self._may_batch = False
        self._held: set[Request] = set()
        adjust_settings(source.job, crawler.settings)
        crawler.signals.connect(self._run_opened, signals.run_opened)
        crawler.signals.connect(self._engine_started, engine_started)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        job, port = Job.of(given, lifts=True), None
        crawler.settings.setdict(job.settings, "spider")
        if job.values.keys().isdisjoint(SOURCES):
            if job.values or job.recipe:
                raise UsageError("Give a source: url, file or sitemap.")
            folder = Path(crawler.settings["OUTPUT_DIR"] or ".")
            port = site.PracticeSite.for_folder(folder).server_port
            url = f"http://127.0.0.1:{port}/list?page={{page}}"
            job = Job.of({"url": url, "pages": f"1-{site.PAGES}", "items": "auto"})
        source = Source(job, job.settings)
        source.open()
        if job.secrets:
            _resume_with_unlifted_secrets(source, Job.of(given), crawler.settings)
        return cls.for_source(crawler, _practising(source, port, crawler))

    @classmethod
    def for_retry(
        cls,
        crawler: Crawler,
        given: dict[str, Any],
        settings: dict[str, Any],
        chosen: dict[str, Any],
        secrets: dict[str, str] | None = None,
    ) -> Self:
        """Build the spider from a failure record. Its source need not exist any more."""
        if "recipe" in given:
            raise UsageError("A failure record cannot name a recipe.")
        port = given.pop("practice", None)
        source = Source(replace(Job.of(given), secrets=secrets or {}), settings)
        crawler.settings.setdict(source.work.settings, "spider")
        try:
            if port:
                site.PracticeSite(port, healed=True)
        except (OSError, TypeError, OverflowError) as error:
            problem = f"The practice site cannot have its port {port} back: {error}"
            raise UsageError(problem) from None
        return cls.for_source(crawler, _practising(source, port, crawler), chosen)

    @classmethod
    def for_source(
        cls, crawler: Crawler, source: Source, chosen: dict[str, Any] | None = None
    ) -> Self:
        return super().from_crawler(crawler, crawler, source, chosen or {})

    @cached_property
    def credentials(self) -> Credentials | None:
        """Only a crawl asks for them, since `extract` sends nothing. Raises UsageError."""
        job, source = self.source.job, self.source
        if not (job.variables or job.template.headers):
            return None
        credentials = Credentials.of(
            job.variables, job.template, job.sitemap, source.names, job.secrets, job.login
        )
        source.warnings += credentials.warnings()
        return credentials

    @cached_property
    def saved_cookies(self) -> list[Cookie]:
        """Raises UsageError."""
        job = self.source.job
        if job.is_signed_in and not self.settings.getbool("COOKIES_ENABLED"):
            raise UsageError("login_url and cookies need COOKIES_ENABLED.")
        with as_usage_error(job.cookies):
            cookies = read_cookies(Path(job.cookies)) if job.cookies else []
        name = name_of_host(host_of(job.url or job.sitemap))
        if cookies and name and not any(is_for(c, name) and not c.is_expired() for c in cookies):
            raise UsageError(f"{job.cookies} has no cookie for {name} that is still valid.")
        return cookies

    async def wait_for_turn(self) -> None:
        """Before a search that shares its session with others, let those come to their end."""
        if self.source.job.takes_turns and (recorder := self._recorder):
            while recorder.backlog.pending > len(self._held) and self.crawler.engine.running:
                await give_way(0.02)

    def open_run(self, recorder: Recorder, *, may_hold: bool, is_live: bool) -> None:
        """Give the reader the run's ledger and folder. Unless it `is_live`, nothing is sent."""
        run, self._recorder, self._may_hold = recorder.run, recorder, may_hold
        earlier = islice(earlier_runs(run.previous), RUNS_WITH_FILES * self.work.has_files)
        store = FileStore(run.final_place.folder, list(earlier))
        driver = _Crawl(self, recorder, may_hold, is_live)
        self.reader = reader = Reader(self.source, run.ledger, store, driver)
        if self._key:
            Comparison(run.ledger).row_key = list(self._key)
        if self._key and run.previous:
            job = self.source.job
            is_in_order = not (job.extractor.follow or job.finds_follow or job.downloads)
            self._missing = reader.watcher = MissingRows(
                run.ledger, self._key, is_in_order=is_in_order
            )
        if is_live and run.previous:
            reader.choice.mend = Mender(run.previous, self._key)
        reader.choice.recall(
            self._chosen, run.previous if is_live and not self.work.is_retry else None
        )
        reader.lists.known = KnownPages.if_trusted(self._key, run.previous, reader.job.numbered)
        if not may_hold or self.settings.getint("DEPTH_LIMIT") or reader.lists.known:
            reader.lists.most_ahead = 1

    async def start(self) -> AsyncIterator[Request]:
        if self.work.is_practice:
            self.logger.info(_GREETING, program())
        for warning in (*self.source.warnings, *key_warnings(self._key)):
            self.warn(warning)
        recorder = self._recorder
        for count, task in enumerate(
            self.source.tasks(recorder.tallies.position if recorder else 0)
        ):
            if task and (request := self.request_for(task)):
                await self.wait_for_turn()
                yield request
            if count % 50 == 49:
                await give_way()  # Lines that yield no request must not stall the others.
            if recorder:
                recorder.tallies.position += 1

    def read(self, response: Response) -> AsyncIterator[Output]:
        """The callback of every request. Ledgers and failed.jsonl store its name."""
        assert response.request
        return self._read(response.request, Fetched.of(response.request, response))

    def read_failure(self, failure: Failure) -> AsyncIterator[Output]:
        """The failure is on record already; what is left is what it means for a list or a row."""
        request, error = failure.request, failure.value  # type: ignore[attr-defined]
        assert error
        fetched = Fetched.without_answer(request, failures.download_outcome(request, error))
        fetched.is_unsent = isinstance(error, failures.Unsent)
        if isinstance(error, HttpError):
            fetched.status, fetched.body = error.response.status, error.response.body
        return self._read(request, fetched)

    def request_for(self, task: Task | LeftOut) -> Request | None:
        if isinstance(task, Task):
            return request_for(task, self, self.source.job)
        if self._recorder:
            self._recorder.leave_out(task)
        return None

    def upgrade_request(self, fields: dict[str, Any]) -> dict[str, Any]:
        return upgraded(fields, self.source.job)

    def closed(self, reason: str) -> None:
        recorder = self._recorder
        has_seen_all = not (self.work.is_retry or (recorder and recorder.run.resumed))
        for warning in self.reader.warnings(has_seen_all=has_seen_all):
            self.warn(warning)
        if recorder is None:
            return
        ListRecord(recorder.ledger).unmatched = self.reader.unmatched() if has_seen_all else []
        ListRecord(recorder.ledger).is_open = False
        has_only_failed = recorder.backlog.counts[State.FAILED] and not recorder.tallies.items
        if self.reader.choice.is_inherited and has_only_failed:
            self.warn(
                "items=auto kept the previous run's selectors, and they gave no rows. No other "
                "list surely has the same columns. If the site has changed, "
                f"`{program()} inspect URL` finds new selectors; so does a new OUTPUT_DIR."
            )

    async def _read(self, request: Request, fetched: Fetched) -> AsyncIterator[Output]:
        task = task_of(request)
        assert task
        may_wait = self._may_hold and not request.meta.pop(meta.LAST_CALL, False)
        fetched.form = request.meta.get(meta.FORM, "")
        fetched.follows_a_loss = meta.WAS_LOST in request.meta
        try:
            reading = self.reader.read(task, fetched, may_wait=may_wait)
        except OSError as error:
            if self._recorder:
                self._recorder.stop_for(error)
            raise failures.Stopped from error
        self._held.discard(request)
        if reading.waits_for:
            self._held.add(request)
            raise NotYet(reading.waits_for)
        if isinstance(reading.outcome, FailedUrl) and fetched.is_redirected:
            # A failed page must not claim the URL that it landed on, such as a login page. The
            # next redirect there would pass for a duplicate, and so for the list's end.
            request.dont_filter = True
        rows = Rows()
        for count, output in enumerate(reading.outputs, 1):
            if not isinstance(output, dict):
                if isinstance(output, Task) and output.is_scroll:  # This page began the scroll.
                    request.meta[meta.TASK] = task.but(is_scroll=True)
                if onward := self.request_for(output):
                    yield onward
                if count % 20 == 0 and task.kind is Kind.SITEMAP:
                    await give_way()  # A long one must not stall the pacing.
            elif self._may_batch:
                rows.append(output)
            else:
                yield output
        if rows:
            yield rows
        if reading.again:
            raise AskAgain(hop_for(*reading.again, request, self, self.source.job))
        if isinstance(reading.outcome, FailedUrl):
            raise PageError(reading.outcome.error, reading.outcome.reason)
        if reading.outcome:
            raise failures.Skip(reading.outcome.reason)

    def _run_opened(self, recorder: Recorder, has_our_scheduler: bool) -> None:
        self.open_run(recorder, may_hold=has_our_scheduler, is_live=True)
        ListRecord(recorder.ledger).is_open = True
        connect = self.crawler.signals.connect
        connect(self.reader.choice.decide, signals.committing)
        connect(self._dropped, request_dropped)
        connect(self._look_for_missing_rows, spider_idle)
        if self.reader.job.downloads:
            connect(self._settled, signals.request_settled)
        if not (recorder.run.keeps_ledger or self.settings.getdict("FEEDS")):
            self.logger.warning("With LEDGER_ENABLED=False and no -O FILE, no item is saved.")

    def _look_for_missing_rows(self) -> None:
        recorder, missing, self._missing = self._recorder, self._missing, None
        if not (recorder and missing and (previous := recorder.run.previous)):
            return
        recorder.commit()
        place, failed = recorder.run.place.folder, recorder.backlog.counts[State.FAILED]
        if tasks := second_looks(place, recorder.ledger, previous, missing, failed):
            for task in tasks:
                self.crawler.engine.crawl(request_for(task, self, self.source.job))
            raise DontCloseSpider

    def _engine_started(self) -> None:
        join_middlewares(self.crawler.engine)
        self._may_batch = bool(self._recorder) and not is_anyone_watching_items(self.crawler)

    def _dropped(self, request: Request) -> None:
        if (task := task_of(request)) and task.kind is Kind.LIST:
            self.reader.read(task, Fetched.without_answer(request, SkippedUrl("duplicate")))

    def _settled(self, request: Request, outcome: Outcome) -> None:
        if (task := task_of(request)) and task.kind is Kind.FILE:
            self.reader.downloads.settled(task, outcome)

    def warn(self, text: str) -> None:
        self.crawler.signals.send_catch_log(signals.warning_raised, text=text)


def _resume_with_unlifted_secrets(source: Source, written: Job, settings: BaseSettings) -> None:
    """Older ledgers have secrets written out in their requests, whose ids must not change."""
    lifted = source.job.values
    originals = {name: value for name, value in written.values.items() if value != lifted[name]}
    work = replace(source.work, arguments=source.work.arguments | originals, secrets={})
    run = RunRecord.of_run(Path(settings["JOBDIR"] or settings["OUTPUT_DIR"] or ".").expanduser())
    if run.identity == work.identity and not run.finished and settings.getbool("RESUME", True):
        source.job, source.work = written, work


def _practising(source: Source, port: int | None, crawler: Crawler) -> Source:
    """With a port, the source is the practice site."""
    if port:
        arguments = source.work.arguments | {"practice": port}
        source.work = replace(source.work, arguments=arguments, is_practice=True)
        crawler.settings.setdict(_PRACTICE_SETTINGS, "spider")
        crawler.settings.set("THROTTLE_STORE", "memory", "cmdline")
    return source


class _Crawl(Driver):
    """Answers the reader from the ledger. Under another scheduler, no page can be held."""

    def __init__(
        self, spider: ListPagesSpider, recorder: Recorder, can_hold: bool, can_ask: bool
    ) -> None:
        self._spider, self._recorder, self.can_hold = spider, recorder, can_hold
        self.can_ask = can_ask and spider.settings.getbool("RETRY_ENABLED")
        self.retries = spider.settings.getint("RETRY_TIMES")

    def standing_of(self, task: Task) -> Standing:
        if (known := self._known(task)) is None:
            return Standing.UNKNOWN
        is_pending = known.state in (State.QUEUED, State.TAKEN) and self.can_hold
        is_skipped = known.state is State.SKIPPED
        return Standing.PENDING if is_pending else Standing.SKIPPED if is_skipped else Standing.DONE

    def rank_of(self, task: Task) -> int:
        return known.seq if self.can_hold and (known := self._known(task)) else 0

    def pending_before(self, rank: int) -> int:
        return self._recorder.ledger.pending_before(rank)

    def wake(self, topic: str) -> None:
        self._spider.crawler.signals.send_catch_log(signals.wait_is_over, topic=topic)

    def was_refusal(self, task: Task, form: str) -> None:
        send = self._spider.crawler.signals.send_catch_log
        send(signals.refusal_proved, url=task.call.url, form=form)

    def warn(self, text: str) -> None:
        self._spider.warn(text)

    def hide(self, text: str) -> str:
        return self._recorder.run.command.secrets.hide(text)

    def _known(self, task: Task) -> Known | None:
        request = request_for(task, self._spider, self._spider.source.job)
        return self._recorder.ledger.find(self._recorder.backlog.page_id(request))
