"""Items on their way through the pipelines: each is recorded once, whatever becomes of its page."""

import logging
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from pydispatch import dispatcher
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from twisted.python.failure import Failure

from crawler.common.text import json_lines
from crawler.compat.engine import Result
from crawler.extensions.recorder import Recorder
from crawler.items import FailedUrl, Outcome, Rows, item_line
from crawler.ledger.database import Entry
from crawler.ledger.delivered import Delivered
from crawler.signals import committing
from crawler.verdicts import failures

# The item as the spider yielded it. A pipeline may return another in its place.
yielded_item: ContextVar[Any] = ContextVar("yielded_item")


class Unfinished(DropItem):
    """The item may lack a download that closing cut off. A resumed run makes it again."""


@dataclass(slots=True, eq=False)
class _Page:
    result: Result  # Held, so that no other object takes its identity.
    delivered: Delivered
    in_pipelines: list[tuple[Any, bytes]] = field(default_factory=list)  # Items and their lines.
    rows: Rows = field(default_factory=Rows)
    failure: FailedUrl | None = None


class Delivery:
    def __init__(self, crawler: Crawler, recorder: Recorder) -> None:
        self._recorder, self._stats = recorder, crawler.stats
        self._pages: dict[int, _Page] = {}  # By the identity of the result.
        self._unsettled: dict[int, Delivered] = {}  # By entry.
        self._unsaved: set[Delivered] = set()
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._item_dropped, signals.item_dropped)
        crawler.signals.connect(self._item_error, signals.item_error)
        crawler.signals.connect(self._save, committing)

    def open(self, result: Result, entry: Entry) -> None:
        """A result is on its way to the spider."""
        delivered = self._unsettled[entry.seq] = Delivered(self._recorder.ledger, entry.id)
        self._pages[id(result)] = _Page(result, delivered)

    def is_new(self, result: Result, item: Any) -> bool:
        """Take note of a yielded item, unless an earlier attempt has delivered it."""
        page = self._pages[id(result)]
        with suppress(Exception):  # A pipeline may yet make an item of it.
            if page.delivered.is_repeat(line := item_line(item)):
                return False
            page.in_pipelines.append((item, line))
        return True

    def deliver(self, result: Result, rows: Rows) -> None:
        """Take a page's items in one piece. They are recorded together with its outcome."""
        self._pages[id(result)].rows += rows

    def close(self, result: Result) -> FailedUrl | None:
        """Return the failure of a result's items, if they had one."""
        page = self._pages.pop(id(result))
        if lines := page.delivered.new_among(json_lines(page.rows)):
            self._recorder.add_lines(lines)
            self._stats.inc_value("item_scraped_count", len(lines))
            self._unsaved.add(page.delivered)
        return page.failure

    def settled(self, entry: Entry, outcome: Outcome) -> None:
        delivered = self._unsettled.pop(entry.seq, None)
        if delivered and not isinstance(outcome, FailedUrl):
            self._unsaved.discard(delivered)
            delivered.forget()

    def _item_scraped(self, item: Any, response: Result | None) -> None:
        try:
            if item is not None:  # A project's last pipeline often returns nothing.
                self._recorder.add_item(item)
        except Exception as error:
            if (page := self._pages.get(id(response))) is None:
                raise
            page.failure = failures.code_failure("item_error", "Saving an item", error)
        self._left_pipelines(yielded_item.get(item), response, is_delivered=True)

    def _item_dropped(self, item: Any, response: Result | None, exception: DropItem) -> None:
        self._left_pipelines(item, response, is_delivered=not isinstance(exception, Unfinished))

    def _item_error(self, item: Any, response: Result | None, failure: Failure) -> None:
        self._left_pipelines(item, response, is_delivered=False)
        if (page := self._pages.get(id(response))) and not page.failure and failure.value:
            page.failure = failures.code_failure("item_error", "An item pipeline", failure.value)

    def _left_pipelines(self, item: Any, result: Result | None, *, is_delivered: bool) -> None:
        if (page := self._pages.get(id(result))) is None:
            return
        for index, (waiting, line) in enumerate(page.in_pipelines):
            if waiting is item:
                del page.in_pipelines[index]
                if is_delivered:
                    page.delivered.add(line)
                    self._unsaved.add(page.delivered)
                return

    def _save(self) -> None:
        while self._unsaved:
            self._unsaved.pop().save()


_OURS_OR_STOCK = ("crawler.", "scrapy.spidermiddlewares.")
_COUNTERS = ("crawler.extensions.delivery", "scrapy.extensions.corestats")


def is_anyone_watching_items(crawler: Crawler) -> bool:
    """An item's way through the middlewares, pipelines and signals costs more than extracting it.

    So `list_pages` hands over a page's rows in one piece, unless the user's parts would see them.
    """
    scraper = crawler.engine.scraper
    components = [*scraper.spidermw.middlewares, *getattr(scraper.itemproc, "middlewares", [None])]
    receivers = dispatcher.liveReceivers(dispatcher.getAllReceivers(crawler, signals.item_scraped))
    return (
        not all(type(part).__module__.startswith(_OURS_OR_STOCK) for part in components)
        or not all(getattr(receiver, "__module__", "") in _COUNTERS for receiver in receivers)
        or logging.getLevelName(crawler.settings["LOG_LEVEL"]) in (logging.DEBUG, "DEBUG")
    )
