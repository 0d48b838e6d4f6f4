"""Tasks as Scrapy's requests, and the requests that earlier releases stored as tasks."""

import re
from typing import Any

from lxml.html.defs import tags
from scrapy import Request
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.referer import StrictOriginWhenCrossOriginPolicy

from crawler import meta
from crawler.common.urls import host_of
from crawler.job.job import Job
from crawler.listing.proof import LONG_PAUSE
from crawler.secrets.tokens import FormFingerprinter
from crawler.sources import sitemaps
from crawler.tasks import Kind, Task, TaskFingerprinter

_JSON_FIRST = "application/json,*/*;q=0.8"
_JSON_TOO = "text/html,application/xhtml+xml,application/xml;q=0.9,application/json;q=0.8,*/*;q=0.8"
_META: dict[Kind, dict[str, Any]] = {
    Kind.SITEMAP: {"download_maxsize": sitemaps.MOST_BYTES, "download_warnsize": 0},
}
_NOTHING_TO_STRIP = re.compile(
    r"(?P<origin>https?://[a-z\d.-]+(?::(?!0|80/|443/)\d+)?/)[\w%&+,./:=?~-]*(?<!\?)", re.ASCII
)
_KEPT_BY_HOPS = ("depth", meta.FOUND_REFUSALS, meta.WAS_LOST)
# Up to version 2 of the ledger, a request's callback told what it was for.
_OLD_CALLBACKS = {
    "parse": Kind.LIST,
    "parse_detail": Kind.DETAIL,
    "parse_file": Kind.FILE,
    "parse_sitemap": Kind.SITEMAP,
    "parse_lists": Kind.CATEGORIES,
}
_OLD_META = {
    "polite_home": "home",
    "polite_headers": "headers",
    "polite_is_ahead": "is_ahead",
    "polite_is_scroll": "is_scroll",
    "polite_file_ticket": "ticket",
    "cookiejar": "name",
}


def request_for(task: Task, spider: Any, job: Job) -> Request:
    url, body, content_type, headers = task.call
    request = Request(
        url,
        spider.read,
        "GET" if body is None else "POST",
        None if body is None else {"Content-Type": content_type},
        body,
        meta={meta.TASK: task, **_META.get(task.kind, {})},
        priority=task.priority,
        dont_filter=not task.is_deduplicated,
        errback=spider.read_failure,
    )
    if request.url != url:
        request.meta[meta.INPUT_URL] = url
    # The user's headers are added as it leaves. These are what a page's form or button sends.
    request.headers.update({n: v for n, v in headers.items() if n not in job.template.headers})
    if task.seeks_link:
        request.meta[meta.DELAY] = LONG_PAUSE
    if job.has_sessions:
        request.meta["cookiejar"] = task.name
    return request


def hop_for(task: Task, delay: float, last: Request, spider: Any, job: Job) -> Request:
    """Return a request that goes on from the last one, for the same entry of the ledger."""
    hop = request_for(task, spider, job)
    kept = {key: last.meta[key] for key in _KEPT_BY_HOPS if key in last.meta}
    hop.meta.update(kept | {meta.DELAY: delay, "dont_cache": True})
    if task.stands_for:  # The reader sees to its further tries.
        hop.meta["dont_retry"] = True
    if referer := last.headers.get("Referer"):
        hop.headers["Referer"] = referer
    return hop


class BrowserPolicy(StrictOriginWhenCrossOriginPolicy):
    """As in a browser: another host is not told the search, or a key in its URL."""

    def referrer(self, response_url: str, request_url: str) -> str | None:
        plain = _NOTHING_TO_STRIP.fullmatch(response_url)
        if plain and request_url.startswith(plain["origin"]):  # Scrapy would parse four URLs.
            return response_url
        return super().referrer(response_url, request_url)


def adjust_settings(job: Job, settings: BaseSettings) -> None:
    settings.set("REFERRER_POLICY", f"{__name__}.BrowserPolicy", "addon")
    if job.submit or job.has_next:
        settings.set("REQUEST_FINGERPRINTER_CLASS", FormFingerprinter, "spider")
    elif job.has_many_lists or job.carry or job.render or job.template.headers:
        settings.set("REQUEST_FINGERPRINTER_CLASS", TaskFingerprinter, "spider")
    if (accept := _accept(job)) and not settings.getpriority("DEFAULT_REQUEST_HEADERS"):
        headers = settings.getdict("DEFAULT_REQUEST_HEADERS") | {"Accept": accept}
        settings.set("DEFAULT_REQUEST_HEADERS", headers, "spider")


def _accept(job: Job) -> str:
    """Some APIs answer a browser's `Accept` with a web page about their data, not with the data.

    So name JSON if the selectors look like JMESPath, and put it first if they can be nothing else.
    """
    extractor, items = job.extractor, job.extractor.items
    if job.finds_items:
        return "" if extractor.fields or extractor.details or extractor.lists else _JSON_TOO
    if not (items and items.is_jmespath):
        return ""
    if re.split(r"\W", items.text)[0] in {*tags, "main"}:
        return ""
    return _JSON_TOO if items.xpath or extractor.follow or extractor.lists else _JSON_FIRST


def upgraded(fields: dict[str, Any], job: Job) -> dict[str, Any]:
    """Return a stored request with a task in the place of its old callback and arguments."""
    if "task" in fields or not (kind := _OLD_CALLBACKS.get(fields.get("callback") or "parse")):
        return fields
    old_meta, task = fields.get("meta", {}), dict(fields.get("cb_kwargs", {}))
    task = {new: old_meta[old] for old, new in _OLD_META.items() if old in old_meta} | task
    if (signs := task.pop("usual_signs", None)) is not None:
        task["usual"] = task.get("usual", {}) | {"signs": signs}
    url = old_meta.get("redirect_urls", [fields["url"]])[0]
    if kind is Kind.LIST and "home" not in fields.get("cb_kwargs", {}):  # A list's first page.
        task["name"] = task.get("name") or job.list_name(url, task.get("number"))
    task |= {
        "kind": kind,
        "home": task.get("home") or host_of(url),
        "index": task.pop("round", 0),
        "is_later": "usual" in task or task.get("number") not in (None, job.numbered.first),
    }
    kept = {key: v for key, v in old_meta.items() if key in meta.ALL or "polite_" not in key}
    new = {"callback": "read", "errback": "read_failure", "cb_kwargs": {}, "shared": {}}
    return fields | new | {"meta": kept, "task": task}
