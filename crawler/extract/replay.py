"""Drives the reader through the kept pages, and answers its tasks from the earlier run."""

import time
from collections import Counter, defaultdict, deque
from contextlib import suppress
from datetime import UTC
from typing import Any

from scrapy import Request

from crawler import signals
from crawler.changes.key import Comparison, UniqueRows
from crawler.common.text import json_line
from crawler.extensions.recorder import COMMIT_EVERY, Recorder
from crawler.extract.earlier import EarlierRun, Visit
from crawler.extract.kept_pages import Kept, KeptPages
from crawler.fetched import Fetched
from crawler.items import FailedUrl, FetchedUrl, Outcome, PageError, SkippedUrl
from crawler.ledger.database import Entry, State
from crawler.ledger.delivered import Delivered
from crawler.listing.ending import End
from crawler.spiders.list_pages import ListPagesSpider
from crawler.tasks import Kind, Task, task_of

_UNFETCHED = "The run never fetched this page, which the new selectors lead to."
_DUPLICATE, _PAST_END = SkippedUrl("duplicate"), SkippedUrl("past_end")


class Replay:
    """Goes through the archive in order, which is the order in which the rows were written."""

    def __init__(
        self, spider: ListPagesSpider, recorder: Recorder, earlier: EarlierRun, pages: KeptPages
    ) -> None:
        self._spider, self._recorder, self._earlier, self._pages = spider, recorder, earlier, pages
        self._reader, self._backlog, self._ledger = spider.reader, recorder.backlog, recorder.ledger
        self._unique = UniqueRows(Comparison(recorder.ledger), spider.warn)
        self._position: float = -1  # In the archive.
        # Requests whose answers lie behind that position, or are not in the archive at all.
        self._due: deque[tuple[Entry, Visit | None]] = deque()
        self._held: dict[str, list[tuple[Entry, Visit | None]]] = defaultdict(list)
        self._commit_at = 0.0
        self.unfetched: Counter[Kind] = Counter()
        self.lost = 0  # Pages that were ok, and to which nothing leads now.
        self.has_paged = False
        self.first_error = ""
        spider.crawler.signals.connect(self._wake, signals.wait_is_over)

    def play(self) -> None:
        for visit in self._earlier.not_kept(State.FAILED):
            if (request := self._request_of(visit)) and self._is_start(request):
                self._begin(request, visit)
        for page in self._pages.read_ahead(self._earlier.kept()):
            self._reach(page)
        self._position = float("inf")
        for topic in list(self._held):
            self._wake(topic)
        self._catch_up()
        # Numbered pages are asked for ahead, so some may lie beyond a gap or the list's end.
        for visit in self._earlier.visits():
            request = None if self._ledger.find(visit.id) else self._request_of(visit)
            if request and _task(request).number is not None:
                self._begin(request, visit)
        for visit in self._earlier.visits():
            if not self._ledger.find(visit.id):
                self._carry_over(visit)

    def _reach(self, page: Kept) -> None:
        visit, request = page.visit, page.request
        assert visit.kept
        self._position, entry = visit.kept.offset, None
        if known := self._ledger.find(visit.id):
            entry = self._ledger.entry(known.seq) if known.state is State.QUEUED else None
        elif request:
            # The crawl went on past a numbered page that failed, and that `retry` fetched later.
            is_past_gap = _task(request).number is not None and visit.state is not State.FAILED
            if is_past_gap or self._is_start(request):
                entry = self._backlog.add(request, visit.url, id=visit.id)
        if entry:
            self._read_kept(entry, page)
            self._catch_up()

    def _begin(self, request: Request, visit: Visit) -> None:
        if entry := self._backlog.add(request, visit.url, id=visit.id):
            self._due.append((entry, visit))
            self._catch_up()

    def _follow(self, request: Request, parent: Entry) -> None:
        task, page_id = _task(request), self._backlog.page_id(request)
        self.has_paged |= task.kind is Kind.LIST
        visit = None if request.dont_filter else self._earlier.visit(page_id)
        if not visit and self._earlier.visit(f"{page_id}-dropped"):  # As by DEPTH_LIMIT.
            return
        if task.is_second_look and not self._earlier.visit_to_page(page_id):
            return
        earlier = self._request_of(visit) if visit and task.is_later else None
        is_start = earlier and self._is_start(earlier)
        entry = None if is_start else self._backlog.add(request, task.call.url, parent)
        if entry is None:
            self._reader.read(task, Fetched(task.call, _DUPLICATE))
            return
        visit = visit or self._earlier.visit(entry.id)
        if not (visit and visit.kept) and task.item is not None:
            visit = self._earlier.visit_to_page(page_id)
        if task.kind is Kind.FILE and visit and (visit.kept or visit.reason == "duplicate"):
            visit = None  # It is not in the folder, or it would not be asked for.
        note = visit.kept if visit and visit.id == entry.id else None
        if not (note and note.offset > self._position):
            self._due.append((entry, visit))

    def _wake(self, topic: str) -> None:
        self._due += self._held.pop(topic, [])

    def _catch_up(self) -> None:
        while self._due:
            entry, visit = self._due.popleft()
            if visit and visit.kept:
                self._read_kept(entry, self._pages.load(visit))
            else:
                self._read_without_page(entry, visit)

    def _read_kept(self, entry: Entry, page: Kept) -> None:
        visit, fetched, task = page.visit, page.fetched, _task(self._backlog.take(entry))
        if fetched.is_redirected and self._is_anothers(entry, task, page):
            fetched = Fetched(fetched.asked, _DUPLICATE, is_redirected=True)
        fetched.follows_a_loss = task.is_scroll and self._earlier.has_lost_batch(task)
        is_read, outcome = self._read(entry, visit, task, fetched)
        outcome = outcome or fetched.problem
        if not is_read:
            return
        if outcome is None and visit.state is State.OK and visit.id == entry.id:
            self._settle(entry, None)
            return
        attempts = self._earlier.failure(visit.id).get("attempts") or 1
        if isinstance(outcome, FailedUrl):
            outcome.status, outcome.attempts = fetched.status, attempts
            self.first_error = self.first_error or f"{entry.url}: {outcome.error}"
        self.lost += visit.state is State.OK and isinstance(outcome, SkippedUrl)
        size, at = len(fetched.page.text if fetched.page else fetched.body), fetched.at
        ok = FetchedUrl(fetched.url, fetched.status or 0, size, attempts, None, at.astimezone(UTC))
        self._settle(entry, outcome or ok)

    def _is_anothers(self, entry: Entry, task: Task, page: Kept) -> bool:
        """Say whether another request has the page that this one was redirected to."""
        if page.visit.state is State.OK or not task.is_deduplicated:
            return False
        direct = self._earlier.visit(self._backlog.page_id(page.hop))
        is_kept_apart = direct and direct.kept and direct.id != entry.id
        if is_kept_apart or self._backlog.belongs_to_another(entry, page.hop):
            return True
        self._backlog.note_landing(entry, page.hop)
        return False

    def _read_without_page(self, entry: Entry, visit: Visit | None) -> None:
        """Give a request the outcome that it had, and let the reader go on from there."""
        task = _task(self._backlog.take(entry))
        outcome = self._earlier.outcome_of(visit) if visit else None
        fetched = Fetched(task.call, outcome)
        if outcome == _PAST_END:  # It ended its list without a page, or was never sent.
            end = self._earlier.end_at(task)
            fetched.is_redirected = end is End.LINK_BACK
            fetched.problem = _DUPLICATE if fetched.is_redirected else FailedUrl("http_error", "")
            fetched.status, outcome = 404, outcome if end else None
        elif isinstance(outcome, FailedUrl):
            fetched.status, fetched.is_unsent = outcome.status, not outcome.attempts
        if outcome is None or outcome.reason == "unfetched":
            self.unfetched[task.kind] += 1
            self._settle(entry, FailedUrl("unfetched", _UNFETCHED))
            return
        is_read, verdict = self._read(entry, visit, task, fetched)
        if is_read:
            self._settle(entry, verdict if isinstance(verdict, SkippedUrl) else outcome)

    def _read(
        self, entry: Entry, visit: Visit | None, task: Task, fetched: Fetched
    ) -> tuple[bool, FailedUrl | SkippedUrl | None]:
        """Take a page's rows and tasks. Return whether it could be read yet, and its outcome."""
        reading = self._reader.read(task, fetched, may_wait=self._position < float("inf"))
        if reading.waits_for:
            self._held[reading.waits_for].append((entry, visit))
            return False, None
        outcome, lines = reading.outcome, []
        try:
            for output in reading.outputs:
                if isinstance(output, dict):
                    lines += [json_line(output)] * self._is_new(output)
                elif request := self._spider.request_for(output):
                    self._follow(request, entry)
        except PageError as error:
            outcome = FailedUrl(error.reason, str(error))
        self._recorder.add_lines(lines)
        if lines and isinstance(outcome, FailedUrl):  # So that `retry` does not double them.
            delivered = Delivered(self._ledger, entry.id)
            delivered.new_among(lines)
            delivered.save()
        return True, outcome

    def _is_new(self, row: dict[str, Any]) -> bool:
        if is_new := self._unique.admits(row):
            self._unique.note_written(row)
        self._recorder.tallies.repeated_rows += not is_new
        return is_new

    def _carry_over(self, visit: Visit) -> None:
        """Of the requests that no page has led to, keep those that selectors have no say in."""
        request, outcome = self._request_of(visit), self._earlier.outcome_of(visit)
        is_sitemap = bool(request and _task(request).kind is Kind.SITEMAP)
        if visit.state is State.OK:
            is_lasting = is_sitemap or not self._earlier.has_page(visit)  # Then it is a file.
            self.lost += not is_lasting
        elif visit.state is State.FAILED:
            is_lasting = is_sitemap or visit.reason == "invalid_url"
            is_lasting |= not self._earlier.failure(visit.id)  # Its line was taken out.
        else:  # `retry` must be free to go past the list's old end.
            is_lasting = visit.reason != "past_end" or not self.unfetched[Kind.LIST]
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
        """Say whether a request comes from the source, rather than from another page."""
        return _task(request).kind is self._reader.job.first_kind and not _task(request).is_later

    def _request_of(self, visit: Visit) -> Request | None:
        """Return a request as it was first made, unless a row made it."""
        fields = self._earlier.stored_request(visit)
        if fields.get("callback") is None:
            return None
        with suppress(ValueError):
            request = self._backlog.decode(fields)
            return request if _task(request).item is None else None
        return None


def _task(request: Request) -> Task:
    task = task_of(request)
    assert task
    return task
