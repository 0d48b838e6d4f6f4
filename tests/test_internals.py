"""The private parts of Scrapy that crawler/internals.py relies on."""

import inspect

import aiohttp
import pytest
from scrapy import cmdline
from scrapy.core.downloader import Downloader
from scrapy.core.downloader.handlers import DownloadHandlers, _aiohttp, http11
from scrapy.core.engine import ExecutionEngine
from scrapy.core.scraper import Scraper
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from twisted.web.client import HTTPConnectionPool

RELIED_ON = [
    (ExecutionEngine._start_scheduled_request, "self._handle_downloader_output, request"),
    (ExecutionEngine._handle_downloader_output, "yield self.scraper.enqueue_scrape("),
    (ExecutionEngine.crawl, "self._slot.nextcall.schedule()"),
    (ExecutionEngine.stop_async, "self.close_spider_async("),
    (Scraper._scrape, "self.call_spider_async"),
    (Scraper._scrape, "self.handle_spider_error("),
    (Scraper._scrape, "self.handle_spider_output_async("),
    (Downloader._get_slot, "self._delay"),
    (Downloader._get_slot, "self.per_slot_settings"),
    (Downloader._get_slot, "self.ip_concurrency or self.domain_concurrency"),
    (DownloadHandlers, "def _get_handler("),
    (_aiohttp.AiohttpDownloadHandler, "self._session"),
    (aiohttp.ClientSession._request, "self._retry_connection"),
    (aiohttp.BaseConnector._available_connections, "self._limit_per_host"),
    (http11.HTTP11DownloadHandler, "self._pool"),
    (HTTPConnectionPool, "self.retryAutomatically"),
    (cookies._is_public_domain, "_split_domain("),
    (Crawler.crawl_async, "**kwargs"),
    (cmdline.execute, "cmdname = "),
]


@pytest.mark.parametrize(("owner", "code"), RELIED_ON, ids=[code for _, code in RELIED_ON])
def test_it_is_still_there(owner, code):
    assert code in inspect.getsource(owner), "an upgrade has moved it: see crawler/internals.py"
