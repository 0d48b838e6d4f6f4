import argparse
import gc
import logging
from pathlib import Path

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler.commands import add_arguments_option, exit_on_signals, one_line_errors
from crawler.common.text import printable
from crawler.secrets.hiding import HIDDEN


class Command(ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[options]"

    def short_desc(self) -> str:
        return "Write the run's items anew from its kept pages, with no request"

    def long_desc(self) -> str:
        return f"{self.short_desc()}. The run is the one in this folder, or in -s OUTPUT_DIR=…"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_arguments_option(parser, "replace or add an argument of the run; NAME= takes one away")

    @one_line_errors
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.extract.extraction import extract
        from crawler.reporting.summary import closing_lines

        assert self.settings
        if wrong := [*args, *(word for word in opts.arguments if "=" not in word)]:
            raise UsageError(f"{wrong[0]!r} is not understood; arguments go as -a NAME=VALUE.")
        logging.basicConfig(format="%(levelname)s: %(message)s", level=logging.WARNING)
        gc.freeze()
        gc.set_threshold(10_000)
        exit_on_signals("The extraction was interrupted; run it again.")
        summary = extract(self.settings, dict(word.split("=", 1) for word in opts.arguments))
        place = Path(self.settings["OUTPUT_DIR"] or ".").expanduser()
        hides_secret = HIDDEN in (summary.next_command or "")
        for line in closing_lines(summary, place, hides_secret=hides_secret):
            print(printable(line, 100_000))
        self.exitcode = summary.exit_code
