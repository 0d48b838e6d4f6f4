"""`scrapy crawl retry`: only what failed, through the spider that it failed in.

The file is data. It can name a spider of this project and a method of that spider; nothing in it
is imported, and only http(s) is fetched.
"""

import itertools
import json
import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.spiderloader import get_spider_loader

from crawler import meta, signals
from crawler.common.text import did_you_mean, printable
from crawler.common.urls import url_problem
from crawler.extensions.lifecycle import give_way
from crawler.extensions.recorder import Recorder
from crawler.job.arguments import as_usage_error
from crawler.job.source import open_url_file
from crawler.job.usage import RETRY, names_in
from crawler.ledger import codec, failed_file, folder
from crawler.ledger.backlog import Backlog
from crawler.ledger.failed_file import Line
from crawler.ledger.plan import POSITIONAL, SCRAPYD_ARGUMENTS, Extent, Work
from crawler.ledger.records import OtherLedger
from crawler.listing.choice import is_choice
from crawler.secrets.hiding import HIDDEN
from crawler.secrets.lifting import PREFIX, Lifted
from crawler.sources import files
from crawler.spiders import list_pages
from crawler.verdicts.failures import REASONS

logger = logging.getLogger(__name__)

NAMES = names_in(RETRY)
LINES_REPORTED = 20


class RetrySpider(Spider):
    """Never runs itself: it builds the original spider, with other start requests."""

    name = "retry"

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Any:
        name = str(given.get("file") or Path(crawler.settings["OUTPUT_DIR"] or ".", folder.FAILED))
        with as_usage_error(name):
            path, is_own_file = files.locate(name)
            is_ours = _holds_records(path)
        default_folder = path.parent if is_own_file else Path()
        place = Path(crawler.settings["JOBDIR"] or crawler.settings["OUTPUT_DIR"] or default_folder)
        replay: _Replay = (
            _Records(crawler, path, given, place.expanduser() / folder.LEDGER)
            if is_ours
            else _PlainList(crawler, path, name, given)
        )
        crawler.signals.connect(replay.run_opened, signals.run_opened)
        spider = replay.spider
        work = replace(
            replay.work,
            is_retry=True,
            extent=Extent(),
            default_folder=default_folder,
            rewrites=path if is_ours and is_own_file else None,
            inputs=[] if is_ours else [path],
        )
        vars(spider).update(work=work, start=replay.start)
        return spider


class _Replay(ABC):
    """A spider and its work, with start requests that are read from a file."""

    spider: Spider
    work: Work
    _backlog: Backlog

    def run_opened(self, recorder: Recorder) -> None:
        self._backlog = recorder.backlog

    @abstractmethod
    def start(self) -> AsyncIterator[Request]: ...


class _Records(_Replay):
    """A failed.jsonl. One run takes the lines of one spider with one set of arguments."""

    def __init__(self, crawler: Crawler, path: Path, given: dict[str, Any], ledger: Path) -> None:
        self._crawler, self._path, self._ledger = crawler, path, ledger
        self._only, self._skip = _choices("only", given), _choices("skip", given)
        self._loader = get_spider_loader(crawler.settings)
        self._spiders = {list_pages.ListPagesSpider.name} | {
            name
            for name in self._loader.list()
            if not issubclass(self._loader.load(name), RetrySpider)
        }
        records = (line.record for line in failed_file.read_lines(path) if line.record)
        usable = (r for r in records if self._is_chosen(r) and not self._problem(r))
        first = next(usable, None) or {"spider": list_pages.ListPagesSpider.name}
        if "id" not in first and (self._only or self._skip):
            logger.warning("With only and skip as given, %s has nothing to fetch.", path)
        self._origin = _origin(first)
        arguments = self._arguments(first, given)
        same = (r for r in itertools.chain([first], usable) if _origin(r) == self._origin)
        is_auto = "auto" in map(arguments.get, ("items", "follow"))
        choices = (r.get("chosen") for r in same)
        chosen = next(filter(is_choice, choices), {}) if is_auto else {}
        self.spider = self._build_spider(first, dict(arguments), chosen)
        is_ours = isinstance(self.spider, list_pages.ListPagesSpider)
        self.work = vars(self.spider)["work"] if is_ours else Work(first["spider"], arguments)

    async def start(self) -> AsyncIterator[Request]:
        problems = 0
        for line in failed_file.read_lines(self._path):
            if line.number % 50 == 0:
                await give_way()
            if line.record and not self._is_chosen(line.record):
                continue
            try:
                request = self._request(line)
            except ValueError as problem:
                problems += 1
                level = logging.WARNING if problems <= LINES_REPORTED else logging.DEBUG
                why = printable(str(problem))
                logger.log(
                    level, "%s, line %d, is kept as it is: %s.", self._path, line.number, why
                )
            else:
                if isinstance(self.spider, list_pages.ListPagesSpider):
                    await self.spider.wait_for_turn()
                yield request
        if problems > LINES_REPORTED:
            logger.warning("%d lines are kept in all; -L DEBUG lists them.", problems)

    def _withheld(self, record: dict[str, Any]) -> dict[str, Any]:
        """Return the fields with secrets that the line leaves out, if the ledger has them."""
        fields = failed_file.Withheld(OtherLedger(self._ledger)).fields
        return (record.get("withheld") and fields[str(record.get("id"))]) or {}

    def _arguments(self, record: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        """Return the spider's arguments. A secret one may be given anew."""
        shown = record.get("arguments", {})
        secret = [name for name, value in shown.items() if _stands_in(value)]
        _check_names(given, *secret)
        try:
            arguments = dict(codec.unpack(self._withheld(record).get("arguments", shown)))
        except ValueError as error:
            raise UsageError(f"{self._path}: in the spider's arguments, {error}.") from None
        anew = {name: given[name] for name in secret if name in given}
        lifted = Lifted({name: value for name, value in anew.items() if shown[name] != HIDDEN})
        self._secrets = failed_file.Withheld(OtherLedger(self._ledger)).written | lifted.secrets
        arguments |= anew | lifted.arguments
        for name in secret:
            if arguments.get(name) == HIDDEN:
                raise UsageError(f"{self._path} leaves out a secret; give -a {name}=… again.")
        return arguments

    def _build_spider(
        self, record: dict[str, Any], arguments: dict[str, Any], chosen: dict[str, Any]
    ) -> Spider:
        crawler = self._crawler
        try:
            kind = self._loader.load(record["spider"])
        except KeyError:
            kind = list_pages.ListPagesSpider
        kind.update_settings(crawler.settings)
        crawler.spidercls = kind
        if issubclass(kind, list_pages.ListPagesSpider):
            return kind.for_retry(
                crawler, arguments, record.get("settings", {}), chosen, self._secrets
            )
        try:
            return kind.from_crawler(crawler, *arguments.pop(POSITIONAL, ()), **arguments)
        except TypeError as error:
            raise UsageError(
                f"{self._path}: {kind.name} does not take its arguments: {error}"
            ) from None

    def _is_chosen(self, record: dict[str, Any]) -> bool:
        tags = {str(record.get("reason")), str(record.get("status"))}
        return bool(tags & self._only or not self._only) and not tags & self._skip

    def _problem(self, record: dict[str, Any]) -> str | None:
        if record["version"] > failed_file.VERSION:
            return "it was written by a newer version of polite-crawler"
        if record["spider"] not in self._spiders:
            return f"this project has no spider {record['spider']!r}"
        if record.get("replayable") is False:
            return "JSON could not carry its request"
        if not all(
            isinstance(record.get(key, {}), dict) for key in ("arguments", "settings", "meta")
        ):
            return "its arguments, settings or meta are malformed"
        # Scrapy would import what this key names.
        if "." in str(record.get("meta", {}).get("referrer_policy", "")):
            return "its referrer_policy names code"
        problem = url_problem(record["url"])
        return problem and f"its URL {problem}"

    def _request(self, line: Line) -> Request:
        if (record := line.record) is None:
            raise ValueError("it is torn, or not a failure record")
        if problem := self._problem(record):
            raise ValueError(problem)
        if _origin(record) != self._origin:
            raise ValueError(
                "it is from another spider or other arguments; run `retry` again for it"
            )
        record = record | self._withheld(record)
        needed = [
            record.get(name) for name in ("url", "headers", "body", "cb_kwargs", "meta", "task")
        ]
        if record.get("withheld") and HIDDEN in json.dumps(needed):
            raise ValueError(f"it leaves out a secret, which is in its run's {folder.LEDGER}")
        request = self._backlog.decode(record)
        request.meta[meta.RETRY_ID] = record["id"]
        if request.url != record["url"]:
            request.meta[meta.INPUT_URL] = record["url"]
        if record.get("not_before"):
            moment = datetime.fromisoformat(str(record["not_before"]))
            wait = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)
            self._crawler.signals.send_catch_log(
                signals.pause_recalled, url=request.url, seconds=wait.total_seconds()
            )
        return request


class _PlainList(_Replay):
    """URLs in some other format. They go through `list_pages`, and the file is left alone."""

    def __init__(self, crawler: Crawler, path: Path, name: str, given: dict[str, Any]) -> None:
        if "only" in given or "skip" in given:
            raise UsageError(f"only and skip need a failed.jsonl; {name} records no reasons.")
        _check_names(given)
        self._file, _ = open_url_file(str(path), given)
        self.spider = self._spider = list_pages.ListPagesSpider.for_retry(crawler, {}, {}, {})
        self.work = self._spider.work

    async def start(self) -> AsyncIterator[Request]:
        for line in self._file:
            task = self._spider.source.first_task(f"Line {line.line}", {}, url=line.text)
            if task and (request := self._spider.request_for(task)):
                request.meta[meta.RETRY_ID] = self._backlog.page_id(request)
                yield request


def _check_names(given: dict[str, Any], *also_known: str) -> None:
    for name in given.keys() - {*NAMES, *SCRAPYD_ARGUMENTS, *also_known}:
        raise UsageError(f"Unknown argument {name!r}; {did_you_mean(name, NAMES)}")


def _holds_records(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(2) in (b"PK", b"\xd0\xcf"):
            return False
    lines = list(itertools.islice(failed_file.read_lines(path), 100))
    # A torn record still shows what it was.
    return (
        not lines
        or any(line.record or '"failed_at"' in line.text for line in lines)
        or (path.name == folder.FAILED and not any(map(_is_json, lines)))
    )


def _is_json(line: Line) -> bool:
    try:
        json.loads(line.text)
    except (ValueError, RecursionError):
        return False
    return True


def _stands_in(argument: object) -> bool:
    """Say whether a recorded argument lacks a secret that was written out."""
    return argument == HIDDEN or f"${{{PREFIX}" in str(argument)


def _origin(record: dict[str, Any]) -> str:
    """The shards of one job differ in nothing that a replay uses."""
    arguments = dict(record.get("arguments", {}))
    if record["spider"] == list_pages.ListPagesSpider.name:
        arguments.pop("shard", None)
    return json.dumps([record["spider"], arguments], sort_keys=True)


def _choices(name: str, given: dict[str, Any]) -> set[str]:
    words = {word.strip().lower() for word in str(given.get(name, "")).split(",")} - {""}
    for word in words:
        if word not in REASONS and not (word.isdecimal() and len(word) == 3):
            raise UsageError(
                f"{name}: {word!r} is no reason or status; {did_you_mean(word, REASONS)}"
            )
    return words
