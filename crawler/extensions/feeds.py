"""Scrapy's feed exports, given the same items as items.jsonl: those that were committed."""

import json
import logging
from typing import Any, Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter, FeedSlot

from crawler.extensions.recorder import Recorder
from crawler.ledger import folder

logger = logging.getLogger(__name__)


class Feeds(FeedExporter):
    """The summary closes it, after the last commit."""

    failed = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        feeds = cls(crawler)
        Recorder.from_crawler(crawler).on_commit = feeds._export
        crawler.signals.connect(feeds.open_spider, signals.spider_opened)
        return feeds

    def open_spider(self, spider: Spider) -> None:
        super().open_spider(spider)
        appending = [slot for slot in self.slots if not _overwrites(slot)]
        self.slots = [slot for slot in self.slots if _overwrites(slot)]
        if self.slots:  # After a resume or a retry, these must hold the earlier items too.
            run = Recorder.from_crawler(self.crawler).run
            with (run.plan.folder / folder.ITEMS).open("rb") as earlier:
                self._export(json.loads(line) for line in earlier if line.strip())
        self.slots += appending

    def _export(self, items: Any) -> None:
        assert self.crawler.spider
        for item in items:
            try:
                self.item_scraped(item, self.crawler.spider)
            except Exception:
                if not self.failed:
                    logger.exception("A feed cannot take an item. items.jsonl has them all.")
                self.failed = True
        for slot in self.slots:
            if slot.file and not self.failed:
                getattr(slot.file, "flush", lambda: None)()


def _overwrites(slot: FeedSlot) -> bool:
    # Only local files and standard output can be added to.
    remote = "://" in slot.uri and not slot.uri.startswith("file://")
    return bool(slot.feed_options.get("overwrite", remote))
