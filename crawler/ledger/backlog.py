"""Requests into and out of the ledger: their ids, duplicates, and those kept in memory."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Callable
from typing import Any

from scrapy import Request, Spider
from scrapy.dupefilters import BaseDupeFilter

from crawler.common.text import json_text
from crawler.common.urls import host_of
from crawler.ledger import codec
from crawler.ledger.codec import Unstorable
from crawler.ledger.database import Entry, Ledger, State
from crawler.ledger.records import Note, Record, Topic
from crawler.ledger.shared import SharedObjects
from crawler.tasks import task_of

logger = logging.getLogger(__name__)

# So many queued requests are also kept as objects, which saves decoding them.
KEPT_ALIVE = 1000
ID_LENGTH = 24


class _Ids(Record):
    hashes_fingerprints = Note(False)  # Whether an id is cut from a fingerprint's digest.
    landings = Topic[str]("landed")  # Page id -> the request that a redirect brought there.
    unstored = Topic[bool]("unstored")  # Unstorable requests that a project's filter has seen.


class Backlog:
    """The run's requests. Its ids do the filtering, unless the project has a `dupefilter`."""

    def __init__(
        self,
        ledger: Ledger,
        spider: Spider,
        queue_for: Callable[[str], str],
        dupefilter: BaseDupeFilter | None = None,
    ) -> None:
        self.ledger, self.dupefilter = ledger, dupefilter
        self.counts = ledger.counts()
        self.objects = SharedObjects(ledger)
        self._record = record = _Ids(ledger)
        self._spider, self._queue_for = spider, queue_for
        self._alive: dict[int, Request] = {}
        self._unstored: set[int] = set()
        self._copies: Counter[str] = Counter()
        self._has_warned = False
        # A project's own fingerprints may all begin alike, as URLs do. A run keeps its kind of id.
        maker = type(spider.crawler.request_fingerprinter)
        if not (self.counts.total() or maker.__module__.startswith(("scrapy.", "crawler."))):
            record.hashes_fingerprints = True
        self._hashes_fingerprints = record.hashes_fingerprints

    @property
    def pending(self) -> int:
        return self.counts[State.QUEUED]

    def page_id(self, request: Request) -> str:
        fingerprint = self._spider.crawler.request_fingerprinter.fingerprint(request)
        if self._hashes_fingerprints:
            fingerprint = hashlib.sha1(fingerprint).digest()
        return fingerprint.hex()[:ID_LENGTH]

    def add(
        self, request: Request, url: str, parent: Entry | None = None, id: str = ""
    ) -> Entry | None:
        """Queue a request under the URL that files will show. None if it is known already."""
        objects = self.objects.find(request, parent.seq if parent else None)
        stored = self._encode(request, {place: held.label for place, held in objects.items()})
        row = _storable(url), host_of(request.url), self._queue_for(request.url), request.priority

        def insert(id: str) -> Entry | None:
            return self.ledger.add(id, *row, stored)

        if id or not (request.dont_filter or self.dupefilter):
            entry = insert(id or self.page_id(request))
        elif request.dont_filter or type(self.dupefilter) is BaseDupeFilter:
            entry = self._add_copy(request, parent, insert)
        elif self.dupefilter and self.dupefilter.request_seen(request):
            # A filter that outlives the process has also seen the requests that did not.
            page = self.page_id(request)
            entry = insert(page) if self._record.unstored[page] else None
        elif not (entry := insert(self.page_id(request))) and self.is_repeat(request):
            entry = self._add_copy(request, parent, insert)
        if entry:
            self.counts[State.QUEUED] += 1
            self.objects.hold(entry.seq, objects)
            if self.dupefilter and stored is None:
                self._record.unstored[entry.id] = True
            self._keep(entry, request, is_stored=stored is not None)
        return entry

    def add_dropped(self, request: Request, url: str) -> Entry | None:
        """Enter a request that was turned away, unless its page was let in some other time.

        Its id is not the page's, so the page can still come by a shorter path.
        """
        page = self.page_id(request)
        return None if self.ledger.find(page) else self.add(request, url, id=f"{page}-dropped")

    def add_unsendable(self, url: str, id: str = "") -> Entry | None:
        """Enter something that never became a request."""
        url = _storable(url)
        id = id or hashlib.sha1(url.encode()).hexdigest()[:ID_LENGTH]
        if entry := self.ledger.add(id, url, host_of(url), "", 0, None):
            self.counts[State.QUEUED] += 1
        return entry

    def revive(self, request: Request, url: str, id: str) -> Entry | None:
        """Queue a failed request again, unless this retry has already dealt with it."""
        if known := self.ledger.find(id):
            if known.state is not State.FAILED or known.attempt >= self.ledger.run.first_attempt:
                return None
            self.ledger.remove(known.seq)
            self.counts[State.FAILED] -= 1
        return self.add(request, url, id=id)

    def is_repeat(self, request: Request) -> bool:
        """Tell a second mention from a resumed run's replay of the first."""
        known = self.ledger.find(self.page_id(request))
        if known and known.attempt < self.ledger.attempt:
            self.ledger.touch(known.seq)
            return False
        return known is not None

    def advance(self, entry: Entry, request: Request) -> None:
        """Let a redirect or a retry stand for the entry."""
        entry.queue, entry.priority = self._queue_for(request.url), request.priority
        labels = {place: held.label for place, held in self.objects.find(request).items()}
        # A request that only checks on the site is not stored: a resume sends the first again.
        is_control = (task := task_of(request)) and task.stands_for
        self.ledger.move(entry, stored := None if is_control else self._encode(request, labels))
        self._keep(entry, request, is_stored=stored is not None)

    def take(self, entry: Entry) -> Request:
        """Return the request that an entry is to send next."""
        self.ledger.set_state(entry, State.TAKEN)
        return self._request_of(entry)

    def _request_of(self, entry: Entry) -> Request:
        if entry.seq in self._unstored:
            return self._alive[entry.seq]
        if request := self._alive.pop(entry.seq, None):
            return request
        request = self.decode(json.loads(self.ledger.request_of(entry) or ""))
        self.objects.hold(entry.seq, self.objects.find(request))
        return request

    def decode(self, fields: dict[str, Any]) -> Request:
        """Raises ValueError if the fields are not those of a request to this spider."""
        request = codec.decode(fields, self._spider)
        if isinstance(labels := fields.get("shared"), dict):
            self.objects.restore(request, {place: str(label) for place, label in labels.items()})
        return request

    def first_request(self, entry: Entry) -> dict[str, Any] | None:
        """Return the request as first made; None if it could not be stored."""
        if not (stored := self.ledger.request_of(entry, first_hop=True)):
            return None
        fields: dict[str, Any] = json.loads(stored)
        shared = self.objects.shared_labels(entry.seq)
        labels = {at: label for at, label in fields.pop("shared", {}).items() if label in shared}
        return fields | {"shared": labels} if labels else fields

    def is_stored(self, entry: Entry) -> bool:
        return entry.seq not in self._unstored

    def settle(self, entry: Entry, state: State, reason: str | None) -> None:
        self.ledger.settle(entry, state, reason)
        self.counts[State.QUEUED] -= 1
        self.counts[state] += 1
        self._alive.pop(entry.seq, None)
        self._unstored.discard(entry.seq)
        self.objects.release(entry.seq, has_failed=state is State.FAILED)

    def belongs_to_another(self, entry: Entry, hop: Request) -> bool:
        """Say whether a redirect leads to a page that another request has, or is going to."""
        if hop.dont_filter or type(self.dupefilter) is BaseDupeFilter:
            return False
        page = self.page_id(hop)
        known = self.ledger.find(page)
        is_taken = known and known.state in (State.QUEUED, State.TAKEN, State.OK)
        return (page if is_taken else self.landed_on(page)) not in (None, entry.id)

    def landed_on(self, page_id: str) -> str | None:
        """Return the id of the request that a redirect brought to this page, if any."""
        return self._record.landings[page_id]

    def note_landing(self, entry: Entry, hop: Request) -> None:
        self._record.landings[self.page_id(hop)] = entry.id

    def _add_copy(
        self, request: Request, parent: Entry | None, insert: Callable[[str], Entry | None]
    ) -> Entry | None:
        """A `dont_filter` request is new each time, but not when a resumed run replays it.

        So its id is that of the page, its parent, and how often that parent has asked for it.
        """
        page, parent_id, number = self.page_id(request), parent.id if parent else "", 0
        while True:
            id = f"{page}-{hashlib.sha1(f'{parent_id} {number}'.encode()).hexdigest()[:12]}"
            if entry := insert(id):
                return entry
            known = self.ledger.find(id)
            if known and known.attempt < self.ledger.attempt:
                self.ledger.touch(known.seq)
                return None
            self._copies[page + parent_id] += 1
            number = self._copies[page + parent_id]

    def _keep(self, entry: Entry, request: Request, *, is_stored: bool) -> None:
        self._alive.pop(entry.seq, None)
        (self._unstored.discard if is_stored else self._unstored.add)(entry.seq)
        # The ledger may lack a part of a subclass, such as a function in `dumps_kwargs`.
        if not is_stored or len(self._alive) < KEPT_ALIVE or type(request) is not Request:
            self._alive[entry.seq] = request

    def _encode(self, request: Request, labels: dict[str, str]) -> str | None:
        try:
            fields = codec.encode(request, self._spider)
        except Unstorable as why:
            if not self._has_warned:
                self._has_warned = True
                logger.warning(
                    "A request to %s cannot be stored, because %s. Such requests stay in memory: a "
                    "resumed run fetches their parent again, and `retry` cannot replay them.",
                    host_of(request.url),
                    why,
                )
            return None
        return json_text(fields | {"shared": labels} if labels else fields)


def _storable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
