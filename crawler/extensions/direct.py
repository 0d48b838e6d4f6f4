"""Whether rows may go straight to items.jsonl, a page at a time.

Each item's way through the middlewares, the pipelines and the signals costs more than extracting
it. So `list_pages` skips that way, but only if nothing of the user's is there to see it.
"""

import logging

from pydispatch import dispatcher
from scrapy import signals
from scrapy.crawler import Crawler

_OURS_OR_STOCK = ("crawler.", "scrapy.spidermiddlewares.")
_COUNTERS = ("crawler.extensions.delivery", "scrapy.extensions.corestats")


def is_anyone_watching_items(crawler: Crawler) -> bool:
    scraper = crawler.engine.scraper
    components = [*scraper.spidermw.middlewares, *getattr(scraper.itemproc, "middlewares", [None])]
    receivers = dispatcher.liveReceivers(dispatcher.getAllReceivers(crawler, signals.item_scraped))
    return (
        not all(type(part).__module__.startswith(_OURS_OR_STOCK) for part in components)
        or not all(getattr(receiver, "__module__", "") in _COUNTERS for receiver in receivers)
        or logging.getLevelName(crawler.settings["LOG_LEVEL"]) in (logging.DEBUG, "DEBUG")
    )
