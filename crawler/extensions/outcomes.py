"""Follows every request from its queue until it has exactly one outcome."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Response, TextResponse
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.asyncio import call_later
from twisted.python.failure import Failure

from crawler import meta
from crawler.compat import engine
from crawler.compat.engine import Result
from crawler.extensions.delivery import Delivery
from crawler.extensions.holding import AskAgain, Holding, NotYet
from crawler.extensions.intake import Intake
from crawler.extensions.lifecycle import Component, Lifecycle
from crawler.extensions.queues import HostQueues
from crawler.extensions.recorder import Recorder
from crawler.items import FailedUrl, FetchedUrl, Outcome, PageError, Rows, SkippedUrl
from crawler.ledger.database import Entry
from crawler.ledger.records import Record, Topic
from crawler.signals import page_processed, request_settled
from crawler.tasks import task_of
from crawler.verdicts import failures
from crawler.verdicts.failures import Stopped

# Rather than list more pages than this as failed and unsent, a run stops unfinished.
MOST_UNSENT = 10_000
MOST_RETURNS = 5


class _Closings(Record):
    has_closed = Topic[bool]("closed")  # By request id: its callback has closed the spider.


@dataclass(slots=True, eq=False)
class _Visit:
    """A request's time in the downloader and the spider."""

    entry: Entry
    request: Request
    attempts: int = 0
    outcome: Outcome | None = None
    has_reached_callback: bool = False
    is_redirected: bool = False  # And has yet to claim the page that it landed on.
    is_interrupted: bool = False  # It stays pending.
    hop: Request | None = None  # What its entry goes on with.
    is_processed: bool = False
    # Children that live only in memory. Until they are done, a resumed run needs this one again.
    unstored_children: int = 0
    # Those of them that are done, but share an object with others, so would be needed too.
    finished_children: list["_Visit"] = field(default_factory=list)


class Outcomes(Component):
    def __init__(
        self,
        crawler: Crawler,
        lifecycle: Lifecycle,
        recorder: Recorder,
        intake: Intake,
        delivery: Delivery,
        queues: HostQueues | None,
    ) -> None:
        self._crawler, self._lifecycle, self._recorder = crawler, lifecycle, recorder
        self._intake, self._delivery, self._queues = intake, delivery, queues
        self._backlog, self._holding = recorder.backlog, Holding(crawler, recorder)
        self._downloading: dict[Request, _Visit] = {}
        self._scraping: dict[int, _Visit] = {}  # By the identity of the result.
        self._in_use: set[Request] = set()
        self._parents: dict[int, _Visit] = {}  # Of the entries that live only in memory.
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._spider_error, signals.spider_error)

    def _opened(self) -> None:
        self._to_spider = engine.observe(self._crawler.engine, self)

    # In the downloader.

    def began(self, entry: Entry) -> Request:
        """Take an entry out of its queue. Return the request to send."""
        assert self._queues
        request = self._backlog.take(entry)
        if request in self._in_use:  # A spider may yield one object twice.
            request = request.copy()
        self._in_use.add(request)
        self._downloading[request] = _Visit(entry, request)
        self._queues.taken(entry, request)
        return request

    def continued(self, request: Request, successor: Request) -> None:
        if (visit := self._leave_downloader(request)) is None or self._queues is None:
            self._crawler.engine.crawl(successor)
            return
        self._in_use.discard(request)
        entry = visit.entry
        if successor.meta.pop(meta.PUT_BACK, False):
            self._queues.requeue(entry, keep_turn=True)
        elif successor is request and not request.dont_filter and _is_going_round(request):
            error = f"A downloader middleware gave it back {MOST_RETURNS} times."
            attempts = failures.attempts_of(request)
            self._conclude(visit, FailedUrl("redirect_loop", error, attempts=attempts))
        elif successor.url != request.url and self._backlog.belongs_to_another(entry, successor):
            self._lead_to_known_page(visit, successor)
        elif not self._intake.schedule_hop(entry, successor):
            self._conclude(visit, SkippedUrl("offsite"))

    def downloaded(self, request: Request, result: Result) -> bool:
        error = result.value if isinstance(result, Failure) else None
        visit = self._leave_downloader(request)
        if isinstance(error, Stopped):
            if self._queues is None:  # Its own scheduler may keep it for the next time.
                self._crawler.engine.crawl(request.replace(dont_filter=True))
            return False
        if isinstance(error, failures.Unsent) and self._is_too_much_left():
            message = f"{error} Too many pages are left to list them."
            self._lifecycle.stop("host_unavailable", message)
            return False
        if self._queues is None and (entry := self._intake.adopt(request)):
            visit = _Visit(entry, request)
        if visit:
            visit.attempts = failures.attempts_of(request)
            request.meta.pop(meta.SENT, None)  # A callback may copy its meta into an item.
            visit.is_redirected = meta.is_redirected(request) and error is None
            visit.outcome = failures.download_outcome(request, error) if error else None
            self._begin_scraping(visit, result)
        return True

    def _lead_to_known_page(self, visit: _Visit, hop: Request) -> None:
        """A redirect to a known page may end one of our lists, so the errback must hear of it."""
        visit.outcome = SkippedUrl("duplicate")
        if task_of(hop):
            visit.request = hop
            self._scrape(visit, Failure(failures.Skip("duplicate")), hop)  # type: ignore[no-untyped-call]
        else:
            self._conclude(visit, visit.outcome)

    def _scrape(self, visit: _Visit, result: Result, request: Request) -> None:
        self._begin_scraping(visit, result)
        self._to_spider(result, request)

    def _begin_scraping(self, visit: _Visit, result: Result) -> None:
        self._scraping[id(result)] = visit
        self._delivery.open(result, visit.entry)

    def _leave_downloader(self, request: Request) -> _Visit | None:
        if (visit := self._downloading.pop(request, None)) and self._queues:
            self._queues.returned(visit.entry, request)
        return visit

    def _is_too_much_left(self) -> bool:
        work = self._recorder.run.work
        if work.is_retry or work.extent.has_many_hosts:
            return False
        done = self._backlog.counts.total() - self._backlog.pending
        return work.extent.is_open_ended or (work.extent.requests or 0) - done > MOST_UNSENT

    # In the spider.

    def reached_callback(self, response: Response) -> None:
        """Raises Skip for a page of ours that another redirect has come to first."""
        if visit := self._scraping.get(id(response)):
            is_ours = visit.is_redirected and task_of(visit.request) and self._queues
            if is_ours and self._backlog.belongs_to_another(visit.entry, visit.request):
                visit.outcome = SkippedUrl("duplicate")
                raise failures.Skip("duplicate")
            visit.has_reached_callback = True

    def raised(self, result: Result | None, error: BaseException) -> None:
        """Take note of an exception in a callback, an errback or a spider middleware."""
        if (visit := self._scraping.get(id(result))) is None or visit.is_interrupted:
            return
        if isinstance(error, NotYet):
            assert result
            visit.is_interrupted = True
            size = len(result.body) if isinstance(result, Response) else 0
            release = partial(self._release, visit, result)
            self._holding.hold(str(error), visit.entry.seq, visit.request, size, release)
        elif isinstance(error, AskAgain):
            visit.hop, visit.is_interrupted = error.hop, True
        elif isinstance(error, failures.Skip):
            visit.outcome = SkippedUrl(error.reason)
        elif isinstance(error, Stopped):
            visit.is_interrupted = True
        elif isinstance(error, PageError):
            visit.outcome = failures.code_failure(error.reason, "The callback", error)
        elif visit.outcome:
            return
        elif not visit.has_reached_callback:
            if isinstance(error, IgnoreRequest):
                visit.outcome = failures.download_outcome(visit.request, error)
        elif isinstance(error, CloseSpider) and self._is_first_closing(visit.entry):
            visit.is_interrupted = True
        else:
            visit.outcome = failures.code_failure("parse_error", "The callback", error)

    def may_have_no_items(self, request: Request) -> bool:
        return task_of(request) is not None  # Its rows mostly come in one piece.

    async def items_among(self, output: Any, result: Result) -> AsyncIterator[Any]:
        visit = self._scraping.get(id(result))
        try:
            async for value in as_async_generator(output):
                if visit is None:
                    yield value
                elif value is None or not self._has_its_page(visit):
                    continue
                elif isinstance(value, Request):
                    self._follow(visit, value)
                elif type(value) is Rows:
                    self._delivery.deliver(result, value)
                elif self._delivery.is_new(result, value):
                    yield value
        except Exception as error:
            self.raised(result, error)
            if not isinstance(error, failures.EXPLAINED):
                raise

    def processed(self, result: Result) -> None:
        if (visit := self._scraping.pop(id(result), None)) is None:
            return
        self._in_use.discard(visit.request)
        item_failure = self._delivery.close(result)
        if visit.hop:
            self._ask_again(visit, visit.hop)
        if visit.is_interrupted or (self._lifecycle.has_cut_off_work and self._queues):
            return
        if isinstance(result, Response) and not visit.outcome:
            visit.outcome = item_failure or self._outcome_of(visit, result)
        assert visit.outcome
        if isinstance(visit.outcome, FailedUrl):
            visit.outcome.attempts = visit.attempts
            if isinstance(result, Response):
                visit.outcome.status = result.status
        if isinstance(result, Response):
            self._send(page_processed, visit, response=result)
        self._conclude(visit, visit.outcome)

    def _ask_again(self, visit: _Visit, hop: Request) -> None:
        hop.meta[meta.SENT] = visit.attempts
        if self._queues:
            self._intake.schedule_hop(visit.entry, hop)
        else:  # To another scheduler it is a new request.
            self._crawler.engine.crawl(hop.replace(dont_filter=True))
            self._conclude(visit, SkippedUrl("duplicate"))

    def _release(self, visit: _Visit, result: Result) -> None:
        """Hand the spider a page that was held, once its first call is over."""
        if id(result) in self._scraping:
            call_later(0, self._release, visit, result)
        elif not self._lifecycle.is_closing:
            visit.is_interrupted = False
            self._scrape(visit, result, visit.request)

    def _spider_error(self, failure: Failure, response: Result | None) -> None:
        if failure.value:
            self.raised(response, failure.value)

    def _is_first_closing(self, entry: Entry) -> bool:
        """A page that closes the spider again is a failure, or the run could never end."""
        has_closed = _Closings(self._recorder.ledger).has_closed
        is_first, has_closed[entry.id] = not has_closed[entry.id], True
        return is_first and self._queues is not None

    def _follow(self, visit: _Visit, child: Request) -> None:
        has_failed = isinstance(visit.outcome, FailedUrl) or not visit.has_reached_callback
        is_same_page = has_failed and self._backlog.page_id(child) in (
            self._backlog.page_id(visit.request),
            visit.entry.id.partition("-")[0],
        )
        entry = self._intake.schedule(child, visit.entry)
        if is_same_page and (entry or (self._queues is None and child.dont_filter)):
            visit.outcome = SkippedUrl("duplicate")  # The spider itself tries it again.
        if entry and not self._backlog.is_stored(entry):
            visit.unstored_children += 1
            self._parents[entry.seq] = visit

    def _has_its_page(self, visit: _Visit) -> bool:
        """Of the redirects that land on one page, the first to make something of it has it."""
        if visit.is_redirected and visit.has_reached_callback and self._queues:
            if self._backlog.belongs_to_another(visit.entry, visit.request):
                visit.outcome = SkippedUrl("duplicate")
                return False
            visit.is_redirected = False
            if not visit.request.dont_filter:
                self._backlog.note_landing(visit.entry, visit.request)
        return True

    def _outcome_of(self, visit: _Visit, response: Response) -> Outcome:
        if not visit.has_reached_callback:
            return failures.rejection(response)
        if not self._has_its_page(visit):
            return SkippedUrl("duplicate")
        latency = visit.request.meta.get("download_latency")
        return FetchedUrl(
            response.url,
            response.status,
            len(response.text if isinstance(response, TextResponse) else response.body),
            visit.attempts,
            None if latency is None else round(latency, 4),
        )

    def _conclude(self, visit: _Visit, outcome: Outcome) -> None:
        """Record a visit, and those of its ancestors that were only waiting for it."""
        visit.outcome, visit.is_processed = outcome, True
        while visit.is_processed and not visit.unstored_children:
            parent = self._parents.pop(visit.entry.seq, None)
            family, visit.finished_children = [*visit.finished_children, visit], []
            if parent and self._backlog.objects.shared_labels(visit.entry.seq):
                parent.finished_children += family
            else:
                for member in family:
                    assert member.outcome
                    self._delivery.settled(member.entry, member.outcome)
                    self._recorder.record(member.entry, member.outcome)
                    self._send(request_settled, member)
            if parent is None:
                return
            visit = parent
            visit.unstored_children -= 1

    def _send(self, signal: object, visit: _Visit, **more: object) -> None:
        self._crawler.signals.send_catch_log(
            signal, entry=visit.entry, request=visit.request, outcome=visit.outcome, **more
        )


def _is_going_round(request: Request) -> bool:
    """Count a middleware's `return request`. On stock Scrapy, the duplicate filter ends those."""
    request.meta[meta.RETURNS] = returns = request.meta.get(meta.RETURNS, 0) + 1
    return bool(returns >= MOST_RETURNS)
