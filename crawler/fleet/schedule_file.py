"""Reads and checks schedule.toml."""

import os
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from msgspec import Meta, Struct
from scrapy.exceptions import UsageError

from crawler.common.checks import checked
from crawler.common.durations import parse_duration
from crawler.common.options import argument_text, option_text
from crawler.fleet.node import PROJECT, Node
from crawler.sources.tomlfile import flatten_fields, read_toml

VERSION = 1
MOST_SHARDS = 64  # scrapyd forgets all but its last 100 finished jobs.
TAKEOVER_AFTER = 120.0

_SCRAPYD_OWN = ("project", "spider", "jobid", "priority", "setting", "settings", "name", "_job")


class _Schedule(Struct):
    project: str = PROJECT
    nodes: list[str | dict[str, Any]] = []
    jobs: dict[str, Any] = {}
    results: str | None = None
    takeover_after: Any = None


class _NodeEntry(Struct):
    url: str
    username: str | None = None
    password: str = ""
    password_env: str = ""


class Job(Struct):
    """A `[jobs.NAME]` table. Once built, arguments and settings are text and delays are seconds."""

    name: str
    cron: str | None = None
    timezone: str = "UTC"
    spider: str = "list_pages"
    arguments: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    shards: Annotated[int, Meta(ge=1, le=MOST_SHARDS)] = 1
    retry_after: tuple[Any, ...] = ()
    keep_pages: Annotated[int, Meta(ge=1)] | None = None  # Of so many runs.
    keep_runs: Annotated[int, Meta(ge=0)] | None = None
    # The schedule's.
    results: str = ""
    takeover_after: float = TAKEOVER_AFTER

    def __post_init__(self) -> None:
        self.arguments = {n: argument_text(n, v) for n, v in flatten_fields(self.arguments).items()}
        self.settings = {name: option_text(value) for name, value in self.settings.items()}
        if self.keep_pages:
            self.settings["POLITE_RUNS_WITH_PAGES"] = str(self.keep_pages)
        if self.keep_runs is not None:
            self.settings["KEEP_RUNS"] = str(self.keep_runs)
        self.retry_after = tuple(_delay(delay, "retry_after") for delay in self.retry_after)
        if not re.fullmatch(r"[\w-]{1,60}", self.name, re.ASCII):
            raise ValueError("a name takes letters, digits, - and _")
        for key in self.arguments.keys() & _SCRAPYD_OWN:
            raise ValueError(f"scrapyd keeps the argument name {key!r} for itself")
        folders = {"OUTPUT_DIR", "JOBDIR", "PREVIOUS_DIR"}
        per_shard = "shard" in self.arguments or folders & self.settings.keys()
        if self.shards > 1 and per_shard:
            raise ValueError(
                "each shard gets its own shard, OUTPUT_DIR, JOBDIR and PREVIOUS_DIR; set none"
            )
        for key in folders & self.settings.keys() if self.results else ():
            raise ValueError(f"with results, a run may be on any node, so it cannot set {key}")
        try:
            now = datetime.now(ZoneInfo(self.timezone))
            if self.cron and not self.next_start(now):
                raise CronSimError("it never comes round")
        except (ZoneInfoNotFoundError, OSError):
            raise ValueError(f"there is no time zone {self.timezone!r}") from None
        except CronSimError as error:
            raise ValueError(f"{self.cron!r} is not a cron line ({error})") from None

    def share(self, shard: int) -> dict[str, str]:
        """Return the arguments of one shard."""
        return self.arguments | ({"shard": f"{shard}/{self.shards}"} if self.shards > 1 else {})

    def next_start(self, after: datetime) -> datetime | None:
        """Return when the cron line next comes round, in UTC; None if there is no cron line."""
        if not self.cron:
            return None
        start = next(CronSim(self.cron, after.astimezone(ZoneInfo(self.timezone))), None)
        if start and start.timestamp() <= after.timestamp():
            start = start.replace(fold=1)  # The clocks went back, so that hour comes again.
        return start and start.astimezone(UTC)


def read_schedule(path: Path) -> tuple[list[Node], dict[str, Job]]:
    """Return the nodes, and the jobs by name. Any fault in the file is a UsageError."""
    try:
        schedule = checked(read_toml(path, VERSION), _Schedule, "the file")
        results, patience = _results(schedule, path.parent), _patience(schedule)
        nodes = [_node(entry, schedule.project) for entry in schedule.nodes]
        nodes = [replace(node, timeout=min(node.timeout, patience)) for node in nodes]
        shared = {"results": results, "takeover_after": patience}
        jobs = {
            name: checked(table, Job, f"jobs.{name}", name=name, **shared)
            for name, table in schedule.jobs.items()
        }
        if not nodes or not jobs:
            raise ValueError("it needs at least one [[nodes]] and one [jobs.NAME]")
    except (ValueError, OSError, RecursionError) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    return list(dict.fromkeys(nodes)), jobs


def _node(written: str | dict[str, Any], project: str) -> Node:
    entry = checked({"url": written} if isinstance(written, str) else written, _NodeEntry, "a node")
    password = os.environ.get(entry.password_env) if entry.password_env else entry.password
    if password is None:
        raise ValueError(f"the environment variable {entry.password_env} is not set")
    credentials = None if entry.username is None else f"{entry.username}:{password}"
    return Node.at(entry.url, project, credentials)


def _results(schedule: _Schedule, folder: Path) -> str:
    """A relative path is from the schedule's own folder."""
    if (place := schedule.results) is None:
        return ""
    if not place.strip():
        raise ValueError("results is empty; write a folder, or a URL such as s3://bucket/crawls")
    if "://" not in place:
        return str((folder / Path(place).expanduser()).absolute())
    if urlsplit(place).password or urlsplit(place).query:
        raise ValueError("scrapyd would log results, so keep its credentials in the environment")
    return place


def _patience(schedule: _Schedule) -> float:
    if schedule.takeover_after is None:
        return TAKEOVER_AFTER
    if schedule.results is None:
        raise ValueError("takeover_after needs results as well")
    if (seconds := _delay(schedule.takeover_after, "takeover_after")) < 1:
        raise ValueError("takeover_after must be a second or more")
    return seconds


def _delay(value: object, key: str) -> float:
    if (seconds := parse_duration(str(value))) is None:
        raise ValueError(f'{value!r} in {key} is not a delay, such as "30s", "10m" or "2h"')
    return seconds
