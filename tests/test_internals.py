"""The private parts of Scrapy that crawler/internals/ relies on."""

import inspect
from types import SimpleNamespace

import aiohttp
import pytest
from pydispatch import dispatcher
from scrapy import cmdline
from scrapy.core.downloader import Downloader
from scrapy.core.downloader.handlers import DownloadHandlers, _aiohttp, http11
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.core.engine import ExecutionEngine
from scrapy.core.scraper import Scraper
from scrapy.crawler import AsyncCrawlerProcess, Crawler, CrawlerProcessBase
from scrapy.downloadermiddlewares import cookies
from scrapy.utils import decorators
from twisted.web.client import HTTPConnectionPool

from crawler import internals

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
    (Downloader.fetch, "download_async(self._enqueue_request, request)"),
    (Downloader._wait_for_download, "await self._download(slot, request)"),
    (DownloaderMiddlewareManager.download_async, "await self._process_request("),
    (DownloaderMiddlewareManager.download_async, "await self._process_response(result, request)"),
    (DownloaderMiddlewareManager._handle_mw_method, "self._mw_methods_requiring_spider"),
    (decorators._warn_spider_arg, "@wraps(func)"),
    (dispatcher.getReceivers, "connections[id(sender)][signal]"),
    (DownloadHandlers, "def _get_handler("),
    (_aiohttp.AiohttpDownloadHandler, "self._session"),
    (aiohttp.ClientSession._request, "self._retry_connection"),
    (aiohttp.BaseConnector._available_connections, "self._limit_per_host"),
    (aiohttp.BaseConnector._release, "self._conns[key].append((protocol,"),
    (http11.HTTP11DownloadHandler, "self._pool"),
    (HTTPConnectionPool, "self.retryAutomatically"),
    (HTTPConnectionPool._putConnection, "self._timeouts[connection] = "),
    (HTTPConnectionPool._putConnection, "self._removeConnection, key, connection"),
    (cookies._is_public_domain, "_split_domain("),
    (Crawler.crawl_async, "**kwargs"),
    (CrawlerProcessBase, "install_shutdown_handlers, self._signal_shutdown"),
    (CrawlerProcessBase, "install_shutdown_handlers(self._signal_kill)"),
    (AsyncCrawlerProcess, "install_shutdown_handlers(self._signal_shutdown_reactorless)"),
    (AsyncCrawlerProcess, "install_shutdown_handlers(self._signal_kill_reactorless)"),
    (cmdline.execute, "cmdname = "),
]


@pytest.mark.parametrize(("owner", "code"), RELIED_ON, ids=[code for _, code in RELIED_ON])
def test_it_is_still_there(owner, code):
    assert code in inspect.getsource(owner), "an upgrade has moved it: see crawler/internals/"


def test_a_signal_forces_the_stop_only_if_it_is_no_echo_of_the_first():
    stops, forced = [], []
    process = SimpleNamespace(_signal_shutdown=stops.append, _signal_kill=forced.append)
    internals.ignore_signal_echo(process, clock=iter([5, 5.01, 5.3]).__next__)
    process._signal_shutdown("first")
    process._signal_kill("echo")
    process._signal_kill("second")
    assert (stops, forced) == (["first"], ["second"])
