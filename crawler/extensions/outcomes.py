"""Follows every request until it has exactly one outcome."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response, TextResponse
from twisted.python.failure import Failure

from crawler import failures, internals, meta
from crawler.extensions.pacer import Pacer, Stopped
from crawler.extensions.recorder import Recorder, Scraped
from crawler.items import FailedUrl, FetchedUrl, Outcome, SkippedUrl
from crawler.ledger.database import Entry, State
from crawler.pipelines.results import item_line
from crawler.service import Service

# Rather than list more pages than this as failed and unsent, a run stops unfinished.
MOST_UNSENT = 10_000


class Queues(Protocol):
    def added(self, entry: Entry) -> None: ...
    def requeue(self, entry: Entry, delay: float = 0, *, keep_turn: bool = False) -> None: ...
    def returned(self, entry: Entry, request: Request) -> None: ...


@dataclass(slots=True, eq=False)
class _Work:
    entry: Entry
    result: Response | Failure | None = None
    outcome: Outcome | None = None
    items: list[Scraped] = field(default_factory=list)
    # Children that live only in memory. Until they are done, a resumed run needs this one again.
    unstored_children: int = 0
    processed: bool = False


class Outcomes(Service):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pacer = Pacer.from_crawler(crawler)
        self.recorder = Recorder.from_crawler(crawler)
        self.run, self.backlog = self.recorder.run, self.recorder.backlog
        self.scheduler: Queues | None = None
        self.start_ended = False
        self._by_request: dict[Request, _Work] = {}
        self._by_result: dict[int, _Work] = {}
        self._parents: dict[int, _Work] = {}  # Of the entries that live only in memory.
        # Where the request that is passing through `engine.crawl` comes from.
        self._parent: _Work | None = None
        self._continuing: _Work | None = None
        self._from_start = self._entered = False
        self._start_items = 0
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._item_error, signals.item_error)

    def _opened(self) -> None:
        internals.observe(self.crawler.engine, self)
        if self.scheduler is not None:
            internals.around_crawl(self.crawler.engine, self._crawl)

    # Requests on their way in.

    def started_with(self, request: Request) -> None:
        self._from_start = True
        try:
            self.crawler.engine.crawl(request)
        finally:
            self._from_start = False

    def is_new_start_item(self) -> bool:
        self._start_items += 1
        return self._start_items > self.recorder.tallies["start_items"]

    def led_to(self, request: Request, child: Request) -> None:
        self._parent = self._by_request.get(request)
        try:
            self.crawler.engine.crawl(child)
        finally:
            self._parent = None

    def _crawl(self, crawl: Callable[[Request], None], request: Request) -> None:
        self._entered = False
        crawl(request)
        if not self._entered:  # The offsite middleware turned it away before the scheduler.
            if work := self._continuing:
                self._conclude(work, SkippedUrl("offsite"))
            else:
                self.dropped(request, SkippedUrl("offsite"))

    def enter(self, request: Request) -> bool:
        """Queue a request that has reached the scheduler, unless it is a duplicate."""
        assert self.scheduler is not None
        self._entered = True
        if work := self._continuing:
            delay = request.meta.pop(meta.DELAY, 0)
            self.backlog.advance(work.entry, request)
            self.scheduler.requeue(work.entry, delay)
            return True
        parent = self._parent
        if id := request.meta.pop(meta.RETRY_ID, None):
            entry = self.backlog.revive(id, request)
        else:
            entry = self.backlog.add(request, parent.entry if parent else None)
        if entry is None:
            self.crawler.stats.inc_value("dupefilter/filtered")
            if self._from_start and not (id or request.dont_filter):
                self.recorder.tallies["duplicates"] += self.backlog.is_repeat(request)
            return False
        if not id and self.backlog.landed_on(entry.id):
            self.recorder.record(entry, SkippedUrl("duplicate"))
            return False
        if parent and not self.backlog.is_stored(entry):
            parent.unstored_children += 1
            self._parents[entry.seq] = parent
        self.scheduler.added(entry)
        return True

    def dropped(self, request: Request, outcome: FailedUrl | SkippedUrl) -> None:
        """Record a request that will never reach the scheduler."""
        id = request.meta.pop(meta.RETRY_ID, None)
        if entry := (self.backlog.revive(id, request) if id else self.backlog.add_dropped(request)):
            self.recorder.record(entry, outcome)

    def began(self, entry: Entry, request: Request) -> None:
        self._by_request[request] = _Work(entry)

    # Requests on their way out.

    def continued(self, request: Request, successor: Request) -> None:
        """A redirect, a retry, or the same request put back unsent."""
        work = self._by_request.pop(request, None)
        if work is None or self.scheduler is None:
            self.crawler.engine.crawl(successor)
            return
        self.scheduler.returned(work.entry, request)
        if successor.meta.pop(meta.PUT_BACK, False):
            self.scheduler.requeue(work.entry, keep_turn=True)
        elif successor.url != request.url and self._belongs_to_another(work, successor):
            self._conclude(work, _duplicate(request))
        else:
            self._continuing = work
            try:
                self.crawler.engine.crawl(successor)
            finally:
                self._continuing = None

    def downloaded(self, request: Request, result: Response | Failure) -> bool:
        """Return whether the spider should see the result."""
        error = result.value if isinstance(result, Failure) else None
        if self.scheduler is None and not isinstance(error, Stopped):
            self._adopt(request)
        if (work := self._by_request.get(request)) is None:
            return True
        if self.scheduler is not None:
            self.scheduler.returned(work.entry, request)
        if isinstance(error, failures.Unsent) and self._too_much_left():
            self._pacer.stop("host_unavailable", f"{error} Too many pages are left to list them.")
            del self._by_request[request]
            return False
        work.result, self._by_result[id(result)] = result, work
        return True

    def rejected(self, request: Request, failure: Failure) -> None:
        if (work := self._by_request.get(request)) and failure.value:
            work.outcome = failures.download_outcome(request, failure.value)

    def raised(self, request: Request, failure: Failure) -> bool:
        """Take note of an exception in a callback or errback. Return whether it needs no more."""
        work, error = self._by_request.get(request), failure.value
        if work is None or error is None or isinstance(error, CloseSpider):
            return False
        if isinstance(error, failures.Skip):
            work.outcome = SkippedUrl(error.reason)
        elif work.outcome is None:
            work.outcome = failures.code_failure("parse_error", "The callback", error)
        return isinstance(error, failures.Skip | failures.PageError | Stopped)

    def processed(self, request: Request) -> None:
        if (work := self._by_request.pop(request, None)) is None:
            return
        result, work.result = work.result, None
        del self._by_result[id(result)]
        if self._pacer.cut_short:
            return  # Its items may be incomplete, so it stays pending.
        outcome = work.outcome
        if outcome is None:
            assert isinstance(result, Response)
            outcome = self._landed(work, request, result)
        if isinstance(outcome, FailedUrl):
            outcome.attempts = failures.attempts_of(request)
            if isinstance(result, Response):
                outcome.status = result.status
        self._conclude(work, outcome)

    def _item_scraped(self, item: Any, response: Response | Failure | None) -> None:
        work = self._by_result.get(id(response))
        try:
            # Feeds get the item at the next commit; by then the spider may have changed it.
            scraped = item_line(item), copy.deepcopy(item) if self.recorder.on_commit else None
        except Exception as error:
            if work is None:
                raise
            work.outcome = work.outcome or failures.code_failure(
                "item_error", "Saving an item", error
            )
            return
        if work:
            work.items.append(scraped)
        elif response is None:
            self.recorder.tallies["start_items"] = self._start_items
            self.recorder.add_items([scraped])

    def _item_error(self, response: Response | Failure | None, failure: Failure) -> None:
        if (work := self._by_result.get(id(response))) and not work.outcome and failure.value:
            work.outcome = failures.code_failure("item_error", "An item pipeline", failure.value)

    def _landed(self, work: _Work, request: Request, response: Response) -> Outcome:
        if "redirect_urls" in request.meta and not request.dont_filter:
            if self._belongs_to_another(work, request):
                return _duplicate(request)
            self.backlog.note_landing(work.entry, request)
        latency = request.meta.get("download_latency")
        return FetchedUrl(
            response.url,
            response.status,
            len(response.text if isinstance(response, TextResponse) else response.body),
            failures.attempts_of(request),
            None if latency is None else round(latency, 4),
        )

    def _belongs_to_another(self, work: _Work, request: Request) -> bool:
        if request.dont_filter or self.scheduler is None:
            return False
        return self.backlog.owner_of(request) not in (None, work.entry.id)

    def _conclude(self, work: _Work, outcome: Outcome) -> None:
        work.outcome, work.processed = outcome, True
        next_up: _Work | None = work
        while next_up and next_up.outcome and next_up.processed and not next_up.unstored_children:
            self.recorder.record(next_up.entry, next_up.outcome, next_up.items)
            if next_up := self._parents.pop(next_up.entry.seq, None):
                next_up.unstored_children -= 1

    def _adopt(self, request: Request) -> None:
        """Under another scheduler, a request is entered only once it has been downloaded."""
        first = request.replace(url=meta.first_url(request))
        for key in [key for key in first.meta if key.startswith(("redirect_", "retry_"))]:
            del first.meta[key]
        first.dont_filter = True
        id = first.meta.pop(meta.RETRY_ID, None)
        if entry := (id and self.backlog.revive(id, first)) or self.backlog.add(first):
            self.began(entry, request)

    def _too_much_left(self) -> bool:
        plan, counts = self.run.plan, self.backlog.counts
        if plan.is_retry or plan.many_hosts:
            return False
        done = counts[State.OK] + counts[State.FAILED] + counts[State.SKIPPED]
        return plan.open_ended or (plan.expected or 0) - done > MOST_UNSENT


def _duplicate(request: Request) -> SkippedUrl:
    return SkippedUrl(request.meta.get(meta.DUPLICATE_MEANS, "duplicate"))
