"""Requests into and out of the ledger: their ids, duplicates, and those kept in memory."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Callable
from typing import Any

from scrapy import Request, Spider

from crawler import meta
from crawler.common.text import printable
from crawler.common.urls import host_of
from crawler.ledger import codec
from crawler.ledger.database import Entry, Ledger, State

logger = logging.getLogger(__name__)

# So many queued requests are also kept as objects, which saves decoding them.
KEPT_ALIVE = 1000
ID_LENGTH = 24


class Backlog:
    def __init__(
        self,
        ledger: Ledger,
        spider: Spider,
        fingerprint: Callable[[Request], bytes],
        lane_for: Callable[[str], str],
    ) -> None:
        self.ledger, self._spider = ledger, spider
        self._fingerprint, self._lane_for = fingerprint, lane_for
        self.counts = ledger.counts()
        self._alive: dict[int, Request] = {}
        self._unstored: dict[int, Request] = {}
        self._copies: Counter[str] = Counter()
        self._warned = False

    @property
    def pending(self) -> int:
        return self.counts[State.QUEUED]

    def page_id(self, request: Request) -> str:
        return self._fingerprint(request).hex()[:ID_LENGTH]

    def add(self, request: Request, parent: Entry | None = None, id: str = "") -> Entry | None:
        """Queue a new request. Return None if it is known already."""
        for key in meta.UNDER_WAY:
            request.meta.pop(key, None)
        url = request.meta.get(meta.INPUT_URL, request.url)
        stored = self._encode(request)
        row = (_storable(url), host_of(request.url), self._lane_for(request.url), request.priority)
        if id or not request.dont_filter:
            entry = self.ledger.add(id or self.page_id(request), *row, stored)
        else:
            entry = self._add_copy(request, parent, lambda id: self.ledger.add(id, *row, stored))
        if entry:
            self.counts[State.QUEUED] += 1
            self._keep(entry, request, stored is not None)
        return entry

    def add_dropped(self, request: Request) -> Entry | None:
        """Enter a request that was turned away, unless its page was let in some other time.

        Its id is not the page's, so the page can still come by a shorter path.
        """
        page = self.page_id(request)
        return None if self.ledger.find(page) else self.add(request, id=f"{page}-dropped")

    def add_unsendable(self, url: str) -> Entry | None:
        """Enter something that never became a request."""
        url = _storable(url)
        id = hashlib.sha1(url.encode()).hexdigest()[:ID_LENGTH]
        if entry := self.ledger.add(id, url, host_of(url), "", 0, None):
            self.counts[State.QUEUED] += 1
        return entry

    def revive(self, id: str, request: Request) -> Entry | None:
        """Queue a failed request again, unless this retry has already dealt with it."""
        if known := self.ledger.find(id):
            if known.state is not State.FAILED or known.sitting >= self.ledger.note(
                "first_sitting"
            ):
                return None
            self.ledger.remove(known.seq)
            self.counts[State.FAILED] -= 1
        return self.add(request, id=id)

    def is_repeat(self, request: Request) -> bool:
        """Tell a second mention from a resumed run's replay of the first."""
        known = self.ledger.find(self.page_id(request))
        if known and known.sitting < self.ledger.sitting:
            self.ledger.touch(known.seq)
            return False
        return known is not None

    def advance(self, entry: Entry, request: Request) -> None:
        """Let a redirect or a retry stand for the entry."""
        entry.lane, entry.priority = self._lane_for(request.url), request.priority
        stored = self._encode(request)
        self.ledger.move(entry, stored)
        self._keep(entry, request, stored is not None)

    def take(self, entry: Entry) -> Request:
        self.ledger.set_state(entry, State.TAKEN)
        request = self._alive.pop(entry.seq, None) or self._unstored.get(entry.seq)
        return request or codec.decode(
            json.loads(self.ledger.request_of(entry) or ""), self._spider
        )

    def first_request(self, entry: Entry) -> dict[str, Any] | None:
        stored = self.ledger.request_of(entry, first_hop=True)
        return json.loads(stored) if stored else None

    def is_stored(self, entry: Entry) -> bool:
        return entry.seq not in self._unstored

    def settle(self, entry: Entry, state: State, reason: str | None) -> None:
        self.ledger.settle(entry, state, reason)
        self.counts[State.QUEUED] -= 1
        self.counts[state] += 1
        self._alive.pop(entry.seq, None)
        self._unstored.pop(entry.seq, None)

    def owner_of(self, request: Request) -> str | None:
        """Return the id of the entry that has this page, or is going to."""
        id = self.page_id(request)
        known = self.ledger.find(id)
        if known and known.state in (State.QUEUED, State.TAKEN, State.OK):
            return id
        return self.landed_on(id)

    def landed_on(self, page_id: str) -> str | None:
        owner: str | None = self.ledger.note(f"landed:{page_id}")
        return owner

    def note_landing(self, entry: Entry, request: Request) -> None:
        self.ledger.set_note(f"landed:{self.page_id(request)}", entry.id)

    def _add_copy(
        self, request: Request, parent: Entry | None, add: Callable[[str], Entry | None]
    ) -> Entry | None:
        """A `dont_filter` request is new each time, but not when a resumed run replays it.

        So its id is that of the page, its parent, and how often that parent has asked for it.
        """
        page, parent_id, number = self.page_id(request), parent.id if parent else "", 0
        while True:
            id = f"{page}-{hashlib.sha1(f'{parent_id} {number}'.encode()).hexdigest()[:12]}"
            if entry := add(id):
                return entry
            known = self.ledger.find(id)
            if known and known.sitting < self.ledger.sitting:
                self.ledger.touch(known.seq)
                return None
            self._copies[page + parent_id] += 1
            number = self._copies[page + parent_id]

    def _keep(self, entry: Entry, request: Request, stored: bool) -> None:
        self._unstored.pop(entry.seq, None)
        if not stored:
            self._unstored[entry.seq] = request
        elif len(self._alive) < KEPT_ALIVE:
            self._alive[entry.seq] = request

    def _encode(self, request: Request) -> str | None:
        try:
            return json.dumps(codec.encode(request, self._spider))
        except codec.Unstorable as why:
            if not self._warned:
                self._warned = True
                logger.warning(
                    "The request for %s cannot be stored, because %s. Such requests stay in "
                    "memory: a resumed run fetches their parent again, and `retry` cannot replay "
                    "them.",
                    printable(request.url),
                    why,
                )
            return None


def _storable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
