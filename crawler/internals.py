"""Every use of Scrapy's private parts. tests/test_internals.py fails when an upgrade moves one."""

import inspect
import sys
from collections.abc import AsyncIterator, Callable
from typing import Any, Protocol

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response
from scrapy.utils.asyncgen import as_async_generator
from twisted.python.failure import Failure


class Observer(Protocol):
    """Follows a request from the downloader to the end of its callback's output.

    Scrapy has no signal for that end, and none that names a request's parent.
    """

    def continued(self, request: Request, successor: Request) -> None: ...
    def downloaded(self, request: Request, result: Response | Failure) -> bool: ...
    def rejected(self, request: Request, failure: Failure) -> None: ...
    def raised(self, request: Request, failure: Failure) -> bool: ...
    def led_to(self, request: Request, child: Request) -> None: ...
    def processed(self, request: Request) -> None: ...


def observe(engine: ExecutionEngine, observer: Observer) -> None:
    patched: Any = engine
    scraper = patched.scraper
    handle_download = patched._handle_downloader_output
    call_spider, handle_error = scraper.call_spider_async, scraper.handle_spider_error
    handle_output = scraper.handle_spider_output_async

    def on_download(result: Request | Response | Failure, request: Request) -> Any:
        if isinstance(result, Request):
            return observer.continued(request, result)
        if not observer.downloaded(request, result):
            return None
        return handle_download(result, request).addCallback(lambda _: observer.processed(request))

    def on_call(result: Response | Failure, request: Request) -> Any:
        if isinstance(result, Failure):
            observer.rejected(request, result)
        return call_spider(result, request)

    def on_error(failure: Failure, request: Request, response: Response | Failure) -> None:
        if not observer.raised(request, failure):
            handle_error(failure, request, response)

    async def items_of(output: Any, request: Request, response: Any) -> AsyncIterator[Any]:
        try:
            async for value in as_async_generator(output):
                if isinstance(value, Request):
                    observer.led_to(request, value)
                elif value is not None:
                    yield value
        except Exception:
            on_error(Failure(), request, response)  # type: ignore[no-untyped-call]

    async def on_output(output: Any, request: Request, response: Response | Failure) -> None:
        items = items_of(output, request, response)
        if scraper.concurrent_items > 1:
            await handle_output(items, request, response)
        else:  # One at a time needs no queue and no tasks.
            async for item in items:
                await scraper.start_itemproc_async(item, response=response)

    patched._handle_downloader_output = on_download
    scraper.call_spider_async, scraper.handle_spider_error = on_call, on_error
    scraper.handle_spider_output_async = on_output


def around_crawl(engine: ExecutionEngine, wrapper: Callable[..., None]) -> None:
    """Route `engine.crawl(request)` through `wrapper(crawl, request)`."""
    crawl = engine.crawl
    engine.crawl = lambda request: wrapper(crawl, request)  # type: ignore[method-assign]


def before_close(engine: ExecutionEngine, callback: Callable[[], None]) -> None:
    """`spider_closed` comes only once the downloads have ended; this comes first."""
    close = engine.close_spider_async

    async def close_spider_async(*, reason: str = "cancelled") -> None:
        callback()
        await close(reason=reason)

    engine.close_spider_async = close_spider_async  # type: ignore[method-assign]


def wake(engine: ExecutionEngine) -> None:
    """Make the engine ask the scheduler now, not at its next five-second heartbeat."""
    if engine._slot is not None:
        engine._slot.nextcall.schedule()


def open_slots(engine: ExecutionEngine) -> None:
    """Keep admitted requests from queueing again in the downloader, to leave it in a burst."""
    downloader = engine.downloader
    downloader._delay, downloader.per_slot_settings = 0, {}
    downloader.domain_concurrency, downloader.ip_concurrency = sys.maxsize, 0


def leave_pacing_to_us(engine: ExecutionEngine) -> None:
    """aiohttp and Twisted resend a request whose connection dropped, without paying a token.

    And aiohttp's pool would queue admitted requests of a host whose own limit is above the default.
    """
    for scheme in ("http", "https"):
        handler: Any = engine.downloader.handlers._get_handler(scheme)
        if hasattr(getattr(handler, "_session", None), "_retry_connection"):
            handler._session._retry_connection = False
            handler._session.connector._limit_per_host = 0
        if hasattr(getattr(handler, "_pool", None), "retryAutomatically"):
            handler._pool.retryAutomatically = False


def use_bundled_suffix_list() -> None:
    """The cookies middleware would download the public suffix list, blocking the event loop."""
    from scrapy.downloadermiddlewares import cookies
    from tldextract import TLDExtract

    cookies._split_domain = TLDExtract(
        include_psl_private_domains=True, suffix_list_urls=(), cache_dir=None
    )


def spider_arguments() -> dict[str, Any]:
    """Return what the spider being started was given. Scrapy keeps no record of it."""
    return dict(_caller_variable("scrapy.crawler", ("crawl", "crawl_async"), "kwargs") or {})


def command_name() -> str | None:
    """Return the name of the `scrapy` command that is starting, if one is."""
    name: str | None = _caller_variable("scrapy.cmdline", ("execute",), "cmdname")
    return name


def _caller_variable(module: str, functions: tuple[str, ...], variable: str) -> Any:
    frame = inspect.currentframe()
    while frame:
        if frame.f_globals.get("__name__") == module and frame.f_code.co_name in functions:
            return frame.f_locals.get(variable)
        frame = frame.f_back
    return None
