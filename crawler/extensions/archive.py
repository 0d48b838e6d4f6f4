"""Keeps the pages that succeeded, and those that other selectors might make something of."""

import hashlib
from datetime import UTC

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse

from crawler.common.secrets import is_secret
from crawler.common.text import iso_time
from crawler.core import meta, signals
from crawler.core.arrival import arrival_of
from crawler.core.verdict import Reader
from crawler.items import FetchedUrl, Outcome
from crawler.ledger import archive, folder
from crawler.ledger.database import Entry
from crawler.ledger.notes import Topic
from crawler.ledger.run import Run

_MENDABLE = ("parse_error", "item_error", "incomplete", "past_end")
# The body is kept unpacked and whole.
_UNTRUE = (b"Content-Encoding", b"Content-Length", b"Transfer-Encoding", b"Connection")
_USUAL = (b"Content-Type", b"Date", b"Server", b"Etag", b"Last-Modified", b"Accept-Ranges")


class Archive:
    def __init__(self, crawler: Crawler, run: Run) -> None:
        self._ledger, self._secrets = run.ledger, run.plan.secrets
        self._is_our_spider = isinstance(crawler.spider, Reader)
        self._journal = run.journals[folder.PAGES]
        if self._is_our_spider and run.ledger.notes.first_attempt == 1 and not run.plan.is_retry:
            run.ledger.notes.arguments = run.plan.arguments
            run.ledger.notes.settings = run.plan.settings
        crawler.signals.connect(self._keep, signals.page_processed)

    def _keep(self, entry: Entry, request: Request, response: Response, outcome: Outcome) -> None:
        is_ok = isinstance(outcome, FetchedUrl)
        is_mendable = not isinstance(outcome, FetchedUrl) and outcome.reason in _MENDABLE
        is_page = meta.FILE_TICKET not in request.meta
        if not (is_page and (is_ok or (is_mendable and response.status < 300))):
            return
        if not self._journal.size:
            self._journal.append(archive.first_record())
        if request.method == "GET" and has_validator(response):
            self._ledger.notes.set(Topic.KEPT, key_of(request), self._journal.size)
        if self._is_our_spider:
            self._ledger.notes.set(Topic.PAGE, entry.id, self._note(entry, request, response))
        hide = self._secrets.hide
        asked = {"id": entry.id, "url": hide(entry.url), "ok": is_ok, "method": request.method}
        if self._is_our_spider and isinstance(response, TextResponse):
            asked["encoding"] = response.encoding
        headers = [
            (name, value)
            for name, lines in response.headers.items()
            if name in _USUAL or not (name in _UNTRUE or is_secret(name.decode("latin-1"), lines))
            for value in lines
        ]
        url, date = hide(response.url), iso_time(arrival_of(response).astimezone(UTC))
        page = archive.KeptPage(url, response.status, headers, response.body, date, asked)
        self._journal.append(archive.page_record(page))

    def _note(self, entry: Entry, request: Request, response: Response) -> archive.PageNote:
        is_detail = "item" in request.cb_kwargs
        return archive.PageNote(
            self._journal.size,
            response.url,
            arrival_of(response).isoformat(),
            getattr(request.callback, "__name__", "parse"),
            None if is_detail else self._ledger.request_of(entry, first_hop=True),
            is_redirected="redirect_urls" in request.meta,
        )


def has_validator(response: Response) -> bool:
    return b"Etag" in response.headers or b"Last-Modified" in response.headers


def key_of(request: Request) -> str:
    """A date of last change is the same for all the forms of a page that a header chooses among."""
    text = f"{request.url} {request.meta.get(meta.HEADERS, '')}"
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
