"""Reads and checks schedule.toml."""

import json
import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from scrapy.exceptions import UsageError

from crawler.common.text import did_you_mean
from crawler.fleet.node import PROJECT, Node
from crawler.sources import SourceError
from crawler.sources.tomlfile import flatten_fields, read_toml

VERSION = 1
MOST_SHARDS = 64  # scrapyd forgets all but its last 100 finished jobs.

_TOP_KEYS: dict[str, type] = {"project": str, "nodes": list, "jobs": dict}
_NODE_KEYS: dict[str, type] = dict.fromkeys(("url", "username", "password", "password_env"), str)
_JOB_KEYS: dict[str, type] = {
    **dict.fromkeys(("cron", "timezone", "spider"), str),
    **dict.fromkeys(("arguments", "settings"), dict),
    "shards": int,
    "retry_after": list,
}
_KINDS = {str: "text", int: "a whole number", list: "a list", dict: "a table"}
_SCRAPYD_OWN = ("project", "spider", "jobid", "priority", "setting", "settings", "name", "_job")
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class Job:
    name: str
    cron: str | None
    timezone: ZoneInfo
    spider: str
    arguments: dict[str, str]
    settings: dict[str, str]
    shards: int
    retry_after: tuple[float, ...]

    def next_start(self, after: datetime) -> datetime | None:
        if not self.cron:
            return None
        start = next(CronSim(self.cron, after.astimezone(self.timezone)), None)
        return start and start.astimezone(UTC)


def read_schedule(path: Path) -> tuple[list[Node], dict[str, Job]]:
    try:
        document = read_toml(path, VERSION)
        _check(document, _TOP_KEYS, "the file")
        project = document.get("project", PROJECT)
        nodes = [_node(entry, project) for entry in document.get("nodes", [])]
        jobs = {name: _job(name, table) for name, table in document.get("jobs", {}).items()}
        if not nodes or not jobs:
            raise ValueError("it needs at least one [[nodes]] and one [jobs.NAME]")
    except (ValueError, SourceError, OSError) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    return list(dict.fromkeys(nodes)), jobs


def _node(entry: Any, project: str) -> Node:
    table = {"url": entry} if isinstance(entry, str) else entry
    _check(table, _NODE_KEYS, "a node")
    password = table.get("password", "")
    if variable := table.get("password_env"):
        if variable not in os.environ:
            raise ValueError(f"the environment variable {variable} is not set")
        password = os.environ[variable]
    credentials = f"{table['username']}:{password}" if "username" in table else None
    return Node.at(table.get("url", ""), project, credentials)


def _job(name: str, table: Any) -> Job:
    where = f"jobs.{name}"
    _check(table, _JOB_KEYS, where)
    if not re.fullmatch(r"[\w-]{1,60}", name, re.ASCII):
        raise ValueError(f"{where}: a name takes letters, digits, - and _")
    arguments, settings = flatten_fields(table.get("arguments", {})), table.get("settings", {})
    shards = table.get("shards", 1)
    if not 1 <= shards <= MOST_SHARDS:
        raise ValueError(f"{where}: shards must be from 1 to {MOST_SHARDS}")
    for key in arguments.keys() & _SCRAPYD_OWN:
        raise ValueError(f"{where}: scrapyd keeps the argument name {key!r} for itself")
    if shards > 1 and ("shard" in arguments or {"OUTPUT_DIR", "JOBDIR"} & settings.keys()):
        raise ValueError(f"{where}: each shard gets its own shard, OUTPUT_DIR and JOBDIR; set none")
    try:
        job = Job(
            name,
            table.get("cron"),
            ZoneInfo(table.get("timezone", "UTC")),
            table.get("spider", "list_pages"),
            {key: _as_text(value) for key, value in arguments.items()},
            {key: _as_text(value) for key, value in settings.items()},
            shards,
            tuple(_delay(value, where) for value in table.get("retry_after", [])),
        )
        if job.cron and not job.next_start(datetime.now(UTC)):
            raise CronSimError("it never comes round")
    except (ZoneInfoNotFoundError, OSError):
        raise ValueError(f"{where}: there is no time zone {table['timezone']!r}") from None
    except CronSimError as error:
        raise ValueError(f"{where}: {table['cron']!r} is not a cron line ({error})") from None
    return job


def _check(table: Any, kinds: dict[str, type], where: str) -> None:
    if not isinstance(table, dict):
        raise ValueError(f"{where} must be a table")
    for key, value in table.items():
        if key not in kinds:
            raise ValueError(f"{where} has an unknown key {key!r}; {did_you_mean(key, kinds)}")
        if type(value) is not kinds[key]:
            raise ValueError(f"{key} in {where} must be {_KINDS[kinds[key]]}")


def _delay(value: object, where: str) -> float:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)\s*([a-z]*)", str(value))
    if not match or match[2] not in _SECONDS:
        raise ValueError(f'{where}: {value!r} is not a delay, such as "30s", "10m" or "2h"')
    return float(match[1]) * _SECONDS[match[2]]


def _as_text(value: object) -> str:
    return json.dumps(value, default=str) if isinstance(value, dict | list) else str(value)
