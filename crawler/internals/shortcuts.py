"""The same work in fewer steps, on the path that every request takes.

Each shortcut covers the common case and leaves the rest to Scrapy's own code.
"""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from pydispatch import dispatcher
from scrapy import Request, signals
from scrapy.core.downloader import Downloader
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response
from scrapy.utils.defer import ensure_awaitable


def take_shortcuts(engine: ExecutionEngine) -> None:
    _skip_unheard_signals(engine.signals)
    if type(engine.downloader) is Downloader:
        _skip_slot_queues(engine.downloader)
        _call_middlewares_directly(engine.downloader.middleware)


def _skip_unheard_signals(manager: Any) -> None:
    send, senders = manager.send_catch_log, (id(manager.sender), id(dispatcher.Any))

    def send_if_heard(signal: object, **arguments: Any) -> Any:
        for sender in senders:
            heard = dispatcher.connections.get(sender, ())
            if signal in heard or dispatcher.Any in heard:
                return send(signal, **arguments)
        return []

    manager.send_catch_log = send_if_heard


def _skip_slot_queues(downloader: Any) -> None:
    """A request that need not wait needs no task of its own."""
    enqueue = downloader._enqueue_request

    async def download(request: Request) -> Any:
        key, slot = downloader._get_slot(request)
        if slot.delay or slot.queue or slot.free_transfer_slots() <= 0:
            return await enqueue(request)
        request.meta[downloader.DOWNLOAD_SLOT] = key
        slot.active.add(request)
        slot.lastseen = time.monotonic()
        downloader.signals.send_catch_log(
            signals.request_reached_downloader, request=request, spider=downloader.crawler.spider
        )
        try:
            return await downloader._download(slot, request)
        finally:
            slot.active.remove(request)

    downloader._enqueue_request = download


def _call_middlewares_directly(manager: Any) -> None:
    """Most middlewares return at once and change nothing, so there is nothing to await or check."""
    if manager._mw_methods_requiring_spider:
        return
    on_the_way_out = [_bare(method) for method in manager.methods["process_request"]]
    on_the_way_in = [_bare(method) for method in manager.methods["process_response"]]

    async def process_request(
        request: Request, download: Callable[[Request], Awaitable[Response]]
    ) -> Request | Response:
        for method in on_the_way_out:
            if (result := method(request=request)) is not None:
                result = await ensure_awaitable(result)
            if result is not None:
                return _checked(result, method)
        return await download(request)

    async def process_response(result: Request | Response, request: Request) -> Request | Response:
        for method in on_the_way_in:
            if isinstance(result, Request):
                break
            if (changed := method(request=request, response=result)) is not result:
                result = _checked(await ensure_awaitable(changed), method)
        return result

    manager._process_request, manager._process_response = process_request, process_response


def _bare(method: Any) -> Any:
    """Take off the wrapper that warns of a `spider` argument, which we never pass."""
    code = getattr(method, "__code__", None)
    if code and code.co_qualname.startswith("_warn_spider_arg."):
        return method.__wrapped__.__get__(method.__self__)
    return method


def _checked(result: object, method: Any) -> Request | Response:
    if not isinstance(result, Request | Response):
        raise TypeError(f"Middleware {method.__qualname__} may not return {type(result).__name__}")
    return result
