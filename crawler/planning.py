"""From a spider, its settings and the command line to its run: what, where, and how named."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from scrapy import Spider
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from crawler import config
from crawler.changes import notify
from crawler.common.options import program
from crawler.fleet import series
from crawler.fleet.job_id import JobId
from crawler.ledger import folder
from crawler.ledger.plan import POSITIONAL, SCRAPYD_ARGUMENTS, Command, Place, Work
from crawler.secrets.hiding import Secrets

# With one of these options, a feed holds something other than what items.jsonl does.
_SHAPING = ("fields", "item_classes", "item_filter", "postprocessing")
_SHORT_OPTIONS = {"--set": "-s", "--output": "-o", "--overwrite-output": "-O"}
_OPTION = re.compile(rf"(-[asoO]|(?:{'|'.join(_SHORT_OPTIONS)})(?==|$))=?(.*)", re.DOTALL)


class Plan(NamedTuple):
    work: Work
    place: Place
    command: Command
    notify_urls: list[str]


def plan_run(
    spider: Spider, settings: BaseSettings, positional: tuple[Any, ...], named: dict[str, Any]
) -> Plan:
    """No run on disk is touched, though the previous one may be fetched from `results`."""
    arguments = {name: value for name, value in named.items() if name not in SCRAPYD_ARGUMENTS}
    own = getattr(spider, "work", None)
    work = (
        own
        if isinstance(own, Work)
        else Work(
            spider.name,
            arguments | {POSITIONAL: list(positional)} if positional else arguments,
            default_folder=Path("output", spider.name),
            may_move=True,
        )
    )
    if (job := named.get("_job")) and not work.is_retry:
        names = (os.environ.get("SCRAPY_PROJECT", "default"), spider.name, job)
        work = replace(work, default_folder=Path("output", *map(_file_name, names)))
    work = replace(work, is_resumable=work.is_resumable and settings.getbool("RESUME"))
    is_ours = config.is_ours(spider)
    place = _place(work, settings, job, is_ours)
    urls = notify.read_urls(
        settings, place.ledger if work.is_retry else None, is_our_spider=is_ours
    )
    retry_spider = settings.get("POLITE_RETRY_SPIDER", "retry")
    words = _command(settings, retry_spider if work.is_retry else spider.name, arguments)
    if job and not settings["OUTPUT_DIR"]:
        words += ["-s", f"OUTPUT_DIR={place.folder.resolve()}"]
    given = {name: settings[name] for name in settings if settings.getpriority(name)}
    secrets = Secrets(given, work.arguments, {"secrets": list(work.secrets.values())})
    return Plan(work, place, Command(words, secrets, retry_spider, job), urls)


def _place(work: Work, settings: BaseSettings, job: str | None, is_ours: bool) -> Place:
    path, previous = Path(settings["OUTPUT_DIR"] or work.default_folder).expanduser(), None
    scheduled, keeps_ledger = JobId.parse(job or ""), settings.getbool("LEDGER_ENABLED")
    # scrapyd's `jobs_dir` would put the ledger where neither a retry nor the next run looks.
    is_scrapyds = scheduled and Path(settings["JOBDIR"] or "").name == job
    has_job_folder = settings["JOBDIR"] and keeps_ledger and not is_scrapyds
    if settings["PREVIOUS_DIR"]:
        previous = Path(settings["PREVIOUS_DIR"]).expanduser()
    elif scheduled and (results := settings["POLITE_RESULTS"]) and not work.is_retry:
        if not keeps_ledger:
            raise UsageError("A job with results needs its ledger; leave LEDGER_ENABLED on.")
        previous = series.previous_anywhere(work.default_folder, scheduled, results)
    elif scheduled and not settings["OUTPUT_DIR"]:
        previous = series.previous_run(path, scheduled)
    keeps_pages = config.keeps_pages(settings, is_our_spider=is_ours) and keeps_ledger
    return Place(path, Path(settings["JOBDIR"]) if has_job_folder else None, previous, keeps_pages)


def claim_feeds(work: Work, place: Place, settings: BaseSettings) -> None:
    """Refuse inputs and feeds on our paths. `-O items.jsonl` is the file we write anyway."""
    names = place.file_names(work) if settings.getbool("LEDGER_ENABLED") else (folder.FAILED,)
    ours = {(place.folder / name).resolve(): name for name in names}
    ours[place.ledger.resolve()] = folder.LEDGER
    for path in work.inputs:
        if name := ours.get(path.resolve()):
            raise UsageError(
                f"The input {path} is where this run writes {name}; copy it elsewhere or set "
                "OUTPUT_DIR."
                + (" To fetch what failed, use the retry spider." * (name == folder.FAILED))
            )
    inputs = {path.resolve() for path in [*work.inputs, work.rewrites] if path}
    feeds = {}
    for uri, options in settings.getdict("FEEDS").items():
        if target := _local_path(str(uri).replace("%(name)s", work.spider)):
            is_lines = options.get("format", "jsonl") in ("jsonl", "jsonlines", "jl")
            if (
                ours.get(target) == folder.ITEMS
                and is_lines
                and not any(map(options.get, _SHAPING))
            ):
                continue
            if target in ours or target in inputs:
                raise UsageError(f"The feed {uri} is one of this run's own files.")
            _check_writable(target)
        feeds[uri] = options
    if len(feeds) < len(settings.getdict("FEEDS")):
        settings.set("FEEDS", feeds, settings.getpriority("FEEDS") or 0)


def _command(settings: BaseSettings, spider: str, arguments: dict[str, Any]) -> list[str]:
    """Return the command that resumes this run."""
    if settings["POLITE_COMMAND"] not in ("crawl", "runspider"):
        options = [word for pair in arguments.items() for word in ("-a", "{}={}".format(*pair))]
        return ["scrapy", "crawl", spider, *options]
    words: list[str] = []
    for word in _spelt_alike(sys.argv[1:]):  # Scrapy has taken the command's name out.
        if word.startswith(("RESUME=", "_job=", "_version=")) and words:
            words.pop()
        else:
            words.append(word)
    return [program(), settings["POLITE_COMMAND"], *words]


def _spelt_alike(words: list[str]) -> Iterator[str]:
    """Turn `--set=X`, `--set X` and `-sX` into `-s X`, the one form that `Command` reads."""
    for word in words:
        if found := _OPTION.fullmatch(word):
            yield from filter(None, (_SHORT_OPTIONS.get(found[1], found[1]), found[2]))
        else:
            yield word


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]|^\.", "_", text)


def _local_path(uri: object) -> Path | None:
    scheme = urlsplit(uri := str(uri)).scheme
    if "%(" in uri or (len(scheme) > 1 and scheme != "file"):
        return None
    return Path(file_uri_to_path(uri) if scheme == "file" else uri).resolve()


def _check_writable(path: Path) -> None:
    nearest = next(each for each in (path, *path.parents) if each.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise UsageError(f"The feed {path} cannot be written.")
