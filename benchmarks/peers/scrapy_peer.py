"""Stock Scrapy, with or without AutoThrottle. Usage: TEMPLATE PAGES CASE [autothrottle]"""

import sys

import scrapy
from job import NEXT, first_urls, items_by_parsel
from scrapy.crawler import AsyncCrawlerProcess

template, pages, case, *extras = sys.argv[1:]


class Rows(scrapy.Spider):
    name = "rows"

    async def start(self):
        for url in first_urls(template, pages, case):
            yield scrapy.Request(url)

    def parse(self, response):
        yield from items_by_parsel(response.url, response)
        if case == "chain" and (link := response.css(NEXT).get()):
            yield response.follow(link)


settings = {
    "LOG_LEVEL": "INFO",
    "FEEDS": {"items.jsonl": {"format": "jsonlines"}},
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
    "DOWNLOAD_DELAY": 0.01 if case == "limit" else 0,
    "JOBDIR": "job" if case == "kill" else None,
    "AUTOTHROTTLE_ENABLED": bool(extras),
    "AUTOTHROTTLE_TARGET_CONCURRENCY": 1 if case == "limit" else 16,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}
process = AsyncCrawlerProcess(settings)
process.crawl(Rows)
process.start()
