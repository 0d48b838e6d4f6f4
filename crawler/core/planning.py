"""From a spider, its settings and the command line to the plan of its run."""

import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy import Spider
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from crawler.common.secrets import Secrets
from crawler.core import config, notifying, series
from crawler.fleet.job_id import JobId
from crawler.ledger import folder
from crawler.ledger.plan import POSITIONAL, SCRAPYD_ARGUMENTS, RunPlan

# With one of these options, a feed holds something other than what items.jsonl does.
_SHAPING = ("fields", "item_classes", "item_filter", "postprocessing")


def plan_run(
    spider: Spider, settings: BaseSettings, positional: tuple[Any, ...], named: dict[str, Any]
) -> RunPlan:
    """Complete the spider's own plan, or make one. Nothing on disk is touched."""
    arguments = {name: value for name, value in named.items() if name not in SCRAPYD_ARGUMENTS}
    plan: RunPlan = getattr(spider, "run_plan", None) or RunPlan(
        spider.name,
        arguments | {POSITIONAL: list(positional)} if positional else arguments,
        default_folder=Path("output", spider.name),
        may_move=True,
    )
    plan.scrapyd_job = named.get("_job")
    if plan.scrapyd_job and not plan.is_retry:
        names = (os.environ.get("SCRAPY_PROJECT", "default"), spider.name, plan.scrapyd_job)
        plan.default_folder = Path("output", *map(_file_name, names))
    plan.folder = Path(settings["OUTPUT_DIR"] or plan.default_folder).expanduser()
    scheduled = JobId.parse(plan.scrapyd_job or "")
    # scrapyd's `jobs_dir` would put the ledger where neither a retry nor the next run looks.
    is_scrapyds = scheduled and Path(settings["JOBDIR"] or "").name == plan.scrapyd_job
    if settings["JOBDIR"] and settings.getbool("LEDGER_ENABLED") and not is_scrapyds:
        plan.job_folder = Path(settings["JOBDIR"])
    is_ours = type(spider).__module__.startswith("crawler.")
    keeps_pages = config.keeps_pages(settings, is_our_spider=is_ours)
    plan.keeps_pages = keeps_pages and settings.getbool("LEDGER_ENABLED")
    if settings["PREVIOUS_DIR"]:
        plan.previous_folder = Path(settings["PREVIOUS_DIR"]).expanduser()
    elif scheduled and not settings["OUTPUT_DIR"]:
        plan.previous_folder = series.previous_run(plan.folder, scheduled)
    plan.notify_urls = notifying.read_urls(settings, plan, is_our_spider=is_ours)
    plan.resumable &= settings.getbool("RESUME")
    plan.retry_spider = settings.get("POLITE_RETRY_SPIDER", "retry")
    plan.command = _command(
        settings, plan.retry_spider if plan.is_retry else spider.name, arguments
    )
    if plan.scrapyd_job and not settings["OUTPUT_DIR"]:
        plan.command += ["-s", f"OUTPUT_DIR={plan.folder.resolve()}"]
    given = {name: settings[name] for name in settings if settings.getpriority(name)}
    plan.secrets = Secrets(given, plan.arguments)
    return plan


def claim_feeds(plan: RunPlan, settings: BaseSettings) -> None:
    """Refuse inputs and feeds on our paths. `-O items.jsonl` is the file we write anyway."""
    names = plan.file_names if settings.getbool("LEDGER_ENABLED") else (folder.FAILED,)
    ours = {(plan.folder / name).resolve(): name for name in names}
    ours[plan.ledger.resolve()] = folder.LEDGER
    for path in plan.inputs:
        if name := ours.get(path.resolve()):
            raise UsageError(
                f"The input {path} is where this run writes {name}; copy it elsewhere or set "
                "OUTPUT_DIR."
                + (" To fetch what failed, use the retry spider." * (name == folder.FAILED))
            )
    inputs = {path.resolve() for path in [*plan.inputs, plan.rewrites] if path}
    feeds = {}
    for uri, options in settings.getdict("FEEDS").items():
        if target := _local_path(str(uri).replace("%(name)s", plan.spider)):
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


def _local_path(uri: object) -> Path | None:
    scheme = urlsplit(uri := str(uri)).scheme
    if "%(" in uri or (len(scheme) > 1 and scheme != "file"):
        return None
    return Path(file_uri_to_path(uri) if scheme == "file" else uri).resolve()


def _check_writable(path: Path) -> None:
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise UsageError(f"The feed {path} cannot be written.")
