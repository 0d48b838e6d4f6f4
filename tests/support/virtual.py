"""A whole crawl in this process, in virtual time: no socket is opened, and no pause is waited out.

Only the download handler and the clocks differ from a real run.
"""

import asyncio
import json
import logging
import selectors
import time
from typing import NamedTuple
from unittest import mock

from scrapy.crawler import AsyncCrawlerRunner
from scrapy.exceptions import DownloadFailedError
from scrapy.http import Headers
from scrapy.responsetypes import responsetypes
from scrapy.settings import Settings

from tests.support.site import Reply

BASE = "http://127.0.0.1:9"
LATENCY = 0.05
MOST_REQUESTS, MOST_SECONDS = 3000, 36_000


class Result(NamedTuple):
    summary: dict
    items: list
    failed: list
    requests: list  # Of each but robots.txt: its time, its URL and its body.

    @property
    def exit_code(self):
        return self.summary["exit_code"]


class _Clock(selectors.DefaultSelector):
    """Time passes only while the event loop would sleep."""

    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None and self.now < MOST_SECONDS, "the crawl does not end"
        self.now += max(timeout, 1e-6)
        return super().select(0)


def crawl(respond, folder, spider="list_pages", **values):
    """`respond(method, url, headers, body, now)` returns a Reply, or a page's text.

    Upper-case names are settings; the others are arguments, with `__` for a dot.
    """
    clock, requests, epoch = _Clock(), [], time.time()

    class Handler:
        lazy = False

        async def download_request(self, request):
            await asyncio.sleep(LATENCY / 2)
            reply = Reply("", 404)
            if not request.url.endswith("/robots.txt"):
                requests.append((clock.now, request.url, request.body))
                if len(requests) > MOST_REQUESTS:
                    clock.now = MOST_SECONDS
                headers = dict(request.headers.to_unicode_dict())
                reply = respond(request.method, request.url, headers, request.body, clock.now)
            reply = reply if isinstance(reply, Reply) else Reply(reply)
            await asyncio.sleep(LATENCY / 2 + reply.delay)
            return _response(request, reply)

        async def close(self):
            pass

    settings = Settings()
    settings.setmodule("crawler.settings", "project")
    ours = {"OUTPUT_DIR": str(folder), "THROTTLE_STORE": "memory", "HTTPPROXY_ENABLED": False}
    ours |= {"DOWNLOAD_HANDLERS": {"http": Handler, "https": Handler}, "POLITE_UVLOOP": False}
    ours |= {"TWISTED_REACTOR_ENABLED": False, "LOG_LEVEL": "INFO"}
    settings.setdict(ours | {n: v for n, v in values.items() if n.isupper()}, "cmdline")
    arguments = {n.replace("__", "."): v for n, v in values.items() if not n.isupper()}

    async def run():
        await AsyncCrawlerRunner(settings).crawl(spider, **arguments)

    clocks = {"monotonic": lambda: clock.now, "time": lambda: epoch + clock.now}
    runner = asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(clock))
    no_pool = mock.patch("crawler.extract.kept_pages.CORES", 1)  # Its waits need a real clock.
    with mock.patch.multiple(time, **clocks), no_pool, _Crashes(), runner:
        runner.run(run())
    summary = json.loads((folder / "summary.json").read_bytes())
    return Result(
        summary, _lines(folder / "items.jsonl"), _lines(folder / "failed.jsonl"), requests
    )


class _Crashes(logging.Handler):
    """Scrapy only logs an exception in a callback or a signal's handler."""

    def __enter__(self):
        self.errors = []
        logging.root.addHandler(self)

    def emit(self, record):
        self.errors += [record.exc_info[1]] if record.exc_info else []

    def __exit__(self, *exception):
        logging.root.removeHandler(self)
        if self.errors:
            raise self.errors[0]


def _response(request, reply):
    if reply.fault:
        raise DownloadFailedError(f"the connection was {reply.fault}")
    body = reply.body.encode() if isinstance(reply.body, str) else reply.body
    given = {name: str(value) for name, value in reply.headers.items()}
    headers = Headers({"Content-Type": "text/html; charset=utf-8", **given})
    kind = responsetypes.from_args(headers=headers, url=request.url, body=body)
    return kind(request.url, status=reply.status, headers=headers, body=body)


def _lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
