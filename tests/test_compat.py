"""The private parts of Scrapy, and of its HTTP clients, that crawler/compat/ relies on."""

import inspect
import signal

import aiohttp
import pytest
import scrapy
from pydispatch import dispatcher
from scrapy import cmdline
from scrapy.core.downloader.handlers import DownloadHandlers, http11
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.core.engine import ExecutionEngine
from scrapy.core.scraper import Scraper
from scrapy.core.spidermw import SpiderMiddlewareManager
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.exceptions import StopDownload
from scrapy.signalmanager import SignalManager
from scrapy.spidermiddlewares.depth import DepthMiddleware
from twisted.web.client import HTTPConnectionPool

from crawler.compat.launch import guard_handlers
from crawler.compat.overhead import send_signals_directly

RELIED_ON = [
    (ExecutionEngine._start_scheduled_request, "self._handle_downloader_output, request"),
    (ExecutionEngine._handle_downloader_output, "yield self.scraper.enqueue_scrape("),
    (ExecutionEngine.crawl, "self._slot.nextcall.schedule()"),
    (ExecutionEngine.stop_async, "self.close_spider_async("),
    (Scraper._scrape, "self.handle_spider_output_async("),
    (Scraper._scrape, "self.handle_spider_error(Failure(), request, "),
    (DownloaderMiddlewareManager, 'in self.methods["process_request"]'),
    (DownloaderMiddlewareManager, 'in self.methods["process_response"]'),
    (DownloaderMiddlewareManager, "in self._mw_methods_requiring_spider"),
    (SpiderMiddlewareManager._process_spider_output, 'self.methods["process_spider_output"]'),
    (DepthMiddleware.process_spider_output_async, "self._init_depth(response)"),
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
    send_signals_directly(signals)
    way = {"signal": news} | dict.fromkeys(wildcards, dispatcher.Any)

    def receiver(text):
        return text

    assert signals.send_catch_log(news, text="early") == []
    signals.connect(receiver, **way)
    answers = signals.send_catch_log(news, text="heard")
    signals.disconnect(receiver, **way)
    assert answers == [(receiver, "heard")]


class Listener:
    def fails(self):
        raise ValueError

    def stops(self):
        raise StopDownload

    def takes_some(self, text, signal, absent="default"):
        return text, signal, absent

    def takes_all(self, **named):
        return sorted(named)


def test_a_signal_sent_directly_has_the_effects_of_scrapys(caplog):
    signals, listener = SignalManager(sender=Exception()), Listener()
    for name in "fails", "stops", "takes_some", "takes_all":
        signals.connect(getattr(listener, name), "news")

    def effects():
        caplog.clear()
        answers = signals.send_catch_log("news", text="heard", other=1)
        return [(who, getattr(answer, "type", answer)) for who, answer in answers], caplog.messages

    expected = effects()
    send_signals_directly(signals)
    assert effects() == expected
    assert list(map(len, expected)) == [4, 1]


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
