import argparse
import sys
from pathlib import Path

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler.commands import one_line_errors
from crawler.common import exit_codes


class Command(ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "<scrapyd URL | schedule.toml>"

    def short_desc(self) -> str:
        return "Deploy polite-crawler to a scrapyd node, or to all the nodes of a schedule"

    @one_line_errors
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.fleet.egg import build_egg
        from crawler.fleet.node import Node, NodeError
        from crawler.fleet.schedule_file import read_schedule

        if len(args) != 1:
            raise UsageError("Name one scrapyd URL, or one schedule file.")
        nodes = [Node.at(args[0])] if "://" in args[0] else read_schedule(Path(args[0]))[0]
        egg = build_egg()
        for node in nodes:
            try:
                print(f"{node.url}: deployed version {node.deploy(egg)}")
            except NodeError as error:
                print(f"Error: the deploy failed. {error}", file=sys.stderr)
                self.exitcode = exit_codes.CRASH
