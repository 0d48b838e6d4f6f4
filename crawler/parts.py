"""The one place that builds a crawl's parts, and hands each what it needs."""

from collections.abc import Callable
from typing import Any

from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.exceptions import NotConfigured
from scrapy.utils.misc import build_from_crawler, load_object

from crawler.budget.gate import Gate
from crawler.budget.stores import open_store
from crawler.core import config, signals
from crawler.core.lifecycle import Lifecycle
from crawler.core.retries import RetryPolicy
from crawler.core.verdict import Judge
from crawler.extensions.archive import Archive
from crawler.extensions.cookies import Cookies
from crawler.extensions.delivery import Delivery
from crawler.extensions.feeds import Feeds, FileFeedStorage
from crawler.extensions.intake import Intake
from crawler.extensions.notifier import Notifier
from crawler.extensions.outcomes import Outcomes
from crawler.extensions.pacer import Pacer, ScrapyLoop
from crawler.extensions.progress import Progress
from crawler.extensions.queues import HostQueues
from crawler.extensions.recorder import Recorder
from crawler.extensions.scheduled import ScheduledRun
from crawler.extensions.summary import Summary
from crawler.fleet.job_id import JobId
from crawler.ledger.backlog import Backlog
from crawler.ledger.failures_only import FailuresOnlyRun
from crawler.ledger.plan import RunPlan
from crawler.ledger.run import Run
from crawler.middlewares.backoff import BackoffMiddleware
from crawler.middlewares.callbacks import CallbackMiddleware
from crawler.middlewares.conditional import ConditionalMiddleware
from crawler.middlewares.experiments import Experiments
from crawler.middlewares.robots import RobotsMiddleware
from crawler.middlewares.slots import NamedSlots
from crawler.middlewares.start import StartMiddleware
from crawler.middlewares.throttle import ThrottleMiddleware
from crawler.middlewares.unauthorized import UnauthorizedMiddleware
from crawler.pipelines.failed import FailedUrlPipeline
from crawler.pipelines.items import LastPipeline
from crawler.pipelines.unique import UniqueRowsPipeline
from crawler.scheduler import LedgerScheduler

# A component's class -> how to make it, given that class or a project's subclass of it.
_Recipes = dict[type, Callable[..., Any]]


class Parts:
    """Without a plan the crawl is only paced, as for `scrapy shell`."""

    def __init__(
        self, crawler: Crawler, plan: RunPlan | None, *, we_retry: bool, has_our_scheduler: bool
    ) -> None:
        self._crawler, self._has_our_scheduler = crawler, has_our_scheduler
        self._lifecycle = Lifecycle(crawler)
        self._pacer = Pacer(crawler, self._gate(), self._lifecycle, we_retry=we_retry)
        self._recipes = self._pacing(we_retry) | (self._recording(plan) if plan else {})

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
            on_change=lambda host: send(signals.host_changed, host=host),
        )

    def _pacing(self, we_retry: bool) -> _Recipes:
        crawler, lifecycle, pacer = self._crawler, self._lifecycle, self._pacer
        judge = Judge(crawler)
        retries = RetryPolicy(crawler, is_enabled=we_retry)
        experiments = Experiments(pacer, judge, lifecycle)
        slots = NamedSlots(pacer, lifecycle)
        return {
            Pacer: lambda _: pacer,
            RobotsMiddleware: lambda kind: kind(crawler, pacer, judge, retries),
            BackoffMiddleware: lambda kind: kind(
                judge, retries, has_our_scheduler=self._has_our_scheduler
            ),
            UnauthorizedMiddleware: lambda kind: kind(
                pacer, lifecycle, has_our_scheduler=self._has_our_scheduler
            ),
            ThrottleMiddleware: lambda kind: kind(pacer, judge, retries, experiments, slots),
        }

    def _recording(self, plan: RunPlan) -> _Recipes:
        crawler, lifecycle, pacer = self._crawler, self._lifecycle, self._pacer
        assert crawler.spider
        keeps_ledger = crawler.settings.getbool("LEDGER_ENABLED")
        run = (Run if keeps_ledger else FailuresOnlyRun)(plan, pacer.key_of)
        backlog = Backlog(run.ledger, crawler.spider, pacer.key_of, self._own_dupefilter())
        recorder = Recorder(crawler, lifecycle, run, backlog)
        queues = HostQueues(crawler, lifecycle, pacer, backlog) if self._has_our_scheduler else None
        intake = Intake(crawler, recorder, queues)
        delivery = Delivery(crawler, recorder)
        outcomes = Outcomes(crawler, lifecycle, recorder, intake, delivery, queues)
        self._archive = Archive(crawler, run) if plan.keeps_pages else None
        self._notifier = Notifier(crawler, run) if plan.notify_urls else None
        job = JobId.parse(plan.scrapyd_job or "")
        self._scheduled = ScheduledRun(crawler, run, job) if job else None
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
            Cookies: lambda kind: kind(crawler, run.ledger.notes),
            LedgerScheduler: lambda kind: kind(crawler, queues, intake, outcomes),
            StartMiddleware: lambda kind: kind(crawler, lifecycle, recorder, intake, queues),
            ConditionalMiddleware: lambda kind: kind(crawler, recorder, run.previous),
            CallbackMiddleware: lambda kind: kind(outcomes),
            FailedUrlPipeline: lambda kind: kind(run),
            UniqueRowsPipeline: lambda kind: kind(crawler, recorder, run.row_key),
            LastPipeline: lambda kind: kind(lifecycle),
            FileFeedStorage: lambda kind, uri, **options: kind(recorder, uri, **options),
        }

    def _own_dupefilter(self) -> BaseDupeFilter | None:
        """The ledger does the job of Scrapy's default one."""
        kind: type[BaseDupeFilter] = load_object(self._crawler.settings["DUPEFILTER_CLASS"])
        is_needed = self._has_our_scheduler and kind is not RFPDupeFilter
        return build_from_crawler(kind, self._crawler) if is_needed else None
