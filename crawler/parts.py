"""The one place that builds a crawl's parts, and hands each what it needs."""

import time
from collections.abc import Callable
from typing import Any

from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.exceptions import NotConfigured
from scrapy.utils.misc import build_from_crawler, load_object

from crawler import config, signals
from crawler.budget.gate import Gate
from crawler.budget.stores import open_store
from crawler.extensions.cookies import Cookies
from crawler.extensions.delivery import Delivery
from crawler.extensions.feeds import Feeds, FileFeedStorage
from crawler.extensions.history import History
from crawler.extensions.intake import Intake
from crawler.extensions.lifecycle import Lifecycle
from crawler.extensions.notifier import Notifier
from crawler.extensions.outcomes import Outcomes
from crawler.extensions.pacer import Pacer, ScrapyLoop
from crawler.extensions.progress import Progress
from crawler.extensions.queues import HostQueues
from crawler.extensions.recorder import Recorder
from crawler.extensions.scheduled import ScheduledRun
from crawler.extensions.summary import Summary
from crawler.extract.touch_up import TouchUp
from crawler.fleet.job_id import JobId
from crawler.ledger.backlog import Backlog
from crawler.ledger.run import FailuresOnlyRun, Run
from crawler.middlewares.conditional import UnchangedFilesMiddleware, UnchangedPagesMiddleware
from crawler.middlewares.cookies import OldJarsMiddleware, SavedCookiesMiddleware
from crawler.middlewares.credentials import CredentialsMiddleware, UnauthorizedMiddleware
from crawler.middlewares.experiments import Experiments
from crawler.middlewares.hosts import HostsMiddleware
from crawler.middlewares.kept import Archive, Variants
from crawler.middlewares.pages import SelectingMiddleware, UnneededMiddleware
from crawler.middlewares.robots import RobotsMiddleware
from crawler.middlewares.sessions import ExpiryMiddleware, RenewalMiddleware
from crawler.middlewares.slots import NamedSlots
from crawler.middlewares.spider import CallbackMiddleware, StartMiddleware
from crawler.middlewares.throttle import BackoffMiddleware, ThrottleMiddleware
from crawler.pipelines import FailedUrlPipeline, LastPipeline, UniqueRowsPipeline
from crawler.planning import Plan
from crawler.scheduler import LedgerScheduler
from crawler.sessions.account import Account
from crawler.sessions.addresses import AddressGuard
from crawler.sessions.searches import Searches
from crawler.sessions.visitor import Visitor
from crawler.spiders.list_pages import ListPagesSpider
from crawler.verdicts.judge import Judge
from crawler.verdicts.retries import RetryPolicy

# A component's class -> how to make it, given that class or a project's subclass of it.
_Recipes = dict[type, Callable[..., Any]]


class Parts:
    """Without a plan the crawl is only paced, as for `scrapy shell`."""

    def __init__(
        self, crawler: Crawler, plan: Plan | None, *, we_retry: bool, has_our_scheduler: bool
    ) -> None:
        self._crawler, self._has_our_scheduler = crawler, has_our_scheduler
        self._spider = spider = (
            crawler.spider if isinstance(crawler.spider, ListPagesSpider) else None
        )
        self._credentials = spider.credentials if spider else None  # Before any file is touched.
        self._saved_cookies = spider.saved_cookies if spider else []
        self._lifecycle = Lifecycle(crawler)
        self._pacer = Pacer(crawler, self._gate(), self._lifecycle, we_retry=we_retry)
        self._recipes = self._pacing(we_retry) | (self._recording(plan) if plan else {})
        self._recipes |= self._reading(spider) | self._sessions(spider) if spider else {}

    def build(self, kind: type, *args: Any, **options: Any) -> Any:
        for base in kind.__mro__:
            if recipe := self._recipes.get(base):
                return recipe(kind, *args, **options)
        raise NotConfigured

    def _gate(self) -> Gate:
        settings, send = self._crawler.settings, self._crawler.signals.send_catch_log
        return Gate(
            config.read_limits(settings),
            config.read(settings, "THROTTLE_STORE", open_store),
            ScrapyLoop(),
            time.monotonic,
            on_change=lambda host: send(signals.host_changed, host=host),
        )

    def _pacing(self, we_retry: bool) -> _Recipes:
        crawler, lifecycle, pacer = self._crawler, self._lifecycle, self._pacer
        judge = self._judge = Judge(crawler)
        retries = self._retries = RetryPolicy(crawler, is_enabled=we_retry)
        experiments = Experiments(pacer, judge, lifecycle)
        slots = NamedSlots(pacer, lifecycle)
        # A page in the browser may send credentials of its own.
        renders = self._spider and self._spider.source.job.render
        return {
            Pacer: lambda _: pacer,
            RobotsMiddleware: lambda kind: kind(crawler, pacer, judge, retries),
            BackoffMiddleware: lambda kind: kind(
                judge, retries, has_our_scheduler=self._has_our_scheduler
            ),
            ThrottleMiddleware: lambda kind: kind(
                pacer, judge, retries, experiments, slots, bool(self._credentials or renders)
            ),
        }

    def _reading(self, spider: ListPagesSpider) -> _Recipes:
        """Each is there only if the job needs it, since each costs every request."""
        crawler, reader, job = self._crawler, spider.reader, spider.source.job
        recipes: _Recipes = {SelectingMiddleware: lambda kind: kind(crawler, reader)}
        guard = AddressGuard(job.hosts, lambda: spider.source.listed_hosts)
        recipes[HostsMiddleware] = lambda kind: kind(crawler, guard)
        if job.downloads or job.numbered.first is not None:
            recipes[UnneededMiddleware] = lambda kind: kind(reader)
        if job.downloads:
            recipes[UnchangedFilesMiddleware] = lambda kind: kind(reader.downloads.store)
        if credentials := self._credentials:
            recipes[CredentialsMiddleware] = lambda kind: kind(crawler, credentials)
            recipes[UnauthorizedMiddleware] = lambda kind: kind(
                self._pacer, self._lifecycle, credentials, self._has_our_scheduler
            )
        return recipes

    def _sessions(self, spider: ListPagesSpider) -> _Recipes:
        crawler, source, job = self._crawler, spider.source, spider.source.job
        recipes: _Recipes = {}
        if job.has_sessions:
            recipes[OldJarsMiddleware] = lambda kind: kind(crawler)
        if job.cookies:
            recipes[SavedCookiesMiddleware] = lambda kind: kind(crawler, self._saved_cookies)
        if job.is_signed_in or job.submit or job.has_next:
            visitor = Visitor(self._pacer, self._lifecycle, self._judge, self._retries, job)
            searches = Searches(source, lambda: spider.reader, visitor)
            account = None
            if job.is_signed_in:
                account = Account(source, self._credentials, visitor, self._lifecycle)
            recipes[ExpiryMiddleware] = lambda kind: kind(account, searches)
            recipes[RenewalMiddleware] = lambda kind: kind(
                spider, source, self._judge, account, searches
            )
        return recipes

    def _recording(self, plan: Plan) -> _Recipes:
        crawler, lifecycle, pacer = self._crawler, self._lifecycle, self._pacer
        assert crawler.spider
        keeps_ledger = crawler.settings.getbool("LEDGER_ENABLED")
        run = (Run if keeps_ledger else FailuresOnlyRun)(*plan[:3], pacer.key_of)
        backlog = Backlog(run.ledger, crawler.spider, pacer.key_of, self._own_dupefilter())
        recorder = Recorder(crawler, lifecycle, run, backlog)
        recorder.start()
        queues = HostQueues(crawler, lifecycle, pacer, backlog) if self._has_our_scheduler else None
        intake = Intake(crawler, recorder, queues)
        delivery = Delivery(crawler, recorder)
        outcomes = Outcomes(crawler, lifecycle, recorder, intake, delivery, queues)
        is_ours, urls = bool(self._spider), plan.notify_urls
        # Scrapy holds a signal's receivers weakly, so the parts that only listen are kept here.
        self._touch_up = TouchUp(crawler, recorder) if is_ours and plan.place.keeps_pages else None
        is_signed_in = bool(self._spider and self._spider.source.job.is_signed_in)
        variants = Variants(self._credentials, is_signed_in=is_signed_in)
        self._archive = Archive(crawler, run, variants, is_ours) if plan.place.keeps_pages else None
        job = JobId.parse(plan.command.scrapyd_job or "")
        keep = config.runs_to_keep(crawler.settings, is_our_spider=is_ours)
        self._history = None if keep is None else History(crawler, run, keep)
        self._scheduled = ScheduledRun(crawler, run, job, urls) if job else None
        has_own_message = urls and not (self._scheduled and self._scheduled.has_results)
        self._notifier = Notifier(crawler, run, urls) if has_own_message else None
        feeds = Feeds(crawler, recorder)
        progress = Progress(crawler, pacer.gate, recorder)
        summary = Summary(crawler, pacer.gate, recorder, progress, feeds, is_ours=bool(queues))
        crawler.signals.send_catch_log(
            signals.run_opened, recorder=recorder, has_our_scheduler=bool(queues)
        )
        return {
            Outcomes: lambda _: outcomes,
            Feeds: lambda _: feeds,
            Progress: lambda _: progress,
            Summary: lambda _: summary,
            Cookies: lambda kind: kind(crawler, run),
            LedgerScheduler: lambda kind: kind(crawler, queues, intake, outcomes),
            StartMiddleware: lambda kind: kind(crawler, lifecycle, recorder, intake, queues),
            UnchangedPagesMiddleware: lambda kind: kind(crawler, recorder, variants, run.previous),
            CallbackMiddleware: lambda kind: kind(outcomes),
            FailedUrlPipeline: lambda kind: kind(run),
            UniqueRowsPipeline: lambda kind: kind(crawler, recorder),
            LastPipeline: lambda kind: kind(lifecycle),
            FileFeedStorage: lambda kind, uri, **options: kind(recorder, uri, **options),
        }

    def _own_dupefilter(self) -> BaseDupeFilter | None:
        """The ledger does the job of Scrapy's default one."""
        kind: type[BaseDupeFilter] = load_object(self._crawler.settings["DUPEFILTER_CLASS"])
        is_needed = self._has_our_scheduler and kind is not RFPDupeFilter
        return build_from_crawler(kind, self._crawler) if is_needed else None
