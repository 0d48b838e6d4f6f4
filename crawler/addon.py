"""One line, `ADDONS = {"crawler.Addon": 0}`, puts everything into a Scrapy project.

This file says which components Scrapy loads; parts.py builds them.
"""

import logging
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings, Settings
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.misc import load_object

from crawler import config, planning
from crawler.compat import downloader, launch

if TYPE_CHECKING:
    from crawler.parts import Parts

logger = logging.getLogger(__name__)

FIRST, LAST = -9999, 9999
SCHEDULER = "crawler.scheduler.LedgerScheduler"
# These commands look at a page or two: they are paced, but keep no ledger and write no files.
_TOOLS = ("shell", "fetch", "view", "parse", "check", "probe", "inspect", "bench")

# Setting -> our component -> its priority, or the stock component whose place it takes.
_Components = dict[str, dict[str, int | str]]
_PACING: _Components = {
    "EXTENSIONS": {"crawler.extensions.pacer.Pacer": 0},
    "DOWNLOADER_MIDDLEWARES": {
        "crawler.middlewares.robots.RobotsMiddleware": (
            "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware"
        ),
        # Nearer the network than redirects, so that an error page's refresh is not followed.
        "crawler.middlewares.throttle.BackoffMiddleware": 610,
        "crawler.middlewares.wire.ConnectionsMiddleware": LAST - 1,
        "crawler.middlewares.throttle.ThrottleMiddleware": LAST,  # After the HTTP cache.
        "crawler.middlewares.wire.BodyMiddleware": LAST + 4,
    },
}
# For our own spiders only.
_BROWSING: _Components = {
    "DOWNLOADER_MIDDLEWARES": {
        "crawler.middlewares.wire.RefreshMiddleware": (
            "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware"
        ),
        "crawler.middlewares.wire.ProxyMiddleware": (
            "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware"
        ),
        "crawler.middlewares.hosts.HostsMiddleware": 62,
        "crawler.middlewares.wire.LeniencyMiddleware": LAST + 5,
        "crawler.middlewares.conditional.UnchangedFilesMiddleware": LAST + 4,
        "crawler.middlewares.credentials.CredentialsMiddleware": LAST + 3,
        "crawler.middlewares.pages.SelectingMiddleware": LAST + 2,
        "crawler.middlewares.sessions.ExpiryMiddleware": LAST + 1,
        "crawler.middlewares.sessions.RenewalMiddleware": 620,
        "crawler.middlewares.cookies.SavedCookiesMiddleware": 63,
        "crawler.middlewares.pages.UnneededMiddleware": 60,
        "crawler.middlewares.cookies.OldJarsMiddleware": 61,
        "crawler.middlewares.credentials.UnauthorizedMiddleware": 605,
    },
}
# Stock parts that cost time on every page. Our spiders check hosts themselves and copy no meta.
_UNNEEDED = {
    "DOWNLOADER_MIDDLEWARES": "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware",
    "SPIDER_MIDDLEWARES": "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware",
}
_OUTCOMES: _Components = {
    "EXTENSIONS": {
        "crawler.extensions.outcomes.Outcomes": 1,
        "crawler.extensions.progress.Progress": 2,
        "crawler.extensions.summary.Summary": 3,
    },
    "SPIDER_MIDDLEWARES": {
        "crawler.middlewares.spider.StartMiddleware": FIRST,
        "crawler.middlewares.spider.DepthMiddleware": (
            "scrapy.spidermiddlewares.depth.DepthMiddleware"
        ),
        "crawler.middlewares.spider.UrlLengthMiddleware": (
            "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware"
        ),
        "crawler.middlewares.spider.CallbackMiddleware": LAST,
    },
    "ITEM_PIPELINES": {"crawler.pipelines.FailedUrlPipeline": FIRST},
}
_RESUMING: _Components = {
    "EXTENSIONS": {"crawler.extensions.feeds.Feeds": 1, "crawler.extensions.cookies.Cookies": 1},
    "ITEM_PIPELINES": {
        "crawler.pipelines.FirstPipeline": FIRST + 1,
        "crawler.pipelines.LastPipeline": LAST,
    },
}
_KEEPING: _Components = {
    "DOWNLOADER_MIDDLEWARES": {
        "crawler.middlewares.conditional.UnchangedPagesMiddleware": LAST + 4
    },
}
# Named by their paths only, so that nothing of the browser is loaded without `render`.
_RENDERING: _Components = {
    "DOWNLOADER_MIDDLEWARES": {"crawler.browser.middleware.RenderMiddleware": 10},
}
_CHECK_BROWSER = "crawler.browser.installation.check"
_KEYED: _Components = {"ITEM_PIPELINES": {"crawler.pipelines.UniqueRowsPipeline": LAST + 1}}
_STOCK_RETRY = "scrapy.downloadermiddlewares.retry.RetryMiddleware"
_REMOTE_CONTROL = "scrapy.extensions.remote_control.RemoteControl"


class Addon:
    """Adds the throttle, robots.txt handling, the ledger, the files and the `retry` spider."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self._plan: planning.Plan | None = None
        self._we_retry = self._has_our_scheduler = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "Addon":
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        _add_retry_spider(settings)
        # Not under a Twisted reactor, where uvloop can leave an aborted TLS download hanging.
        is_reactorless = not settings.getbool("TWISTED_REACTOR_ENABLED")
        if is_reactorless and settings.getbool("POLITE_UVLOOP") and find_spec("uvloop"):
            settings.set("ASYNCIO_EVENT_LOOP", "uvloop.Loop", "addon")
        settings.set("POLITE_COMMAND", launch.command_name(), "addon")

    def update_settings(self, settings: Settings) -> None:
        spider = self.crawler.spider
        has_tasks = getattr(spider, "polite_tasks", False)  # It is `list_pages`, or `inspect`'s.
        settings.setdict(config.DEFAULTS, "addon")
        if has_tasks:
            settings.set("KEEP_PAGES", True, "addon")
            settings.set("STATS_CLASS", "crawler.compat.overhead.PlainStats", "addon")
        config.check(settings, is_our_spider=config.is_ours(spider))
        settings.set("USER_AGENT", config.user_agent(settings), _priority(settings, "USER_AGENT"))
        self._add_pacing(settings)
        if has_tasks:
            _add(settings, _BROWSING)
            for name, unneeded in _UNNEEDED.items():
                if unneeded in settings[f"{name}_BASE"] and unneeded not in settings[name]:
                    _put(settings, name, unneeded, None)
        if spider is not None and settings["POLITE_COMMAND"] not in _TOOLS:
            self._plan = planning.plan_run(spider, settings, *launch.spider_arguments())
            planning.claim_feeds(self._plan.work, self._plan.place, settings)
            finds_types = has_tasks and "types" in self._plan.work.arguments
            if finds_types and not self._plan.place.keeps_pages:
                raise UsageError("types=auto reads the kept pages again, so it needs KEEP_PAGES.")
            _add(settings, _OUTCOMES)
            if self._plan.work.has_key:
                _add(settings, _KEYED)
            if settings.getbool("LEDGER_ENABLED"):
                self._add_ledger(settings, self._plan)
        if has_tasks and "render" in getattr(getattr(spider, "work", None), "arguments", ()):
            load_object(_CHECK_BROWSER)(settings, self._plan and self._plan.place)
            _add(settings, _RENDERING)

    def build_polite_component(self, kind: type, *args: Any, **options: Any) -> Any:
        """Serve `Component.from_crawler`."""
        return self._parts.build(kind, *args, **options)

    @cached_property
    def _parts(self) -> "Parts":
        from crawler.parts import Parts  # Commands that never crawl should not wait for it.

        return Parts(
            self.crawler,
            self._plan,
            we_retry=self._we_retry,
            has_our_scheduler=self._has_our_scheduler,
        )

    def _add_pacing(self, settings: Settings) -> None:
        has_stock_retry = _priorities(settings, "DOWNLOADER_MIDDLEWARES").get(_STOCK_RETRY)
        self._we_retry = settings.getbool("RETRY_ENABLED") and has_stock_retry is not None
        _add(settings, _PACING)
        _put(settings, "DOWNLOADER_MIDDLEWARES", _STOCK_RETRY, None)
        downloader.use_bundled_suffix_list()
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):
            # It imports a web server, and Scrapy imports even what EXTENSIONS switches off.
            settings["EXTENSIONS_BASE"].pop(_REMOTE_CONTROL, None)
        if settings.getbool("AUTOTHROTTLE_ENABLED"):
            logger.warning(
                "AUTOTHROTTLE_ENABLED delays requests after they were admitted, so one may still "
                "leave during a Retry-After. THROTTLE_ADAPTIVE does its job; turn it off."
            )

    def _add_ledger(self, settings: Settings, plan: planning.Plan) -> None:
        if plan.place.keeps_pages:
            _add(settings, _KEEPING)
        settings.set("SCHEDULER", SCHEDULER, "addon")
        scheduler = load_object(settings["SCHEDULER"])
        self._has_our_scheduler = issubclass(scheduler, load_object(SCHEDULER))
        if self._has_our_scheduler:
            _add(settings, _RESUMING)
        else:
            self._plan = plan._replace(work=replace(plan.work, is_resumable=False))
            _add(settings, {"EXTENSIONS": _RESUMING["EXTENSIONS"]})
            logger.warning(
                "SCHEDULER is the project's own: an interrupted run cannot resume, a paused host "
                "can hold up others, and requests that it drops are not recorded."
            )
        for name, key, ours in (
            ("FEED_EXPORTERS", "csv", "crawler.export.spreadsheets.CsvFeedExporter"),
            ("FEED_STORAGES", "file", "crawler.extensions.feeds.FileFeedStorage"),
            ("FEED_STORAGES", "", "crawler.extensions.feeds.FileFeedStorage"),
        ):
            if key not in settings.getdict(name):
                _put(settings, name, key, ours)


def _add_retry_spider(settings: BaseSettings) -> None:
    modules = settings.getlist("SPIDER_MODULES")
    if {"crawler.spiders", "crawler.spiders.retry", "crawler.retry_alias"}.isdisjoint(modules):
        is_taken = "retry" in get_spider_loader(settings).list()
        module = "crawler.retry_alias" if is_taken else "crawler.spiders.retry"
        settings.add_to_list("SPIDER_MODULES", module)
        settings.set("POLITE_RETRY_SPIDER", "polite_retry" if is_taken else "retry", "addon")


def _add(settings: Settings, components: _Components) -> None:
    """Add ours, except where the project has given one a priority or switched it off."""
    for name, entries in components.items():
        present = _priorities(settings, name)
        for ours, priority in entries.items():
            if ours in present:
                continue
            if isinstance(stock := priority, str):
                if (stock_priority := present.get(stock)) is None:
                    logger.warning("%s is switched off, and with it %s.", stock, ours)
                    continue
                _put(settings, name, stock, None)
                priority = stock_priority
            _put(settings, name, ours, priority)


def _priorities(settings: Settings, name: str) -> dict[str, int | None]:
    components = settings.get_component_priority_dict_with_base(name)
    return {_path(key): priority for key, priority in components.items()}


def _put(settings: Settings, name: str, key: str, value: object) -> None:
    entries = {other: at for other, at in settings.getdict(name).items() if _path(other) != key}
    settings.set(name, {**entries, key: value}, _priority(settings, name))


def _path(component: Any) -> str:
    if isinstance(component, str):
        return component
    return f"{component.__module__}.{component.__qualname__}"


def _priority(settings: BaseSettings, name: str) -> int:
    return settings.getpriority(name) or 0
