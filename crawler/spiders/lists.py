"""What a run knows of its lists: how far each has come, and what their pages wait for."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import Deferred

from crawler.core import meta
from crawler.core import signals as our_signals
from crawler.core.failures import Stopped
from crawler.extensions.recorder import Recorder
from crawler.extraction.looks import Look
from crawler.items import Outcome, SkippedUrl
from crawler.ledger.database import Entry, Ledger, State
from crawler.ledger.notes import Topic
from crawler.listing.ending import End, Progress
from crawler.spiders.cautions import Cautions
from crawler.spiders.place import Place

# So many lists that found nothing wait for some other to have rows. Then the selectors are blamed.
MOST_WAITING = 400


class Lists:
    def __init__(self, crawler: Crawler, cautions: Cautions) -> None:
        self.cautions = cautions
        self._signals = crawler.signals
        self._recorder: Recorder | None = None
        self._ledger = Ledger(None)  # Until the run's is open; `scrapy parse` has none.
        self._waiting: dict[str, list[Deferred[None]]] = defaultdict(list)  # By request id.
        self._waiting_for_rows: list[Deferred[None]] = []
        self._any_look: Look | None = None
        self._is_closing = False
        self.can_wait = False
        # The next links of pages that are read again. The ledger knows them, yet none leads back.
        self.asked_before: WeakSet[Request] = WeakSet()
        crawler.signals.connect(self._run_opened, our_signals.run_opened)
        crawler.signals.connect(self._settled, our_signals.request_settled)
        crawler.signals.connect(self._dropped, signals.request_dropped)
        crawler.signals.connect(self._closing, our_signals.crawl_closing)
        crawler.signals.connect(self._stop_waiting_in_vain, our_signals.committing)

    def progress(self, place: Place) -> Progress:
        return Progress(**self._ledger.notes.get(Topic.LIST, place.name) or {})

    def save(self, place: Place, progress: Progress) -> None:
        self._ledger.notes.set(Topic.LIST, place.name, vars(progress))

    def end(self, place: Place, progress: Progress, why: End, url: str) -> None:
        if progress.end_number is None or (place.number or 0) <= progress.end_number:
            progress.end, progress.end_url, progress.end_number = why, url, place.number
        self.save(place, progress)

    def is_past_end(self, place: Place) -> bool:
        if place.number is None:
            return False
        end = self.progress(place).end_number
        return end is not None and place.number > end

    def pages_with(self, place: Place, digests: Sequence[str]) -> set[str]:
        """Return the pages of a list that have had these rows."""
        return {self._ledger.notes.get(Topic.ROWS, place.name + each) for each in digests} - {None}

    def claim(self, place: Place, digests: Sequence[str], page: str) -> None:
        for each in digests:
            self._ledger.notes.set(Topic.ROWS, place.name + each, page)

    async def wait_for(self, request: Request) -> None:
        """Return once a request has its outcome, or at once if it is not pending."""
        if self._recorder and self.can_wait:
            known = self._ledger.find(id := self._recorder.backlog.page_id(request))
            if known and known.state in (State.QUEUED, State.TAKEN):
                await self._wait(self._waiting[id])

    def was_skipped(self, request: Request) -> bool:
        known = self._recorder and self._ledger.find(self._recorder.backlog.page_id(request))
        return bool(known and known.state is State.SKIPPED)

    def note_rows(self, look: Look) -> None:
        if self._any_look is None:
            self._any_look = look
            self._ledger.notes.list_look = list(look)
            _wake(self._waiting_for_rows)

    async def look_of_any_rows(self) -> Look | None:
        """Return the look of a page with rows, once there is one. None if none is to come."""
        if self._any_look is None and self.can_wait:
            await self._wait(self._waiting_for_rows)
        return self._any_look

    def dropped_rows(self, text: str) -> None:
        """Note that rows lay past the end of a list, and warn of the first."""
        if not self._ledger.notes.has_dropped_rows:
            self._ledger.notes.has_dropped_rows = True
            self._signals.send_catch_log(our_signals.warning_raised, text=text)

    async def _wait(self, waiting: list[Deferred[None]]) -> None:
        if not self._is_closing:
            waiting.append(Deferred())
            await maybe_deferred_to_future(waiting[-1])
        if self._is_closing:
            raise Stopped

    def _run_opened(self, recorder: Recorder, has_our_scheduler: bool) -> None:
        self._ledger.close()
        self._recorder, self._ledger, self.can_wait = recorder, recorder.ledger, has_our_scheduler
        look: Any = self._ledger.notes.list_look
        self._any_look = Look(*look) if look else None

    def _settled(self, entry: Entry, request: Request, outcome: Outcome) -> None:
        # A redirect to a known page is settled before it reaches the spider.
        if outcome == SkippedUrl("past_end"):
            progress = self.progress(Place.of(request.cb_kwargs))
            is_open = progress.end in ("", End.FAILURE) and progress.end_number is None
            if is_open or "redirect_urls" in request.meta:
                self._linked_back(request)
        _wake(self._waiting.pop(entry.id, []))

    def _dropped(self, request: Request) -> None:
        is_link = meta.DUPLICATE_MEANS in request.meta and "number" not in request.cb_kwargs
        if is_link and request not in self.asked_before:
            self._linked_back(request)

    def _linked_back(self, request: Request) -> None:
        progress = self.progress(place := Place.of(request.cb_kwargs))
        if progress.end in ("", End.FAILURE) or place.number is not None:
            self.end(place, progress, End.LINK_BACK, url := meta.first_url(request))
            self.cautions.note_end(place, progress, End.LINK_BACK, url, is_going_back=True)

    def _stop_waiting_in_vain(self) -> None:
        if (waiting := len(self._waiting_for_rows)) and (recorder := self._recorder):
            is_all = recorder.has_read_start and waiting >= recorder.backlog.pending
            if is_all or waiting >= MOST_WAITING:
                _wake(self._waiting_for_rows)

    def _closing(self) -> None:
        self._is_closing = True
        for waiting in (*self._waiting.values(), self._waiting_for_rows):
            _wake(waiting)


def _wake(waiting: list[Deferred[None]]) -> None:
    while waiting:
        waiting.pop(0).callback(None)
