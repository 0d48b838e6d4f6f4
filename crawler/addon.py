"""One line, `ADDONS = {"crawler.Addon": 0}`, wires everything into a Scrapy project."""

import logging
from importlib.util import find_spec

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.misc import load_object

from crawler import config, internals
from crawler.ledger.plan import RunPlan

logger = logging.getLogger(__name__)

SCHEDULER = "crawler.scheduler.LedgerScheduler"
# These commands look at a page or two: they are paced, but keep no ledger and write no files.
_TOOLS = ("shell", "fetch", "view", "parse", "check", "probe", "bench")

# Setting -> (our component, its place or the stock component whose place it takes).
_Wiring = dict[str, list[tuple[str, int | str]]]
_PACING: _Wiring = {
    "EXTENSIONS": [("crawler.extensions.pacer.Pacer", 0)],
    "DOWNLOADER_MIDDLEWARES": [
        (
            "crawler.middlewares.robots.RobotsMiddleware",
            "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware",
        ),
        # Nearer the network than redirects, so that an error page's refresh is not followed.
        ("crawler.middlewares.backoff.BackoffMiddleware", 610),
        # Last of all, after the HTTP cache.
        ("crawler.middlewares.throttle.ThrottleMiddleware", 9999),
    ],
}
_RECORDING: _Wiring = {
    "EXTENSIONS": [
        ("crawler.extensions.outcomes.Outcomes", 1),
        ("crawler.extensions.feeds.Feeds", "scrapy.extensions.feedexport.FeedExporter"),
        ("crawler.extensions.progress.Progress", 2),
        ("crawler.extensions.summary.Summary", 3),
    ],
    "SPIDER_MIDDLEWARES": [
        ("crawler.middlewares.start.StartMiddleware", -9999),
        (
            "crawler.middlewares.dropped.DepthMiddleware",
            "scrapy.spidermiddlewares.depth.DepthMiddleware",
        ),
        (
            "crawler.middlewares.dropped.UrlLengthMiddleware",
            "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware",
        ),
    ],
}
_STOCK_RETRY = "scrapy.downloadermiddlewares.retry.RetryMiddleware"
_REMOTE_CONTROL = "scrapy.extensions.remote_control.RemoteControl"


class Addon:
    """Adds the throttle, robots.txt handling, the ledger, the files and the `retry` spider."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "Addon":
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        if "crawler.spiders" not in settings.getlist("SPIDER_MODULES"):
            settings.add_to_list("SPIDER_MODULES", "crawler.spiders.retry")
        # Not under a Twisted reactor, where uvloop can leave an aborted TLS download hanging.
        is_reactorless = not settings.getbool("TWISTED_REACTOR_ENABLED")
        if is_reactorless and settings.getbool("POLITE_UVLOOP") and find_spec("uvloop"):
            settings.set("ASYNCIO_EVENT_LOOP", "uvloop.Loop", "addon")
        settings.set("POLITE_COMMAND", internals.command_name(), "addon")

    def update_settings(self, settings: Settings) -> None:
        settings.setdict(config.DEFAULTS, "addon")
        config.check(settings)
        settings.set("USER_AGENT", config.user_agent(settings), _priority(settings, "USER_AGENT"))
        internals.use_bundled_suffix_list()
        _wire(settings, _PACING)
        _place(settings, "DOWNLOADER_MIDDLEWARES", _STOCK_RETRY, None)
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):
            # It imports a web server, and Scrapy imports even what EXTENSIONS switches off.
            settings["EXTENSIONS_BASE"].pop(_REMOTE_CONTROL, None)
        if settings.getbool("AUTOTHROTTLE_ENABLED"):
            logger.warning(
                "AUTOTHROTTLE_ENABLED delays requests after they were admitted, so one may still "
                "leave during a Retry-After. THROTTLE_ADAPTIVE does its job; turn it off."
            )
        if settings["POLITE_COMMAND"] not in _TOOLS and self.crawler.spider is not None:
            self._record(settings)

    def _record(self, settings: Settings) -> None:
        plan = RunPlan.of(self.crawler, internals.spider_arguments())
        plan.claim_feeds(settings)
        _wire(settings, _RECORDING)
        if "csv" not in settings.getdict("FEED_EXPORTERS"):
            _place(settings, "FEED_EXPORTERS", "csv", "crawler.reporting.export.CsvFeedExporter")
        settings.set("SCHEDULER", SCHEDULER, "addon")
        if not issubclass(load_object(settings["SCHEDULER"]), load_object(SCHEDULER)):
            plan.resumable = False
            logger.warning(
                "SCHEDULER is the project's own: an interrupted run cannot resume, a paused host "
                "can hold up others, and requests that it drops are not recorded."
            )
        elif _priority(settings, "DUPEFILTER_CLASS") > 0:
            logger.warning("DUPEFILTER_CLASS is not used: the ledger filters duplicates.")


def _wire(settings: Settings, wiring: _Wiring) -> None:
    for name, components in wiring.items():
        present = dict(settings.get_component_priority_dict_with_base(name))
        places = {_path(key): place for key, place in present.items()}
        for ours, place in components:
            if ours in places:
                continue
            if isinstance(place, str):
                if (stock_place := places.get(place)) is None:
                    logger.warning("%s is switched off, and with it %s.", place, ours)
                    continue
                _place(settings, name, place, None)
                place = stock_place
            _place(settings, name, ours, place)


def _place(settings: Settings, name: str, key: str, value: object) -> None:
    entries = {other: at for other, at in settings.getdict(name).items() if _path(other) != key}
    settings.set(name, {**entries, key: value}, _priority(settings, name))


def _path(component: str | type) -> str:
    if isinstance(component, str):
        return component
    return f"{component.__module__}.{component.__qualname__}"


def _priority(settings: BaseSettings, name: str) -> int:
    return settings.getpriority(name) or 0
