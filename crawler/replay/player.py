"""Drives the spider's callbacks, and answers their requests from the earlier run."""

import inspect
import json
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC
from functools import partial
from typing import Any

from scrapy import Request, signals
from scrapy.exceptions import DropItem
from scrapy.http import Response, TextResponse
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from crawler.common.text import json_line
from crawler.core import failures, meta
from crawler.core.arrival import arrival_of
from crawler.extensions.recorder import COMMIT_EVERY, Recorder
from crawler.items import FailedUrl, FetchedUrl, Outcome, Rows, SkippedUrl
from crawler.ledger.database import Entry, State
from crawler.ledger.delivered import Delivered
from crawler.ledger.run import WRITE_ERRORS
from crawler.pipelines.unique import UniqueRowsPipeline
from crawler.replay.earlier import EarlierRun, Visit
from crawler.replay.pages import KeptPages, Page
from crawler.replay.spider import ReplaySpider, place_of
from crawler.spiders.place import Place

_NEVER_FETCHED = "The run never fetched this page, which the new selectors lead to."
_WITHOUT_ERRBACK = ("duplicate", "offsite", "past_end")


class Player:
    """Goes through the archive in order, which is the order in which the rows were written."""

    def __init__(
        self, spider: ReplaySpider, recorder: Recorder, earlier: EarlierRun, pages: KeptPages
    ) -> None:
        self._spider, self._recorder, self._earlier, self._pages = spider, recorder, earlier, pages
        self._backlog, self._ledger = recorder.backlog, recorder.ledger
        self._signals, key = spider.crawler.signals, recorder.run.plan.row_key
        self._unique = UniqueRowsPipeline(spider.crawler, recorder, key) if key else None
        self._position: float = -1  # In the archive.
        # Requests whose answers lie behind that position, or are not in the archive at all.
        self._due: deque[tuple[Entry, Visit | None]] = deque()
        self._commit_at = 0.0
        self.unfetched: Counter[str] = Counter()  # By callback.
        self.lost = 0  # Pages that were ok, and to which nothing leads now.
        self.has_paged = False
        self.first_error = ""

    async def play(self) -> None:
        for visit in self._earlier.not_kept(State.FAILED):
            if (request := self._request_of(visit)) and self._is_start(request):
                await self._begin(request, visit)
        for page in self._pages.read_ahead(self._earlier.kept()):
            await self._reach(page)
        self._position = float("inf")
        # Numbered pages are asked for ahead, so some may lie beyond a gap or the list's end.
        for visit in self._earlier.visits():
            request = None if self._ledger.find(visit.id) else self._request_of(visit)
            if request and "number" in request.cb_kwargs:
                await self._begin(request, visit)
        for visit in self._earlier.visits():
            if not self._ledger.find(visit.id):
                self._carry_over(visit)

    async def _reach(self, page: Page) -> None:
        visit = page.visit
        assert visit.kept
        self._position, entry = visit.kept.offset, None
        if known := self._ledger.find(visit.id):
            if known.state is State.QUEUED:
                entry = self._ledger.entry(known.seq)
        elif request := self._request_of(visit):
            # The crawl went on past a numbered page that failed, and that `retry` fetched later.
            is_past_gap = "number" in request.cb_kwargs and visit.state is not State.FAILED
            if is_past_gap or self._is_start(request):
                entry = self._backlog.add(request, visit.url, id=visit.id)
        if entry:
            await self._read(entry, page)
            await self._catch_up()

    async def _begin(self, request: Request, visit: Visit) -> None:
        if entry := self._backlog.add(request, visit.url, id=visit.id):
            self._due.append((entry, visit))
            await self._catch_up()

    def _follow(self, request: Request, parent: Entry) -> None:
        self.has_paged |= request.callback == self._spider.parse
        page_id = self._backlog.page_id(request)
        visit = None if request.dont_filter else self._earlier.visit(page_id)
        if not visit and self._earlier.visit(f"{page_id}-dropped"):  # As by DEPTH_LIMIT.
            return
        note = visit.kept if visit else None
        is_start = note and self._spider.is_start(note.callback, place_of(note))
        entry = None if is_start else self._backlog.add(request, meta.input_url(request), parent)
        if entry is None:
            self._signals.send_catch_log(signals.request_dropped, request=request)
            return
        visit = visit or self._earlier.visit(entry.id)
        if not (visit and visit.kept) and "item" in request.cb_kwargs:
            visit = self._earlier.visit_to_page(page_id)
        if (
            meta.FILE_TICKET in request.meta
            and visit
            and (visit.kept or visit.reason == "duplicate")
        ):
            visit = None  # It is not in the folder, or it would not be asked for.
        note = visit.kept if visit and visit.id == entry.id else None
        if not (note and note.offset > self._position):
            self._due.append((entry, visit))

    async def _catch_up(self) -> None:
        while self._due:
            entry, visit = self._due.popleft()
            if visit and visit.kept:
                await self._read(entry, self._pages.load(visit))
            else:
                await self._go_without_page(entry, visit)

    async def _read(self, entry: Entry, page: Page) -> None:
        (visit, response, method), request = page, self._backlog.take(entry)
        assert visit.kept
        if visit.kept.is_redirected:
            request.meta["redirect_urls"] = [request.url]
            body = request.body if method == request.method else b""
            request = request.replace(url=response.url, method=method, body=body)
            if visit.state is not State.OK and self._is_anothers(entry, request):
                self._settle(entry, SkippedUrl(request.meta.get(meta.DUPLICATE_MEANS, "duplicate")))
                return
        response.request = request
        assert request.callback
        outcome = await self._call(partial(request.callback, response, **request.cb_kwargs), entry)
        if outcome is None and visit.state is State.OK and visit.id == entry.id:
            self._settle(entry, None)
            return
        attempts = self._earlier.failure(visit.id).get("attempts") or 1
        if isinstance(outcome, FailedUrl):
            outcome.status, outcome.attempts = response.status, attempts
            self.first_error = self.first_error or f"{entry.url}: {outcome.error}"
        size = len(response.text if isinstance(response, TextResponse) else response.body)
        self.lost += visit.state is State.OK and isinstance(outcome, SkippedUrl)
        fetched_at = arrival_of(response).astimezone(UTC)
        ok = FetchedUrl(response.url, response.status, size, attempts, None, fetched_at)
        self._settle(entry, outcome or ok)

    def _is_anothers(self, entry: Entry, hop: Request) -> bool:
        """Of the redirects that land on one page, one has it."""
        if hop.dont_filter:
            return False
        direct = self._earlier.visit(self._backlog.page_id(hop))
        if (direct and direct.kept and direct.id != entry.id) or self._backlog.belongs_to_another(
            entry, hop
        ):
            return True
        self._backlog.note_landing(entry, hop)
        return False

    async def _go_without_page(self, entry: Entry, visit: Visit | None) -> None:
        """Give a request the outcome that it had, and let its errback go on from there."""
        request = self._backlog.take(entry)
        error: Exception | None = None
        outcome = self._earlier.outcome_of(visit) if visit else None
        is_past_end = outcome == SkippedUrl("past_end")
        if is_past_end and not self._spider.end_list_as_before(request, self._earlier):
            outcome = None
        if outcome is None or outcome.reason == "unfetched":
            self.unfetched[getattr(request.callback, "__name__", "")] += 1
            outcome = FailedUrl("unfetched", _NEVER_FETCHED)
        elif isinstance(outcome, SkippedUrl):
            error = None if outcome.reason in _WITHOUT_ERRBACK else failures.Skip(outcome.reason)
        elif outcome.attempts:
            answer = Response(request.url, outcome.status) if outcome.status else None
            error = HttpError(answer) if answer else Exception(outcome.error)
        if error and request.errback:
            failure = Failure(error)  # type: ignore[no-untyped-call]
            failure.request = request  # type: ignore[attr-defined]
            verdict = await self._call(partial(request.errback, failure), entry)
            outcome = verdict if isinstance(verdict, SkippedUrl) else outcome
        self._settle(entry, outcome)

    async def _call(
        self, callback: Callable[[], Any], entry: Entry
    ) -> FailedUrl | SkippedUrl | None:
        """Take a callback's items and requests. Return its outcome, unless that is success."""
        outputs: list[Any] = []
        outcome: FailedUrl | SkippedUrl | None = None
        try:
            if inspect.isasyncgen(result := callback()):
                async for output in result:
                    outputs.append(output)
            else:
                outputs.append(await result if inspect.isawaitable(result) else result)
        except failures.Skip as skip:
            outcome = SkippedUrl(skip.reason)
        except WRITE_ERRORS:
            raise
        except Exception as error:
            outcome = failures.code_failure("parse_error", "The callback", error)
        rows: list[dict[str, Any]] = []
        for output in outputs:
            if isinstance(output, Request):
                self._follow(output, entry)
            elif output is not None:
                rows += output if isinstance(output, Rows) else [output]
        lines = list(map(json_line, filter(self._is_new, rows) if self._unique else rows))
        self._recorder.add_lines(lines)
        if lines and isinstance(outcome, FailedUrl):  # So that `retry` does not double them.
            delivered = Delivered(self._ledger, entry.id)
            delivered.add(*lines)
            delivered.save()
        return outcome

    def _is_new(self, row: dict[str, Any]) -> bool:
        assert self._unique
        try:
            self._unique.process_item(row)
        except DropItem:
            return False
        self._signals.send_catch_log(signals.item_scraped, item=row)
        return True

    def _carry_over(self, visit: Visit) -> None:
        """Of the requests that no page has led to, keep those that selectors have no say in."""
        request, outcome = self._request_of(visit), self._earlier.outcome_of(visit)
        is_sitemap = bool(request and request.callback == self._spider.parse_sitemap)
        if visit.state is State.OK:
            is_lasting = is_sitemap or not self._earlier.has_page(visit)  # Then it is a file.
            self.lost += not is_lasting
        elif visit.state is State.FAILED:
            is_lasting = is_sitemap or visit.reason == "invalid_url"
            is_lasting |= not self._earlier.failure(visit.id)  # Its line was taken out.
        else:  # `retry` must be free to go past the list's old end.
            is_lasting = visit.reason != "past_end" or not self.unfetched["parse"]
        if not is_lasting:
            return
        if request:
            entry = self._backlog.add(request, visit.url, id=visit.id)
        else:
            entry = self._backlog.add_unsendable(visit.url, visit.id)
            if isinstance(outcome, FailedUrl) and outcome.reason == "invalid_url":
                outcome.request = {"method": "GET"}
        assert entry
        self._settle(entry, outcome)

    def _settle(self, entry: Entry, outcome: Outcome | None) -> None:
        """Without an outcome it stays ok, and keeps its line of ok.jsonl."""
        if outcome:
            self._recorder.record(entry, outcome)
        else:
            self._backlog.settle(entry, State.OK, None)
        if time.monotonic() > self._commit_at:
            self._recorder.commit()
            self._commit_at = time.monotonic() + COMMIT_EVERY

    def _is_start(self, request: Request) -> bool:
        callback = getattr(request.callback, "__name__", "")
        return self._spider.is_start(callback, Place.of(request.cb_kwargs))

    def _request_of(self, visit: Visit) -> Request | None:
        """Return a request as it was first made, unless it was a detail page's."""
        fields = (
            json.loads(visit.kept.request or "{}")
            if visit.kept
            else self._earlier.failure(visit.id)
        )
        with suppress(ValueError):
            if fields.get("callback") and "item" not in fields.get("cb_kwargs", {}):
                request = self._backlog.decode(fields)
                if request.url != visit.url:
                    request.meta[meta.INPUT_URL] = visit.url
                return request
        return None
