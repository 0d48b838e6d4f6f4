"""Where a run of `list_pages` starts: its source, opened and checked, and the plan of the run."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings

from crawler.common.text import did_you_mean
from crawler.common.urls import host_of
from crawler.ledger.plan import SOURCES, RunPlan
from crawler.ledger.values import is_plain
from crawler.listing import searches
from crawler.practice import site
from crawler.sources import files
from crawler.sources.inputs import InputTable
from crawler.spiders.arguments import Arguments, as_usage_error
from crawler.spiders.known import SHARED_LIST, read_key
from crawler.spiders.variables import doubtful_names

# A recipe's settings that failed.jsonl carries to `retry`. None names code, a path or a secret.
_PORTABLE_SETTINGS = {
    *("THROTTLE_RATE", "THROTTLE_BURST", "THROTTLE_HOST_RATE", "THROTTLE_HOSTS", "THROTTLE_GROUP"),
    *("THROTTLE_ADAPTIVE", "THROTTLE_MAX_WAIT", "MAX_FAILED", "CONTACT", "USER_AGENT"),
    *("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN", "DOWNLOAD_DELAY", "DOWNLOAD_SLOTS"),
    *("DOWNLOAD_TIMEOUT", "DOWNLOAD_MAXSIZE", "RETRY_TIMES", "URLLENGTH_LIMIT", "DEPTH_LIMIT"),
    "KEEP_PAGES",
}
_PRACTICE_ARGUMENTS = {"items": "auto"}
_PRACTICE_SETTINGS = {"THROTTLE_RATE": 8, "HTTPPROXY_ENABLED": False}
_GREETING = (
    "No source was given, so this crawls a practice site on this machine. For a real one: "
    "scrapy crawl list_pages -a url=https://example.com/shop -a items=auto -a next=auto"
)


def portable_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in settings.items() if name in _PORTABLE_SETTINGS and is_plain(v)}


class Beginning(NamedTuple):
    """What one start request is made of."""

    where: str  # For messages.
    url: str | None  # None if the template gives it.
    columns: dict[str, str]
    number: int | None = None
    is_numbered: bool = False  # The list goes on from this number.


class Start:
    def __init__(self, arguments: Arguments, settings: dict[str, Any]) -> None:
        self.arguments = arguments
        self.greeting = ""
        self.plan = RunPlan("list_pages", dict(arguments.values), portable_settings(settings))
        self.plan.column_types = arguments.extractor.column_types
        self.warnings: list[str] = []
        self._file: files.UrlFile | None = None
        self._inputs: InputTable | None = None
        if "inputs" not in arguments.values:
            self.plan.row_key = read_key(arguments, arguments.each)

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

    def beginnings(self, skip: int) -> Iterator[Beginning]:
        """Yield them all, but for the first `skip`, which a resumed run has already."""
        if self._file:
            for listed in itertools.islice(self._file, skip, None):
                yield Beginning(f"Line {listed.line}", listed.text, dict(listed.columns))
            return
        arguments, first = self.arguments, self.arguments.numbered.first
        skipped, skip = divmod(skip, self._beginnings_per_search)
        for line, columns in searches.searches(self._inputs or [(0, {})], arguments.each, skipped):
            where = f"Line {line}" if line else "The URL"
            for number in arguments.listed.numbers(skip):
                yield Beginning(where, None, columns, number)
            if first is not None or not arguments.pages:
                yield Beginning(where, None, columns, first, is_numbered=first is not None)
            skip = 0

    @property
    def _beginnings_per_search(self) -> int:
        arguments = self.arguments
        return arguments.listed.count + (arguments.numbered.first is not None) or 1

    def names(self, host: str, home: str) -> bool:
        """Say whether the user named this host. `www.` makes no difference."""
        host = host.removeprefix("www.")
        return host == home.removeprefix("www.") or host in self.listed_hosts

    @cached_property
    def listed_hosts(self) -> set[str]:
        return {host_of(text).removeprefix("www.") for _, text, *_ in self._file or ()}

    def _plan_source(self) -> None:
        arguments, plan = self.arguments, self.plan
        values, template = arguments.values, arguments.template
        plan.inputs = [arguments.recipe] if arguments.recipe else []
        plan.notifying_recipe = arguments.recipe if arguments.settings.get("NOTIFY") else None
        if name := values.get("file"):
            self._file, is_own_file = open_url_file(name, values)
            self._note_input("file", self._file, is_own_file)
        elif "url" in values:
            if name := values.get("inputs"):
                template = template.knowing(self._open_inputs(name).columns)
            plan.many_hosts = "{" in "".join(arguments.url.partition("?")[0].split("/")[:3])
            plan.open_ended = arguments.numbered.first is not None
            rows = (plan.expected or 0) if self._inputs else 1
            count = rows * searches.count(arguments.each) * self._beginnings_per_search
            plan.expected = None if plan.open_ended or count == 1 else count
        self.warnings += doubtful_names(template)
        if plan.row_key and plan.row_key.shares_list:
            self.warnings.append(SHARED_LIST)
        if plan.expected:
            plan.expected //= arguments.shard.of

    def _open_inputs(self, name: str) -> InputTable:
        values, template = self.arguments.values, self.arguments.template
        wanted = template.mentions() - set(template.names)
        with as_usage_error("Standard input" if name == "-" else name):
            path, is_own_file = files.locate(name)
            self._inputs = inputs = InputTable(
                path, wanted, sheet=values.get("sheet"), encoding=values.get("file_encoding")
            )
        if clashes := set(inputs.columns) & set(self.arguments.each):
            raise UsageError(f"{name} has a column {min(clashes)!r}; give each another name.")
        if wanted.isdisjoint(inputs.columns):
            hint = did_you_mean(min(wanted, default=""), inputs.columns)
            raise UsageError(f"The request has no {{NAME}} that is a column of {name}; {hint}")
        self.plan.row_key = read_key(self.arguments, [*inputs.columns, *self.arguments.each])
        self._note_input("inputs", inputs, is_own_file)
        return inputs

    def _note_input(self, name: str, file: files.UrlFile | InputTable, is_own_file: bool) -> None:
        plan = self.plan
        plan.input_digest, plan.expected, plan.resumable = (
            file.digest,
            file.rough_count,
            is_own_file,
        )
        if is_own_file:
            plan.inputs.append(file.path)
            plan.arguments[name] = str(file.path.resolve())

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
        return files.UrlFile(
            path, column=column, sheet=sheet, encoding=encoding, carry=options.get("carry", ())
        ), is_own_file
