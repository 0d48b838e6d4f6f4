"""Requests on their way into the ledger: new, duplicate, dropped, or the next hop of another."""

from typing import NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler

from crawler import meta, signals
from crawler.extensions.queues import HostQueues
from crawler.extensions.recorder import Recorder
from crawler.items import FailedUrl, SkippedUrl
from crawler.ledger.database import Entry, State


class _Origin(NamedTuple):
    """Where the request that is passing through `engine.crawl` comes from."""

    parent: Entry | None = None
    hop_of: Entry | None = None
    is_start: bool = False


class Intake:
    """Without `queues`, another scheduler has the requests until they have been downloaded."""

    def __init__(self, crawler: Crawler, recorder: Recorder, queues: HostQueues | None) -> None:
        self._crawler, self._recorder, self._queues = crawler, recorder, queues
        self._backlog = recorder.backlog
        self._origin = _Origin()
        self._has_arrived = False
        self._entry: Entry | None = None
        crawler.signals.connect(self.drop, signals.request_turned_away)

    def schedule(
        self, request: Request, parent: Entry | None = None, *, is_start: bool = False
    ) -> Entry | None:
        """Hand the engine a spider's request. Return its entry, if it is a new one of ours."""
        if not self._crawl(request, _Origin(parent, is_start=is_start)):
            self.drop(request, SkippedUrl("offsite"))
        return self._entry

    def schedule_hop(self, entry: Entry, hop: Request) -> bool:
        """Hand the engine a redirect or a retry. Return False if it is offsite."""
        return self._crawl(hop, _Origin(hop_of=entry))

    def enter(self, request: Request) -> bool:
        """Queue a request that has reached our scheduler, unless it is a duplicate."""
        assert self._queues
        self._has_arrived, origin = True, self._origin
        delay = request.meta.pop(meta.DELAY, 0)
        if entry := origin.hop_of:
            self._backlog.advance(entry, request)
            self._queues.requeue(entry, delay)
            return True
        is_replay = meta.RETRY_ID in request.meta
        if (entry := self._add(request, origin.parent)) is None:
            if origin.is_start and not (is_replay or request.dont_filter):
                self._recorder.tallies.duplicates += self._backlog.is_repeat(request)
            return False
        if not is_replay and self._backlog.landed_on(entry.id):
            self._recorder.record(entry, SkippedUrl("duplicate"))
            return False
        if delay:
            self._backlog.ledger.set_state(entry, State.TAKEN)
            self._queues.requeue(entry, delay)
        else:
            self._queues.add(entry)
        self._entry = entry
        return True

    def drop(self, request: Request, outcome: FailedUrl | SkippedUrl) -> None:
        """Record a request that will never reach the scheduler."""
        if meta.RETRY_ID in request.meta:
            entry = self._add(request)
        else:
            entry = self._backlog.add_dropped(request, meta.input_url(request))
        if entry:
            self._recorder.record(entry, outcome)

    def adopt(self, request: Request) -> Entry | None:
        """Enter a request that another scheduler has had downloaded."""
        first = request.replace(url=meta.first_url(request), dont_filter=True)
        for key in [key for key in first.meta if key.startswith(("redirect_", "retry_"))]:
            del first.meta[key]
        # The first call may take it for an earlier attempt's request. The second then adds it.
        return self._add(first) or self._add(first)

    def _add(self, request: Request, parent: Entry | None = None) -> Entry | None:
        for key in meta.UNDER_WAY:
            request.meta.pop(key, None)
        if id := request.meta.pop(meta.RETRY_ID, None):
            return self._backlog.revive(request, meta.input_url(request), id)
        return self._backlog.add(request, meta.input_url(request), parent)

    def _crawl(self, request: Request, origin: _Origin) -> bool:
        """The offsite middleware sends no signal, so its work shows only in what never arrives."""
        self._origin, self._has_arrived, self._entry = origin, self._queues is None, None
        try:
            self._crawler.engine.crawl(request)
        finally:
            self._origin = _Origin()
        return self._has_arrived
