import argparse
import logging
import signal
from pathlib import Path

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler.commands import one_line_errors
from crawler.common import exit_codes
from crawler.common.text import did_you_mean


class Command(ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "<schedule.toml> [--once JOB]"

    def short_desc(self) -> str:
        return "Run jobs on scrapyd nodes, by the clock or once"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--once", metavar="JOB", help="run one job, wait, and exit with its code"
        )

    @one_line_errors
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.fleet.dispatch import Dispatcher, run_forever, run_once
        from crawler.fleet.results import ResultsError
        from crawler.fleet.schedule_file import read_schedule
        from crawler.fleet.takeover import ResultsDispatcher

        if len(args) != 1:
            raise UsageError("Name one schedule file.")
        nodes, jobs = read_schedule(Path(args[0]))
        if opts.once and opts.once not in jobs:
            raise UsageError(f"{args[0]} has no job {opts.once!r}; {did_you_mean(opts.once, jobs)}")
        if not opts.once and not any(job.cron for job in jobs.values()):
            raise UsageError(f"No job in {args[0]} has a cron line; run one with --once JOB.")
        chosen = [jobs[opts.once]] if opts.once else jobs.values()
        logging.basicConfig(
            filename=opts.logfile,
            level=logging.WARNING,
            format="%(asctime)s %(levelname)s: %(message)s",
            datefmt="%Y-%m-%d %H:%M:%S",
        )
        logging.getLogger("crawler").setLevel(logging.INFO)
        try:
            dispatchers = [
                (ResultsDispatcher if job.results else Dispatcher)(nodes, job) for job in chosen
            ]
        except ResultsError as error:
            raise UsageError(f"{args[0]}: results: {error}") from None
        # As for a crawl. A shell script's `&` would otherwise leave SIGINT ignored.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        try:
            if opts.once:
                self.exitcode = run_once(dispatchers[0])
            else:
                run_forever(dispatchers)
        except KeyboardInterrupt:
            logging.getLogger(__name__).info("Stopped. Jobs that have started go on.")
            self.exitcode = exit_codes.UNFINISHED if opts.once else exit_codes.DONE
