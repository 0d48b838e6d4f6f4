"""Pages whose reading said "not yet". They stay pending, and go to the spider again later."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler

from crawler import meta, signals
from crawler.extensions.queues import FEW_QUEUED
from crawler.extensions.recorder import Recorder
from crawler.items import PageError
from crawler.listing.driver import topic_of
from crawler.tasks import task_of

MOST_HELD = FEW_QUEUED  # With more of them pending, no further start request would be read.
MOST_BYTES = 64 << 20


class NotYet(PageError):
    """Raised by a callback, with the topic that the page waits for."""


class AskAgain(PageError):
    """Raised by a callback: the request's entry goes on with this one, after its delay."""

    def __init__(self, hop: Request) -> None:
        super().__init__("It is asked for again.")
        self.hop = hop


class _Held(NamedTuple):
    rank: int
    request: Request
    size: int
    release: Callable[[], None]


class Holding:
    """When nothing else is pending, or too much is held, each page gets a last call."""

    def __init__(self, crawler: Crawler, recorder: Recorder) -> None:
        self._recorder = recorder
        self._held: dict[str, list[_Held]] = defaultdict(list)
        crawler.signals.connect(self._wake, signals.wait_is_over)
        crawler.signals.connect(self._settled, signals.request_settled)
        crawler.signals.connect(self._stop_waiting_in_vain, signals.committing)

    def hold(
        self, topic: str, rank: int, request: Request, size: int, release: Callable[[], None]
    ) -> None:
        self._held[topic].append(_Held(rank, request, size, release))

    def _wake(self, topic: str) -> None:
        for held in sorted(self._held.pop(topic, []), key=lambda held: held.rank):
            held.release()

    def _settled(self, request: Request) -> None:
        if self._held and (task := task_of(request)):
            self._wake(topic_of(task))

    def _stop_waiting_in_vain(self) -> None:
        held, recorder = [each for pages in self._held.values() for each in pages], self._recorder
        is_all = recorder.has_read_start and len(held) >= recorder.backlog.pending
        if is_all or len(held) >= MOST_HELD or sum(each.size for each in held) > MOST_BYTES:
            for each in held:
                each.request.meta[meta.LAST_CALL] = True
            for topic in list(self._held):
                self._wake(topic)
