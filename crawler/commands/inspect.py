import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler.commands import add_arguments_option, one_line_errors, run_to_end, spider_arguments
from crawler.common import exit_codes
from crawler.common.text import json_line, printable
from crawler.common.urls import url_problem, without_password
from crawler.sources.pages import fill

if TYPE_CHECKING:
    from crawler.fetched import Fetched
    from crawler.inspection.findings import Findings


class Command(ScrapyCommand):
    default_settings: ClassVar[dict[str, Any]] = {"LOG_LEVEL": "ERROR"}

    def syntax(self) -> str:
        return "SOURCE ... [-a …] [--render] [--json] [--recipe FILE] [--list N] [--url URL]"

    def short_desc(self) -> str:
        return "Find the table in a URL, a saved page or a WARC file, and how to crawl it"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_arguments_option(parser)
        parser.add_argument("--render", action="store_true", help="use a browser if it needs one")
        parser.add_argument("--json", action="store_true", help="print a JSON line for each page")
        parser.add_argument("--recipe", metavar="FILE", type=Path, help="write it as a recipe")
        parser.add_argument("--list", metavar="N", type=int, help="take the page's Nth list")
        parser.add_argument("--url", help="the address that a saved page came from")

    @one_line_errors
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from rich.console import Console

        from crawler.inspection.display import show
        from crawler.inspection.findings import inspect_page
        from crawler.secrets.lifting import Lifted

        if not args:
            raise UsageError("Name a URL, a saved page or a WARC file.")
        if opts.list is not None and opts.list < 1:
            raise UsageError("--list counts from 1.")
        if opts.render and (len(args) > 1 or "://" not in args[0]):
            raise UsageError("--render takes one URL.")
        self._renders = opts.render
        console, first_with_list = Console(), None
        self._arguments = spider_arguments(opts.arguments)
        for count, (fetched, given_url) in enumerate(self._pages(args, opts.url)):
            if opts.render:
                findings = self._spider.findings(fetched, opts.list)
            else:
                findings = inspect_page(fetched, given_url, opts.list)
            findings.given = Lifted(self._arguments).arguments
            first_with_list = first_with_list or (findings if findings.table else None)
            try:
                if opts.json:
                    sys.stdout.buffer.write(json_line(findings.as_json()))
                    sys.stdout.flush()
                else:
                    console.line(min(count, 1))
                    show(findings, console)
            except BrokenPipeError:
                console.on_broken_pipe()
        if opts.recipe:
            self._write_recipe(opts.recipe.expanduser(), first_with_list)

    def _pages(
        self, sources: list[str], saved_from: str | None
    ) -> Iterator[tuple["Fetched", str | None]]:
        """Yield each page in the order given, with its URL if the user wrote that."""
        from crawler.inspection.pages import saved_pages
        from crawler.inspection.visiting import why_no_page
        from crawler.job.arguments import as_usage_error
        from crawler.job.job import Job
        from crawler.sources.files import locate

        urls = [source for source in sources if "://" in source]
        for url in filter(None, [*urls, saved_from]):
            if problem := url_problem(fill(url, 1)):
                raise UsageError(f"{url!r} {problem}.")
        paths = {}
        for name in (source for source in sources if source not in urls):
            with as_usage_error(name):
                paths[name] = locate(name)[0]
        encoding = Job.of(self._arguments).encoding if paths else None
        answers = self._fetch(urls) if urls else {}
        for source in sources:
            if source in paths:
                with as_usage_error(source):
                    is_empty = True
                    for page in saved_pages(
                        paths[source], saved_from, self._most_bytes(), encoding
                    ):
                        is_empty = False
                        yield page, None
                if is_empty:
                    self._complain(f"{source} holds no page.")
            elif (answer := answers.get(source)) is None or answer.problem:
                self._complain(f"{without_password(source)}: {why_no_page(answer)}")
            else:
                yield answer, source

    def _most_bytes(self) -> int:
        from crawler import config

        assert self.settings is not None
        self.settings.set("DOWNLOAD_MAXSIZE", config.DEFAULTS["DOWNLOAD_MAXSIZE"], "addon")
        return config.read(self.settings, "DOWNLOAD_MAXSIZE", int) or 1 << 30

    def _fetch(self, urls: list[str]) -> dict[str, "Fetched"]:
        from crawler.inspection.pages import InspectSpider
        from crawler.inspection.rendering import RenderingSpider

        assert self.crawler_process
        crawler = self.crawler_process.create_crawler(
            RenderingSpider if self._renders else InspectSpider
        )
        given = {"urls": list(dict.fromkeys(urls)), "arguments": self._arguments}
        if not run_to_end(self.crawler_process, crawler, given):
            sys.exit(exit_codes.CRASH)
        assert isinstance(crawler.spider, InspectSpider)
        self._spider: Any = crawler.spider
        return crawler.spider.answers

    def _write_recipe(self, path: Path, findings: "Findings | None") -> None:
        from crawler.job.arguments import as_usage_error

        if findings is None:
            self._complain(f"With no list, {path} was not written.")
            return
        recipe = findings.recipe().encode(errors="replace")
        with as_usage_error(path):
            if path.is_file() and path.read_bytes() not in (recipe, b""):
                raise UsageError(f"{path} exists, and is left as it is. Name another file.")
            path.write_bytes(recipe)
        print(f"Wrote {printable(str(path))}; crawl it with -a recipe=FILE.", file=sys.stderr)

    def _complain(self, text: str) -> None:
        print(printable(without_password(text), 2000), file=sys.stderr)
        self.exitcode = exit_codes.BAD_END
