"""Scrapling's spider, undisguised and on uvloop. Usage: TEMPLATE PAGES CASE"""

import json
import logging
import sys
from pathlib import Path

from job import NEXT, first_urls, items_by_parsel
from scrapling.fetchers import FetcherSession
from scrapling.spiders import Spider

template, pages, case = sys.argv[1:]


class Rows(Spider):
    name = "rows"
    start_urls = tuple(first_urls(template, pages, case))
    concurrent_requests = 16
    download_delay = 0.16 if case == "limit" else 0  # Each of the 16 waits by itself.
    logging_level = logging.WARNING

    def configure_sessions(self, manager):
        manager.add("default", FetcherSession(impersonate=None, stealthy_headers=False))

    async def parse(self, response):
        for item in items_by_parsel(response.url, response):  # Its selectors have parsel's names.
            yield item
        if case == "chain" and (link := response.css(NEXT).get()):
            yield response.follow(link)

    async def on_scraped_item(self, item):
        items.write(json.dumps(item) + "\n")
        return item


with Path("items.jsonl").open("a") as items:
    Rows(crawldir="job" if case == "kill" else None, interval=1).start(use_uvloop=True)
