"""Hooks into the engine and the scraper, where Scrapy has no signal."""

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
