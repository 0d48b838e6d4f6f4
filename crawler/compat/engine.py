"""Hooks into the engine and the scraper."""

from collections.abc import AsyncIterator, Callable
from typing import Any, Protocol

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response
from twisted.python.failure import Failure

Result = Response | Failure


class Observer(Protocol):
    """Follows a request from the downloader to the end of its callback's output."""

    def continued(self, request: Request, successor: Request) -> None:
        """Schedule the redirect or retry that the downloader has returned."""

    def downloaded(self, request: Request, result: Result) -> bool:
        """Return whether the spider should see the result."""

    def items_among(self, output: Any, result: Result) -> AsyncIterator[Any]:
        """Schedule the requests in a callback's or errback's output, and yield the rest."""

    def may_have_no_items(self, request: Request) -> bool:
        """Say whether to look for a first item before Scrapy starts its workers for the items.

        The callback then goes on in another task than it began in, which a project's may mind.
        """

    def processed(self, result: Result) -> None:
        """The last item has left the pipelines."""


def observe(engine: ExecutionEngine, observer: Observer) -> Callable[[Result, Request], object]:
    """No signal links a redirect to its request, or says that a response is done with.

    A spider middleware would not do: the output of an errback passes none.
    Returns the way to hand the spider a result that does not come from the downloader just now.
    """
    patched: Any = engine
    handle_download = patched._handle_downloader_output
    handle_output = engine.scraper.handle_spider_output_async

    def on_download(result: Request | Result, request: Request) -> Any:
        if isinstance(result, Request):
            return observer.continued(request, result)
        if isinstance(result, Response) and result.request not in (None, request):
            result = result.replace()  # A middleware may answer several requests with one object.
        return to_spider(result, request) if observer.downloaded(request, result) else None

    def to_spider(result: Result, request: Request) -> Any:
        return handle_download(result, request).addCallback(lambda _: observer.processed(result))

    async def on_output(output: Any, request: Request, result: Result) -> None:
        items = observer.items_among(output, result)
        if observer.may_have_no_items(request):
            try:
                items = _with_first(await anext(items), items)
            except StopAsyncIteration:
                return
            except Exception:
                patched.scraper.handle_spider_error(Failure(), request, result)  # type: ignore[no-untyped-call]
                return
        await handle_output(items, request, result)

    patched._handle_downloader_output = on_download
    patched.scraper.handle_spider_output_async = on_output
    return to_spider


async def _with_first(first: Any, others: AsyncIterator[Any]) -> AsyncIterator[Any]:
    yield first
    async for other in others:
        yield other


def before_close(engine: ExecutionEngine, callback: Callable[[], object]) -> None:
    """`spider_closed` is sent only once every waiting request has had its turn."""
    close = engine.close_spider_async

    async def close_spider_async(*, reason: str = "cancelled") -> None:
        callback()
        await close(reason=reason)

    engine.close_spider_async = close_spider_async  # type: ignore[method-assign]


def wake(engine: ExecutionEngine) -> None:
    """A scheduler cannot say that it has a request ready, and is asked only every five seconds."""
    if engine._slot is not None:
        engine._slot.nextcall.schedule()


def has_queued_requests(engine: ExecutionEngine) -> bool:
    """`engine.scheduler` is public only from Scrapy 2.19."""
    return engine._slot is not None and engine._slot.scheduler.has_pending_requests()
