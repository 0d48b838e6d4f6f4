"""Crawlee's ParselCrawler. Usage: TEMPLATE PAGES CASE"""

import asyncio
import json
import math
import sys
from pathlib import Path
from urllib.parse import urljoin

from crawlee import ConcurrencySettings, service_locator
from crawlee.configuration import Configuration
from crawlee.crawlers import ParselCrawler
from crawlee.request_loaders import ThrottlingRequestManager
from crawlee.storage_clients import MemoryStorageClient
from crawlee.storages import RequestQueue
from job import NEXT, first_urls, items_by_parsel

template, pages, case = sys.argv[1:]


async def main():
    if case == "kill":
        service_locator.set_configuration(Configuration(purge_on_start=False))
    else:  # Its fastest storage, where nothing has to survive the process.
        service_locator.set_storage_client(MemoryStorageClient())
    manager = ThrottlingRequestManager(
        await RequestQueue.open(), domains=["127.0.0.1"], request_manager_opener=RequestQueue.open
    )
    crawler = ParselCrawler(
        request_manager=manager,
        concurrency_settings=ConcurrencySettings(
            min_concurrency=1 if case == "limit" else 16,
            desired_concurrency=16,
            max_concurrency=16,
            max_tasks_per_minute=6000 if case == "limit" else math.inf,
        ),
    )
    with Path("items.jsonl").open("a", buffering=1) as items:

        @crawler.router.default_handler
        async def handle(context):
            rows = items_by_parsel(context.request.url, context.selector)
            items.write("".join(json.dumps(row) + "\n" for row in rows))
            if case == "chain" and (link := context.selector.css(NEXT).get()):
                await context.add_requests([urljoin(context.request.url, link)])

        await crawler.run(list(first_urls(template, pages, case)))


asyncio.run(main())
