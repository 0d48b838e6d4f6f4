import argparse
import json
import sys
from typing import Any, ClassVar

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler.commands import add_arguments_option, one_line_errors, run_to_end, spider_arguments
from crawler.common import exit_codes
from crawler.common.text import printable
from crawler.common.textfile import SourceError
from crawler.common.urls import url_problem
from crawler.pacing.rates import UNLIMITED, parse_rate
from crawler.sources.pages import Pages, fill


class Command(ScrapyCommand):
    default_settings: ClassVar[dict[str, Any]] = {"LOG_LEVEL": "ERROR"}

    def syntax(self) -> str:
        return "URL [-a NAME=VALUE] [--rate R] [--pages N] [--json]"

    def short_desc(self) -> str:
        return "Measure a page's latency, and advise on concurrency"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_arguments_option(parser)
        parser.add_argument("--rate", help="the rate you want (default: THROTTLE_RATE)")
        parser.add_argument("--pages", metavar="N", help="how many pages the crawl will have")
        parser.add_argument("--json", action="store_true", help="print JSON")

    @one_line_errors
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler import config
        from crawler.inspection import probing

        assert self.crawler_process
        assert self.settings is not None
        if len(args) != 1:
            raise UsageError("Name one URL to probe.")
        if problem := url_problem(fill(args[0], 1)):
            raise UsageError(f"{args[0]!r} {problem}.")
        default = config.DEFAULTS["THROTTLE_RATE"]
        rate = _rate(opts.rate or self.settings.get("THROTTLE_RATE", default))
        pages = _pages(opts.pages)
        # Never faster than the rate asked about, nor than the throttle's own setting.
        ceiling = config.read(self.settings, "THROTTLE_RATE", lambda value: parse_rate(value or 0))
        if rate < min(ceiling, default) or rate < ceiling < UNLIMITED:
            self.settings.set("THROTTLE_RATE", rate, "cmdline")
        crawler = self.crawler_process.create_crawler(probing.ProbeSpider)
        given = {"urls": args, "arguments": spider_arguments(opts.arguments)}
        if not run_to_end(self.crawler_process, crawler, given):
            self.exitcode = exit_codes.CRASH
            return
        spider = crawler.spider
        assert isinstance(spider, probing.ProbeSpider)
        if spider.problem:
            print(f"The probe stopped: {printable(spider.problem)}", file=sys.stderr)
            self.exitcode = exit_codes.BAD_END
        if spider.latencies:
            advice = probing.advise(spider, args[0], rate, pages)
            print(json.dumps(advice, indent=2) if opts.json else probing.in_words(advice))


def _rate(text: object) -> float:
    try:
        rate = parse_rate(text)
    except ValueError as error:
        raise UsageError(f"--rate: {error}") from None
    if rate == UNLIMITED:
        raise UsageError("--rate: name the rate that you want to reach, such as 10")
    return rate


def _pages(text: str | None) -> int | None:
    if text is None:
        return None
    try:
        count = int(text) if text.isdecimal() else Pages.parse(text).count
    except SourceError:
        count = 0
    if not count:
        raise UsageError(f"--pages: {text!r} is not a number of pages")
    return count
