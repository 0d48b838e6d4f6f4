"""Keeps the pages that succeeded, and those that only their selectors failed."""

import hashlib
from contextlib import suppress
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse

from crawler.common.secrets import is_secret
from crawler.core import meta, signals
from crawler.core.verdict import Reader
from crawler.items import FailedUrl, FetchedUrl, Outcome
from crawler.ledger import archive, folder, values
from crawler.ledger.database import Entry
from crawler.ledger.notes import Topic
from crawler.ledger.run import Run

_MENDABLE = ("parse_error", "item_error", "incomplete")
# The body is kept unpacked and whole.
_UNTRUE = (b"Content-Encoding", b"Content-Length", b"Transfer-Encoding", b"Connection")
_USUAL = (b"Content-Type", b"Date", b"Server", b"Etag", b"Last-Modified", b"Accept-Ranges")
_CALLBACK_META = (meta.INPUT_URL, meta.SEARCH, meta.HOME, meta.IS_QUERY, "redirect_urls", "depth")


class Archive:
    def __init__(self, crawler: Crawler, run: Run) -> None:
        self._run, self._secrets = run, run.plan.secrets
        self._is_our_spider = isinstance(crawler.spider, Reader)
        self._journal = run.journals[folder.PAGES]
        crawler.signals.connect(self._keep, signals.page_processed)

    def _keep(self, entry: Entry, request: Request, response: Response, outcome: Outcome) -> None:
        is_ok = isinstance(outcome, FetchedUrl)
        is_mendable = isinstance(outcome, FailedUrl) and outcome.reason in _MENDABLE
        if meta.FILE_TICKET in request.meta or not (
            is_ok or (is_mendable and response.status < 300)
        ):
            return
        headers = [
            (name, value)
            for name, lines in response.headers.items()
            if name in _USUAL or not (name in _UNTRUE or is_secret(name.decode("latin-1"), lines))
            for value in lines
        ]
        asked = {"id": entry.id, "url": self._secrets.hide(entry.url), "ok": is_ok}
        if self._is_our_spider:
            asked |= self._for_callback(request, response)
        url = self._secrets.hide(response.url)
        if not self._journal.size:
            self._journal.append(archive.first_record())
        if request.method == "GET" and has_validator(response):
            self._run.ledger.notes.set(Topic.KEPT, key_of(request.url), self._journal.size)
        page = archive.KeptPage(url, response.status, headers, response.body, request=asked)
        self._journal.append(archive.page_record(page))

    def _for_callback(self, request: Request, response: Response) -> dict[str, Any]:
        """What `scrapy extract` needs to read the page again. A row's item it makes anew."""
        fields: dict[str, Any] = {"callback": getattr(request.callback, "__name__", "parse")}
        if isinstance(response, TextResponse):
            fields["encoding"] = response.encoding
        with suppress(values.Unstorable):
            if state := {k: v for k, v in request.cb_kwargs.items() if k != "item"}:
                fields["cb_kwargs"] = values.pack(state)
        kept = {key: request.meta[key] for key in _CALLBACK_META if key in request.meta}
        fields["meta"] = self._secrets.hide_in(kept)
        if request.method != "GET":
            body = request.body.decode(errors="replace")
            fields |= {"method": request.method, "body": "" if self._secrets.are_in(body) else body}
        return fields


def has_validator(response: Response) -> bool:
    return b"Etag" in response.headers or b"Last-Modified" in response.headers


def key_of(url: str) -> str:
    return hashlib.blake2b(url.encode(), digest_size=12).hexdigest()
