"""Where a run of `list_pages` starts: its source, opened and checked, and its first tasks."""

import hashlib
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from scrapy.exceptions import UsageError
from w3lib.url import safe_url_string

from crawler.common.calls import PAGE, Call, Unfit
from crawler.common.text import did_you_mean, printable
from crawler.common.urls import host_of, name_of_host, url_problem
from crawler.job.arguments import as_usage_error
from crawler.job.job import Job
from crawler.job.variables import doubtful_names
from crawler.ledger.codec import is_plain
from crawler.ledger.plan import Extent, Work
from crawler.sources import files
from crawler.sources.inputs import InputTable
from crawler.tasks import AT, Kind, LeftOut, Task

LONGEST_NAME = 200
# A recipe's settings that failed.jsonl carries to `retry`. None names code, a path or a secret.
_PORTABLE_SETTINGS = {
    *("THROTTLE_RATE", "THROTTLE_BURST", "THROTTLE_HOST_RATE", "THROTTLE_HOSTS", "THROTTLE_GROUP"),
    *("THROTTLE_ADAPTIVE", "THROTTLE_MAX_WAIT", "MAX_FAILED", "CONTACT", "USER_AGENT"),
    *("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN", "DOWNLOAD_DELAY", "DOWNLOAD_SLOTS"),
    *("DOWNLOAD_TIMEOUT", "DOWNLOAD_MAXSIZE", "RETRY_TIMES", "URLLENGTH_LIMIT", "DEPTH_LIMIT"),
    "KEEP_PAGES",
}

Search = tuple[int, dict[str, str]]  # Its line in the file, and its columns.


class Source:
    """Until it is opened it has no file: `retry` and `extract` need none."""

    def __init__(self, job: Job, settings: Mapping[str, Any]) -> None:
        self.job, self.warnings = job, list[str]()
        # Those that a search gives its rows. None until the table of inputs has been opened.
        self.columns: Sequence[str] | None = None if job.inputs else list(job.each)
        self.work = Work(
            "list_pages",
            dict(job.values),
            {n: v for n, v in settings.items() if n in _PORTABLE_SETTINGS and is_plain(v)},
            column_types=job.extractor.column_types,
            has_files=bool(job.downloads),
            has_key=bool(job.key),
            secrets=job.secrets,
            inputs=[job.recipe] if job.recipe else [],
        )
        self._file: files.UrlFile | None = None
        self._inputs: InputTable | None = None

    def open(self) -> None:
        """Raises UsageError."""
        job, template, extent = self.job, self.job.template, Extent()
        if job.file:
            self._file, is_own_file = open_url_file(job.file, job.values)
            self._note_input("file", self._file, is_own_file)
            extent = Extent(self._file.rough_count)
            self.work = replace(self.work, start_hosts=self._hosts_in_file)
        elif job.url:
            rows = (self._open_inputs().rough_count or 0) if job.inputs else 1
            count = rows * count_searches(job.each) * self._tasks_per_search
            is_open = job.numbered.first is not None
            has_many_hosts = "{" in "".join(job.url.partition("?")[0].split("/")[:3])
            extent = Extent(None if is_open or count == 1 else count, is_open, has_many_hosts)
        share = extent.requests and extent.requests // job.shard.of
        self.work = replace(self.work, extent=extent._replace(requests=share))
        self.warnings += doubtful_names(template.knowing(self.columns or ()))

    def tasks(self, skip: int) -> Iterator[Task | LeftOut | None]:
        """Yield them all but the first `skip`, which a resumed run has. None is another shard's."""
        job, first = self.job, self.job.numbered.first
        if job.sitemap:
            yield from [self.sitemap(job.sitemap)][skip:]
        elif self._file:
            for line in itertools.islice(self._file, skip, None):
                yield self.first_task(f"Line {line.line}", dict(line.columns), url=line.text)
        else:
            skipped, skip = divmod(skip, self._tasks_per_search)
            for line_number, columns in searches(self._inputs or [(0, {})], job.each, skipped):
                where = f"Line {line_number}" if line_number else "The URL"
                for number in job.listed.numbers(skip):
                    yield self.first_task(where, columns, page=number)
                if first is not None or not job.has_pages:
                    yield self.first_task(where, columns, page=first, number=first)
                skip = 0

    def first_task(
        self,
        where: str,
        columns: dict[str, str],
        *,
        url: str | None = None,
        page: int | None = None,
        number: int | None = None,
    ) -> Task | LeftOut | None:
        """`page` goes into the template. With a `number`, the list goes on from it."""
        job, name = self.job, name_of(columns)
        try:
            call = job.template.knowing(columns).fill(columns | {PAGE: page})
        except Unfit as error:
            return LeftOut(name, f"{where}: {error}.") if name in job.shard else None
        call = call if url is None else call._replace(url=url)
        share = name if name and url is None else call.url + (call.body or "")
        if not (job.has_categories or share in job.shard):
            return None
        if url is not None or not name:  # Several URLs of a file may carry the same columns.
            name = AT.join(filter(None, (name, job.list_name(call.url, number))))
        listed = page if number is None else None
        call, kind = self._first_call(call), job.first_kind
        home = self._home_of(call.url)
        task = Task(call, kind, home, name, columns, number=number, listed=listed)
        return checked(task.but(may_be_empty=job.has_searches), where)

    def beginning_of(self, task: Task) -> Task:
        """Return the first task of the search that a later one belongs to."""
        call = self._first_call(self.job.template.knowing(task.columns).fill(task.columns))
        return Task(call, self.job.first_kind, task.home, task.name, task.columns)

    def _first_call(self, call: Call) -> Call:
        """With `submit`, the fields wait for the page's form."""
        return Call(call.url, headers=call.headers) if self.job.submit else call

    def sitemap(self, url: str) -> Task | LeftOut:
        return checked(Task(self.job.template.get(url, {}), Kind.SITEMAP, self._home_of(url)))

    def _home_of(self, url: str) -> str:
        """A sitemap may list pages on one of `hosts`, which does not make that a named host."""
        return host_of(self.job.sitemap or url)

    @property
    def has_many_lists(self) -> bool:
        return self.job.has_many_lists or not self.job.url

    def names(self, host: str, home: str) -> bool:
        """Say whether the user named this host. `www.` makes no difference."""
        host = host.removeprefix("www.")
        return host == home.removeprefix("www.") or host in self.listed_hosts

    def is_offsite(self, url: str, home: str) -> bool:
        host = host_of(url)
        allowed = {given.removeprefix("www.") for given in self.job.hosts}
        is_allowed = {h.removeprefix("www.") for h in (host, name_of_host(host))} & allowed
        return bool(host) and not (is_allowed or self.names(host, home))

    @cached_property
    def listed_hosts(self) -> set[str]:
        return {host.removeprefix("www.") for host in self._hosts_in_file()}

    def _hosts_in_file(self) -> Iterator[str]:
        return (host_of(line.text) for line in self._file or ())

    @property
    def _tasks_per_search(self) -> int:
        return self.job.listed.count + (self.job.numbered.first is not None) or 1

    def _open_inputs(self) -> InputTable:
        job, name = self.job, self.job.inputs
        wanted = job.template.mentions() - set(job.template.names)
        sheet, encoding = job.values.get("sheet"), job.values.get("file_encoding")
        with as_usage_error("Standard input" if name == "-" else name):
            path, is_own_file = files.locate(name)
            self._inputs = inputs = InputTable(path, wanted, sheet=sheet, encoding=encoding)
        if clashes := set(inputs.columns) & set(job.each):
            raise UsageError(f"{name} has a column {min(clashes)!r}; give each another name.")
        if wanted.isdisjoint(inputs.columns):
            hint = did_you_mean(min(wanted, default=""), inputs.columns)
            raise UsageError(f"The request has no {{NAME}} that is a column of {name}; {hint}")
        self.columns = [*inputs.columns, *job.each]
        self._note_input("inputs", inputs, is_own_file)
        return inputs

    def _note_input(self, name: str, file: files.UrlFile | InputTable, is_own_file: bool) -> None:
        work = replace(self.work, input_digest=file.digest, is_resumable=is_own_file)
        if is_own_file:
            arguments = work.arguments | {name: str(file.path.resolve())}
            work = replace(work, arguments=arguments, inputs=[*work.inputs, file.path])
        self.work = work


def checked(task: Task, where: str = "The link") -> Task | LeftOut:
    """Text that cannot be a request is recorded, never dropped."""
    url = task.call.url
    problem = url_problem(url) or ("\ufffd" in url and "has bytes that are not text")
    try:
        if not problem:
            safe_url_string(url)
            return task
    except ValueError as error:
        problem = f"is malformed ({error})"
    return LeftOut(url, f"{where} ({printable(url, 100)!r}) {problem}.")


def open_url_file(name: str, options: Mapping[str, Any]) -> tuple[files.UrlFile, bool]:
    """Return the list, and whether it is a real file rather than a pipe."""
    with as_usage_error("Standard input" if name == "-" else name):
        path, is_own_file = files.locate(name)
        column, sheet, encoding = map(options.get, ("column", "sheet", "file_encoding"))
        return files.UrlFile(
            path, column=column, sheet=sheet, encoding=encoding, carry=options.get("carry", ())
        ), is_own_file


def searches(
    rows: Iterable[Search], each: Mapping[str, Sequence[str]], skip: int
) -> Iterator[Search]:
    """Yield each row with each combination of the `each` values, but for the first `skip`."""
    rows_skipped, skip = divmod(skip, count_searches(each))
    for line, columns in itertools.islice(rows, rows_skipped, None):
        for values in itertools.islice(itertools.product(*each.values()), skip, None):
            yield line, columns | dict(zip(each, values, strict=True))
        skip = 0


def count_searches(each: Mapping[str, Sequence[str]]) -> int:
    return math.prod(map(len, each.values()))


def name_of(columns: Mapping[str, str]) -> str:
    """Return what tells a search from the others, in ledgers and in the summary."""
    name = urlencode(columns, errors="backslashreplace")
    if len(name) > LONGEST_NAME:
        return f"{name[:LONGEST_NAME]}…{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    return name
