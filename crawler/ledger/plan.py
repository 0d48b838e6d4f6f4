"""What a run is, and where its files go: settled before anything is touched."""

import hashlib
import json
import os
import re
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from crawler.common.urls import without_password
from crawler.ledger import folder

SCRAPYD_ARGUMENTS = ("_job", "_version")


@dataclass
class RunPlan:
    """A spider may bring its own, as `run_plan`; any other gets a default."""

    spider: str
    # What failed.jsonl records, so that `retry` can build the spider again.
    arguments: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    default_folder: Path = Path()
    inputs: list[Path] = field(default_factory=list)
    input_digest: str = ""
    resumable: bool = True
    practice: bool = False
    # For `retry`: it continues the folder's run. `rewrites` is the failed.jsonl it was given.
    is_retry: bool = False
    rewrites: Path | None = None
    # How many start requests there are, if known.
    expected: int | None = None
    open_ended: bool = False
    # Whether reading far ahead in the start requests can turn up another host.
    many_hosts: bool = True
    # Filled in by `of`.
    folder: Path = Path()
    ledger: Path = Path()
    command: list[str] = field(default_factory=list)
    job: str | None = None

    @classmethod
    def of(cls, crawler: Crawler, given: dict[str, Any]) -> "RunPlan":
        spider, settings = crawler.spider, crawler.settings
        assert spider
        arguments = {name: value for name, value in given.items() if name not in SCRAPYD_ARGUMENTS}
        plan: RunPlan = vars(spider).setdefault(
            "run_plan", cls(spider.name, arguments, default_folder=Path("output", spider.name))
        )
        plan.job = given.get("_job")
        if plan.job and not plan.is_retry:
            names = (os.environ.get("SCRAPY_PROJECT", "default"), spider.name, plan.job)
            plan.default_folder = Path("output", *map(_file_name, names))
        plan.folder = Path(settings["OUTPUT_DIR"] or plan.default_folder).expanduser()
        plan.ledger = Path(settings["JOBDIR"] or plan.folder, folder.LEDGER)
        plan.resumable &= settings.getbool("RESUME")
        plan.command = _command(settings, "retry" if plan.is_retry else spider.name, arguments)
        if plan.job and not settings["OUTPUT_DIR"]:
            plan.command += ["-s", f"OUTPUT_DIR={plan.folder.resolve()}"]
        return plan

    @property
    def identity(self) -> str:
        """Two commands with the same identity are the same run."""
        parts = [self.is_retry, self.spider, self.arguments, self.input_digest]
        return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()

    @property
    def command_has_password(self) -> bool:
        return any(without_password(word) != word for word in self.command)

    def resume_command(self) -> str:
        return without_password(shlex.join(self.command))

    def retry_command(self) -> str:
        """The same settings and feeds, for what failed."""
        words = [self.command[0], "crawl", "retry"]
        words += ["-a", f"file={self.rewrites or self.folder / folder.FAILED}"]
        for option, value in zip(self.command, self.command[1:], strict=False):
            elsewhere = value.startswith("OUTPUT_DIR=") and not self.is_retry
            if option in ("-s", "--set", "-o", "-O") and not elsewhere:
                words += [option, value]
        return without_password(shlex.join(words))

    def claim_feeds(self, settings: BaseSettings) -> None:
        """Refuse inputs and feeds on our paths. `-O items.jsonl` is the file we write anyway."""
        ours = {(self.folder / name).resolve(): name for name in folder.ALL_FILES}
        ours[self.ledger.resolve()] = folder.LEDGER
        for path in self.inputs:
            if name := ours.get(path.resolve()):
                raise UsageError(
                    f"The input {path} is where this run writes {name}; copy it elsewhere or set "
                    "OUTPUT_DIR."
                    + (" To fetch what failed, use the retry spider." * (name == folder.FAILED))
                )
        inputs = {path.resolve() for path in [*self.inputs, self.rewrites] if path}
        feeds = {}
        for uri, options in settings.getdict("FEEDS").items():
            if target := _local_path(str(uri)):
                lines = options.get("format", "jsonl") in ("jsonl", "jsonlines", "jl")
                if ours.get(target) == folder.ITEMS and lines:
                    continue
                if target in ours or target in inputs:
                    raise UsageError(f"The feed {uri} is one of this run's own files.")
                _check_writable(target)
            feeds[uri] = options
        settings.set("FEEDS", feeds, settings.getpriority("FEEDS") or 0)


def _command(settings: BaseSettings, spider: str, arguments: dict[str, Any]) -> list[str]:
    program = "crawler" if Path(sys.argv[0]).stem in ("crawler", "__main__") else "scrapy"
    if settings["POLITE_COMMAND"] not in ("crawl", "runspider"):
        options = [word for pair in arguments.items() for word in ("-a", "{}={}".format(*pair))]
        return ["scrapy", "crawl", spider, *options]
    words: list[str] = []
    for word in sys.argv[1:]:  # Scrapy has taken the command's name out.
        if word.startswith(("RESUME=", "_job=", "_version=")) and words:
            words.pop()
        else:
            words.append(word)
    return [program, settings["POLITE_COMMAND"], *words]


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]|^\.", "_", text)


def _local_path(uri: str) -> Path | None:
    scheme = urlsplit(uri).scheme
    if "%(" in uri or (len(scheme) > 1 and scheme != "file"):
        return None
    return Path(file_uri_to_path(uri) if scheme == "file" else uri).resolve()


def _check_writable(path: Path) -> None:
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise UsageError(f"The feed {path} cannot be written.")
