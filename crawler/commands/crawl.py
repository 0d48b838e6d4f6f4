import argparse
import gc
import logging
import sys
from typing import Any, ClassVar

from scrapy import signals
from scrapy.commands import BaseRunSpiderCommand, ScrapyHelpFormatter
from scrapy.exceptions import UsageError
from scrapy.settings import SETTINGS_PRIORITIES

from crawler.commands import one_line_errors, run_to_end, spider_arguments
from crawler.common import exit_codes
from crawler.common.text import did_you_mean
from crawler.compat.launch import ignore_signal_echo
from crawler.compat.overhead import send_signals_directly
from crawler.job import usage

_DOWNLOAD_LOG = "scrapy.core.downloader.handlers._base_streaming"


class _AsWritten(ScrapyHelpFormatter, argparse.RawDescriptionHelpFormatter):
    """Keeps the lines of the description."""


class Command(BaseRunSpiderCommand):
    """Scrapy's `crawl`, with exit codes that mean something."""

    requires_project = True
    default_settings: ClassVar[dict[str, Any]] = {"LOG_LEVEL": "INFO"}

    def syntax(self) -> str:
        return "[options] <spider>"

    def short_desc(self) -> str:
        return "Run a spider"

    def long_desc(self) -> str:
        """`scrapy crawl list_pages --help` lists that spider's arguments."""
        for name, arguments in (("list_pages", usage.LIST_PAGES), ("retry", usage.RETRY)):
            if name in sys.argv:
                return f"Run {name}.\n{usage.describe(arguments)}"
        return "Run a spider. Add list_pages or retry to see its arguments."

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.formatter_class = _AsWritten

    @one_line_errors
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        gc.set_threshold(50_000)  # Until the engine starts: imports make little garbage.
        arguments = spider_arguments(opts.spargs)
        super().process_options(args, opts)
        if args == ["list_pages"]:
            opts.spargs = arguments
        assert self.settings
        level = self.settings["LOG_LEVEL"]
        if isinstance(level, str) and level not in logging.getLevelNamesMapping():
            raise UsageError(f"{level!r} is no log level; choose from DEBUG, INFO, WARNING, ERROR")
        if (self.settings.getpriority("LOG_LEVEL") or 0) <= SETTINGS_PRIORITIES["command"]:
            self.settings.set("LOG_FORMAT", "%(asctime)s %(levelname)s: %(message)s", "command")
            _hush_scrapy()
        # We chose that handler and pin its version, so the warning is nothing a user can act on.
        logging.getLogger(_DOWNLOAD_LOG).addFilter(lambda line: "experimental" not in str(line.msg))

    @one_line_errors
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process
        spiders = self.crawler_process.spider_loader.list()
        if len(args) != 1:
            extra = f" {args[1]!r} is not an option; arguments go as -a NAME=VALUE." if args else ""
            raise UsageError(f"Name one spider: {', '.join(sorted(spiders))}.{extra}")
        if args[0] not in spiders:
            raise UsageError(f"There is no spider {args[0]!r}; {did_you_mean(args[0], spiders)}")
        crawler = self.crawler_process.create_crawler(args[0])
        send_signals_directly(crawler.signals)
        crawler.signals.connect(_trim_overhead, signals.engine_started)
        crawler.signals.connect(ignore_signal_echo, signals.engine_started)
        try:
            survived = run_to_end(self.crawler_process, crawler, opts.spargs)
        except UsageError as error:
            self._tell_scrapyd(opts.spargs, error)
            raise
        if not survived:
            self.exitcode = exit_codes.CRASH
        elif crawler.spider:
            self.exitcode = crawler.stats.get_value("run/exit_code", exit_codes.DONE)

    def _tell_scrapyd(self, arguments: dict[str, Any], error: UsageError) -> None:
        """A job's standard error goes to the daemon's log, where its owner would not look."""
        from crawler.fleet.totals import log_totals

        assert self.settings
        if "_job" in arguments and self.settings["LOG_FILE"]:
            log_totals(self.settings["LOG_LEVEL"], exit_code=exit_codes.USAGE, error=str(error))


def _trim_overhead() -> None:
    # Scrapy would build two debug records for each page, for no handler to take.
    if all(handler.level > logging.DEBUG for handler in logging.root.handlers):
        logging.getLogger("scrapy").setLevel(logging.INFO)
    # Stop scanning what start-up loaded, and let a request's objects die before a scan.
    gc.freeze()
    gc.set_threshold(10_000)


def _hush_scrapy() -> None:
    """Keep Scrapy's chatter out of the log. Filters outlast its logging set-up; levels do not."""
    chatty = (
        *("utils.log", "addons", "middleware", "crawler", "core.engine", "statscollectors"),
        *("extensions.logstats", "extensions.telnet", "spidermiddlewares.httperror"),
    )
    for name in chatty:
        logging.getLogger(f"scrapy.{name}").addFilter(
            lambda record: record.levelno > logging.INFO or "Received" in str(record.msg)
        )
    logging.getLogger(_DOWNLOAD_LOG).addFilter(lambda record: record.levelno > logging.WARNING)
