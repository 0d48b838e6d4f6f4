"""The scheduler: Scrapy's way into the ledger's queues, and out of them."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter

from crawler import signals
from crawler.extensions.intake import Intake
from crawler.extensions.lifecycle import Component
from crawler.extensions.outcomes import Outcomes
from crawler.extensions.queues import FEW_QUEUED, HostQueues


# Not a BaseScheduler: to that one's metaclass, every scheduler is an instance of every other.
class LedgerScheduler(Component):
    def __init__(
        self, crawler: Crawler, queues: HostQueues, intake: Intake, outcomes: Outcomes
    ) -> None:
        self._crawler, self._queues = crawler, queues
        self._intake, self._outcomes = intake, outcomes
        self._dupefilter = queues.backlog.dupefilter or BaseDupeFilter()

    def __len__(self) -> int:
        return self._queues.backlog.pending

    def open(self, spider: object) -> object:
        self._queues.open()
        return self._dupefilter.open()

    def close(self, reason: str) -> object:
        self._queues.close()
        return self._dupefilter.close(reason)

    def has_pending_requests(self) -> bool:
        return len(self) > 0

    def enqueue_request(self, request: Request) -> bool:
        is_queued = self._intake.enter(request)
        self._crawler.stats.inc_value("scheduler/enqueued" if is_queued else "dupefilter/filtered")
        return is_queued

    def next_request(self) -> Request | None:
        entry = self._queues.next_entry()
        if len(self) < FEW_QUEUED or self._queues.is_starved:
            self._crawler.signals.send_catch_log(signals.request_wanted)
        if entry is None:
            return None
        self._crawler.stats.inc_value("scheduler/dequeued")
        return self._outcomes.began(entry)
