"""Where a run of `list_pages` starts: its source, opened and checked, and the plan of the run."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings

from crawler.common.urls import host_of
from crawler.ledger.plan import RunPlan
from crawler.ledger.values import is_plain
from crawler.practice import site
from crawler.sources import files
from crawler.sources.pages import fill
from crawler.sources.tables import Listed
from crawler.spiders.arguments import SOURCES, Arguments, as_usage_error

# A recipe's settings that failed.jsonl carries to `retry`. None names code, a path or a secret.
_PORTABLE_SETTINGS = {
    *("THROTTLE_RATE", "THROTTLE_BURST", "THROTTLE_HOST_RATE", "THROTTLE_HOSTS", "THROTTLE_GROUP"),
    *("THROTTLE_ADAPTIVE", "THROTTLE_MAX_WAIT", "MAX_FAILED", "CONTACT", "USER_AGENT"),
    *("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN", "DOWNLOAD_DELAY", "DOWNLOAD_SLOTS"),
    *("DOWNLOAD_TIMEOUT", "DOWNLOAD_MAXSIZE", "RETRY_TIMES", "URLLENGTH_LIMIT", "DEPTH_LIMIT"),
}
_PRACTICE_ARGUMENTS = {"items": ".product", "field.name": "h2", "field.price": ".price"}
_PRACTICE_SETTINGS = {"THROTTLE_RATE": 8, "HTTPPROXY_ENABLED": False}
_GREETING = (
    "No source was given, so this crawls a practice site on this machine. For a real one: "
    "scrapy crawl list_pages -a url='https://example.com/list?page={page}' -a pages=1-200"
)


def portable_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in settings.items() if name in _PORTABLE_SETTINGS and is_plain(v)}


class Start:
    def __init__(self, arguments: Arguments, settings: dict[str, Any]) -> None:
        self.arguments = arguments
        self.greeting = ""
        self.plan = RunPlan("list_pages", dict(arguments.values), portable_settings(settings))
        self._file: files.UrlFile | None = None

    @classmethod
    def open(cls, arguments: Arguments, settings: BaseSettings) -> "Start":
        practice_port = None
        if not any(name in arguments.values for name in SOURCES):
            if arguments.values or arguments.recipe:
                raise UsageError("Give a source: url, file or sitemap.")
            server = site.PracticeSite.for_folder(Path(settings["OUTPUT_DIR"] or "."))
            practice_port = server.server_port
            url = f"http://127.0.0.1:{practice_port}/list?page={{page}}"
            arguments = Arguments({"url": url, "pages": f"1-{site.PAGES}", **_PRACTICE_ARGUMENTS})
        start = cls(arguments, arguments.settings)
        start._plan_source()
        if practice_port:
            start.greeting = _GREETING
            start._practise(practice_port, settings)
        return start

    @classmethod
    def reopen(
        cls, given: dict[str, Any], recorded: dict[str, Any], settings: BaseSettings
    ) -> "Start":
        given = dict(given)
        port = given.pop("practice", None)
        start = cls(Arguments(given), recorded)
        if port:
            try:
                site.PracticeSite(port, healed=True)
            except (OSError, TypeError, OverflowError) as error:
                raise UsageError(
                    f"The practice site cannot have its port {port} back: {error}"
                ) from None
            start._practise(port, settings)
        return start

    def listed(self, skip: int) -> Iterator[Listed]:
        """Yield the start URLs, but for the first `skip`, which a resumed run has already."""
        url, pages = self.arguments.url, self.arguments.pages
        if self._file:
            return itertools.islice(self._file, skip, None)
        if pages:
            return (Listed(0, fill(url, number)) for number in pages.numbers(skip))
        return iter([Listed(0, url)][skip:])

    def names(self, host: str, home: str) -> bool:
        """Say whether the user named this host. `www.` makes no difference."""
        host = host.removeprefix("www.")
        return host == home.removeprefix("www.") or host in self._listed_hosts

    @cached_property
    def _listed_hosts(self) -> set[str]:
        return {host_of(text).removeprefix("www.") for _, text in self._file or ()}

    def _plan_source(self) -> None:
        arguments, plan = self.arguments, self.plan
        values, pages = arguments.values, arguments.pages
        plan.inputs = [arguments.recipe] if arguments.recipe else []
        if name := values.get("file"):
            self._file, is_own_file = open_url_file(name, values)
            plan.input_digest, plan.expected = self._file.digest, self._file.rough_count
            plan.resumable = is_own_file
            if is_own_file:
                plan.inputs.append(self._file.path)
                plan.arguments["file"] = str(self._file.path.resolve())
        elif pages:
            plan.many_hosts = host_of(fill(arguments.url, 1)) != host_of(fill(arguments.url, 2))
            plan.open_ended = pages.open_from is not None
            plan.expected = None if plan.open_ended else pages.count
        if plan.expected:
            plan.expected //= arguments.shard.of

    def _practise(self, port: int, settings: BaseSettings) -> None:
        self.plan.practice = True
        self.plan.arguments["practice"] = port
        settings.setdict(_PRACTICE_SETTINGS, "spider")
        settings.set("THROTTLE_STORE", "memory", "cmdline")


def open_url_file(name: str, options: dict[str, Any]) -> tuple[files.UrlFile, bool]:
    """Return the list, and whether it is a real file rather than a pipe."""
    with as_usage_error("Standard input" if name == "-" else name):
        path, is_own_file = files.locate(name)
        column, sheet, encoding = map(options.get, ("column", "sheet", "file_encoding"))
        return files.UrlFile(path, column=column, sheet=sheet, encoding=encoding), is_own_file
