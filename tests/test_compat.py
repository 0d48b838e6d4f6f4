"""The private parts of Scrapy, and of its HTTP clients, that crawler/compat/ relies on."""

import inspect
import signal

import aiohttp
import pytest
import scrapy
from pydispatch import dispatcher
from scrapy import cmdline
from scrapy.core.downloader.handlers import DownloadHandlers, http11
from scrapy.core.engine import ExecutionEngine
from scrapy.core.scraper import Scraper
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.signalmanager import SignalManager
from twisted.web.client import HTTPConnectionPool

from crawler.compat.launch import guard_handlers
from crawler.compat.overhead import skip_unheard_signals

RELIED_ON = [
    (ExecutionEngine._start_scheduled_request, "self._handle_downloader_output, request"),
    (ExecutionEngine._handle_downloader_output, "yield self.scraper.enqueue_scrape("),
    (ExecutionEngine.crawl, "self._slot.nextcall.schedule()"),
    (ExecutionEngine.stop_async, "self.close_spider_async("),
    (Scraper._scrape, "self.handle_spider_output_async("),
    (Scraper._scrape, "self.handle_spider_error(Failure(), request, "),
    (DownloadHandlers, "def _get_handler("),
    (http11.HTTP11DownloadHandler, "self._pool"),
    (HTTPConnectionPool, "self.retryAutomatically"),
    (aiohttp.ClientSession._request, "self._retry_connection"),
    (aiohttp.BaseConnector._available_connections, "self._limit_per_host"),
    (cookies._is_public_domain, "_split_domain("),
    (Crawler.crawl_async, "*args, **kwargs"),
    (cmdline.execute, "cmdname = "),
]
if scrapy.version_info >= (2, 19):
    from scrapy.core.downloader.handlers._aiohttp import AiohttpDownloadHandler

    RELIED_ON.append((AiohttpDownloadHandler, "self._session"))


@pytest.mark.parametrize(("owner", "code"), RELIED_ON, ids=[code for _, code in RELIED_ON])
def test_it_is_still_there(owner, code):
    assert code in inspect.getsource(owner), "an upgrade has moved it: see crawler/compat/"


@pytest.mark.parametrize("wildcards", [(), ("signal",), ("sender",), ("signal", "sender")])
def test_a_signal_reaches_a_receiver_however_it_was_connected(wildcards):
    signals, news = SignalManager(sender=Exception()), object()
    skip_unheard_signals(signals)
    way = {"signal": news} | dict.fromkeys(wildcards, dispatcher.Any)

    def receiver(text):
        return text

    assert signals.send_catch_log(news, text="early") == []
    signals.connect(receiver, **way)
    answers = signals.send_catch_log(news, text="heard")
    signals.disconnect(receiver, **way)
    assert answers == [(receiver, "heard")]


def test_a_signal_forces_the_stop_only_if_it_is_no_echo_of_the_first(monkeypatch):
    stops, forced, handlers = [], [], {}

    def stop(name):
        stops.append(name)
        handlers[signal.SIGINT] = forced.append

    handlers[signal.SIGINT] = stop
    monkeypatch.setattr(signal, "getsignal", handlers.get)
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    guard_handlers(clock=iter([5, 5.01, 5.3]).__next__)
    for name in ("first", "echo", "second"):
        handlers[signal.SIGINT](name)
    assert (stops, forced) == (["first"], ["second"])
