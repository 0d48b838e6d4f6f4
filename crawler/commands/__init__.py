"""Our commands. Scrapy imports every one at each start, so they load what they need lazily."""

import argparse
import asyncio
import logging
import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.exceptions import UsageError
from twisted.internet.defer import Deferred

from crawler.common import exit_codes
from crawler.common.text import printable
from crawler.common.urls import without_password

logger = logging.getLogger(__name__)

P = ParamSpec("P")


def one_line_errors(method: Callable[P, None]) -> Callable[P, None]:
    """Report a usage error as one line, without the usage text that Scrapy adds."""

    @wraps(method)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            method(*args, **kwargs)
        except UsageError as error:
            print(f"Error: {printable(without_password(str(error)), 4000)}", file=sys.stderr)
            sys.exit(exit_codes.USAGE)

    return wrapper


def add_arguments_option(
    parser: argparse.ArgumentParser,
    about: str = "as for the crawl: header.NAME, cookies, login_url, login.NAME, hosts or encoding",
) -> None:
    parser.add_argument(
        "-a", dest="arguments", action="append", default=[], metavar="NAME=VALUE", help=about
    )


def spider_arguments(words: list[str]) -> dict[str, Any]:
    """Read the `-a NAME=VALUE` options. A form's field that is given twice has both values."""
    arguments: dict[str, Any] = {}
    for name, equals, value in (word.partition("=") for word in words):
        if not equals:
            raise UsageError("Invalid -a value, use -a NAME=VALUE")
        earlier = arguments.get(name) if name.startswith("form.") else None
        several = [earlier] if isinstance(earlier, str) else earlier
        arguments[name] = [*several, value] if several else value
    return arguments


def exit_on_signals(message: str) -> None:
    """Leave by an exception, so that half-written files are removed."""

    def stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        sys.unraisablehook = lambda _: None  # A writer that is left midway complains when freed.
        print(message, file=sys.stderr)
        sys.exit(exit_codes.UNFINISHED)

    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        if signal.getsignal(signal.Signals[name]) != signal.SIG_IGN:  # As under nohup.
            signal.signal(signal.Signals[name], stop)


def run_to_end(process: CrawlerProcessBase, crawler: Crawler, arguments: dict[str, Any]) -> bool:
    """Return False if the crawl crashed. Raises the UsageError that kept it from starting."""
    errors: list[BaseException | None] = []
    crawl = process.crawl(crawler, **arguments)
    if isinstance(crawl, Deferred):  # With a reactor other than asyncio's.
        crawl.addErrback(lambda failure: errors.append(failure.value))
    process.start()
    if isinstance(crawl, asyncio.Task) and crawl.done() and not crawl.cancelled():
        errors.append(crawl.exception())
    for error in filter(None, errors):
        if isinstance(error, UsageError):
            raise error
        logger.critical("The crawl crashed.", exc_info=error)
        return False
    return True
