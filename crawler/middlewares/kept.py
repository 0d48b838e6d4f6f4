"""Keeps a run's pages in pages.warc.gz, for `extract` and for the next run's conditions."""

import hashlib
from datetime import UTC, datetime

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response, TextResponse

from crawler import meta
from crawler.common.text import iso_time, json_text, parse_json
from crawler.fetched import Fetched
from crawler.items import FetchedUrl, Outcome
from crawler.ledger import folder, warc
from crawler.ledger.database import Entry
from crawler.ledger.run import Run
from crawler.secrets import tokens
from crawler.secrets.credentials import Credentials
from crawler.secrets.hiding import is_secret
from crawler.signals import page_processed
from crawler.tasks import Kind, call_of, task_of

_MENDABLE = ("parse_error", "item_error", "incomplete", "past_end")
# The body is kept unpacked and whole.
_UNTRUE = (b"Content-Encoding", b"Content-Length", b"Transfer-Encoding", b"Connection")
_USUAL = (b"Content-Type", b"Date", b"Server", b"Etag", b"Last-Modified", b"Accept-Ranges")


class Variants:
    """Tells apart the requests for one URL that may get different pages."""

    def __init__(self, credentials: Credentials | None, *, is_signed_in: bool) -> None:
        self._credentials, self._always = credentials, [b"cookie"] * is_signed_in

    def of(self, request: Request, answer: Headers) -> str | None:
        """Return "" if any request gets this answer, and None if it may not be used again."""
        varies = b",".join(answer.getlist("Vary")).lower().replace(b",", b" ").split()
        if b"*" in varies or b"no-store" in b",".join(answer.getlist("Cache-Control")).lower():
            return None
        names, parts = {*varies, *self._always, b"authorization"} - {b"accept-encoding"}, []
        if self._credentials and self._credentials.go_with(request):
            names |= {name.lower().encode() for name in call_of(request).headers}
            sent = self._credentials.filled(request)
            request, parts = sent, [sent.url] * (sent.url != request.url)
        parts += [
            repr((n, request.headers.getlist(n))) for n in sorted(names) if n in request.headers
        ]
        # Older ledgers note no variant, so "" must not match a page that varies.
        parts += ["varies"] * bool(set(varies) - {b"accept-encoding"})
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32] if parts else ""


class Archive:
    """Keeps the pages that succeeded, and those that other selectors might make something of."""

    def __init__(self, crawler: Crawler, run: Run, variants: Variants, is_our_spider: bool) -> None:
        self._variants = variants
        self._ledger, self._secrets = run.ledger, run.command.secrets
        self._record, self._journal = warc.KeptRecord(run.ledger), run.journals[folder.PAGES]
        if is_our_spider and run.ledger.run.first_attempt == 1 and not run.work.is_retry:
            self._record.arguments, self._record.settings = run.work.arguments, run.work.settings
        crawler.signals.connect(self._keep, page_processed)

    def _keep(self, entry: Entry, request: Request, response: Response, outcome: Outcome) -> None:
        is_ok = isinstance(outcome, FetchedUrl)
        is_mendable = not isinstance(outcome, FetchedUrl) and outcome.reason in _MENDABLE
        is_page = (task := task_of(request)) is None or task.is_kept
        if not (is_page and (is_ok or (is_mendable and response.status < 300))):
            return
        if not self._journal.size:
            self._journal.append(warc.first_record())
        cookies = [*request.headers.getlist("Cookie"), *response.headers.getlist("Set-Cookie")]
        body = tokens.hide_in_page(response.body, cookies) if task else response.body
        is_whole = body == response.body and not (task and task.kind is Kind.FORM)
        if request.method == "GET" and _has_validator(response) and is_whole:
            self._offer(request, response)
        at = Fetched.of(request, response).at if task else datetime.now().astimezone()
        if task:
            first = self._ledger.request_of(entry, first_hop=True) if task.item is None else None
            if first and '"task"' in first and (task.is_submitted or task.index):
                first = _without_tokens(first)
            where = self._journal.size, response.url, at.isoformat(), task.kind, first
            self._record.pages[entry.id] = warc.PageNote(*where, meta.is_redirected(request))
        hide = self._secrets.hide
        asked = {"id": entry.id, "url": hide(entry.url), "ok": is_ok, "method": request.method}
        if task and isinstance(response, TextResponse):
            asked["encoding"] = response.encoding
        headers = [
            (name, value)
            for name, lines in response.headers.items()
            if name in _USUAL or not (name in _UNTRUE or is_secret(name.decode("latin-1"), lines))
            for value in lines
        ]
        url, date = hide(response.url), iso_time(at.astimezone(UTC))
        page = warc.KeptPage(url, response.status, headers, body, date, asked)
        self._journal.append(warc.page_record(page))

    def _offer(self, request: Request, response: Response) -> None:
        """Let the next run ask only for a change in the page that is about to be kept."""
        if (variant := self._variants.of(request, response.headers)) is not None:
            key = key_of(request)
            self._record.offsets[key] = self._journal.size
            self._record.variants[key] = variant or None


def _without_tokens(stored: str) -> str:
    """Return a stored request that a page's form or button has made."""
    fields = parse_json(stored)
    if "body" in fields:
        fields["body"] = tokens.hide_in_body(fields["body"])
    if headers := fields["task"].get("headers"):
        hidden = fields["task"]["headers"] = tokens.hide_in_headers(headers)
        for name in (name.title() for name in headers if hidden[name] != headers[name]):
            fields.get("headers", {}).pop(name, None)
    return json_text(fields)


def _has_validator(response: Response) -> bool:
    return b"Etag" in response.headers or b"Last-Modified" in response.headers


def key_of(request: Request) -> str:
    """A date of last change is the same for all forms of a page that a request chooses among."""
    text = f"{request.url} {((task := task_of(request)) and task.call.headers) or ''}"
    text += str(request.meta.get("cookiejar", "")) if "Cookie" in request.headers else ""
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
