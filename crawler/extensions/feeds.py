"""Keeps Scrapy's own feed exports whole over a resume or a retry.

A feed that is overwritten gets the earlier items again. One that is appended to gets no bytes
before their commit.
"""

import itertools
import logging
from typing import IO, Any, cast

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions import feedexport
from scrapy.extensions.feedexport import FeedExporter, FeedSlot

from crawler.extensions.lifecycle import Component
from crawler.extensions.recorder import Recorder
from crawler.ledger.journal import HeldFile

logger = logging.getLogger(__name__)


class Feeds(Component):
    def __init__(self, crawler: Crawler, recorder: Recorder) -> None:
        self._crawler, self._recorder = crawler, recorder
        self._exporter: FeedExporter | None = None
        self.has_failed = False
        crawler.signals.connect(self._opened, signals.engine_started)

    async def close(self) -> None:
        """Close the feeds. The summary does this, since it has to know how that went."""
        if self._exporter and self._crawler.spider:
            await self._exporter.close_spider(self._crawler.spider)
            stats = self._crawler.stats.get_stats()
            self.has_failed |= any(name.startswith("feedexport/failed") for name in stats)
            if not self.has_failed:
                self._recorder.tallies.items_in_closed_feeds = self._recorder.tallies.items

    def _opened(self) -> None:
        self._exporter = exporter = self._crawler.get_extension(FeedExporter)
        if exporter is None or not self._recorder.run.keeps_ledger:
            self._exporter = None
            return
        self._crawler.signals.disconnect(exporter.close_spider, signals.spider_closed)
        self._crawler.signals.disconnect(exporter.item_scraped, signals.item_scraped)
        self._crawler.signals.connect(self._export, signals.item_scraped)
        overwritten = [slot for slot in exporter.slots if _overwrites(slot)]
        self._recorder.keeps_item_types = bool(overwritten)
        # A name with a time in it is a new file, which needs only what no earlier one has.
        timed = [slot for slot in overwritten if "time)" in slot.uri_template]
        self._refill(timed, skip=self._recorder.tallies.items_in_closed_feeds)
        self._refill([slot for slot in overwritten if slot not in timed], skip=0)

    def _refill(self, slots: list[FeedSlot], skip: int) -> None:
        if slots and (exporter := self._exporter):
            others, exporter.slots = [slot for slot in exporter.slots if slot not in slots], slots
            for item in itertools.islice(self._recorder.earlier_items(), skip, None):
                self._export(item)
            exporter.slots = [*exporter.slots, *others]

    def _export(self, item: Any) -> None:
        assert self._exporter and self._crawler.spider
        try:
            self._exporter.item_scraped(item, self._crawler.spider)
        except Exception:
            if not self.has_failed:
                logger.exception("A feed cannot take an item. items.jsonl has them all.")
            self.has_failed = True


class FileFeedStorage(Component, feedexport.FileFeedStorage):
    """Scrapy's own, but what it appends is held until the ledger has it."""

    def __init__(self, recorder: Recorder, uri: str, **options: Any) -> None:
        super().__init__(uri, **options)
        self._recorder = recorder

    def open(self, spider: Spider) -> IO[bytes]:
        file = super().open(spider)
        if self.write_mode != "ab" or not file.seekable():
            return file
        held = HeldFile(file, self._recorder.commit)
        self._recorder.run.feeds.append(held)
        return cast("IO[bytes]", held)


def _overwrites(slot: FeedSlot) -> bool:
    # Only local files and standard output can be added to.
    is_remote = "://" in slot.uri and not slot.uri.startswith("file://")
    return bool(slot.feed_options.get("overwrite", is_remote)) and slot.uri != "stdout:"
