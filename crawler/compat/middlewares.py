"""Scrapy wraps the call of each middleware in more work than most of them do.

So neighbours that are Scrapy's or ours are called as one. A project's own keep their places.
"""

from collections import deque
from collections.abc import AsyncIterator, Callable
from functools import partial
from itertools import groupby
from types import CoroutineType, MethodType
from typing import Any

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware
from scrapy.spidermiddlewares.depth import DepthMiddleware

_Methods = list[Callable[..., Any]]
_FILTER_METHODS = (
    BaseSpiderMiddleware.process_spider_output_async,
    DepthMiddleware.process_spider_output_async,
)


def join_middlewares(engine: ExecutionEngine) -> None:
    manager: Any = engine.downloader.middleware
    for name, kind in ("process_request", _Requests), ("process_response", _Responses):
        steps: deque[Any] = deque()
        for is_known, run in groupby(manager.methods[name], partial(_is_known, manager)):
            methods = list(run)
            steps += [kind(methods).process] if is_known else methods
        manager.methods[name] = steps
    _join_filters(engine.scraper.spidermw)


def _is_known(manager: Any, method: Any) -> bool:
    owner = type(getattr(method, "__self__", None)).__module__
    is_ours_or_stock = owner.startswith(("crawler.", "scrapy."))
    return is_ours_or_stock and method not in manager._mw_methods_requiring_spider


class _Joined:
    def __init__(self, methods: _Methods) -> None:
        self._methods = list(map(_without_warning, methods))


def _without_warning(method: Any) -> Any:
    """Scrapy decorates its own only to warn of an argument that we never pass."""
    is_decorated = method.__code__.co_qualname.startswith("_warn_spider_arg.")
    return MethodType(method.__wrapped__, method.__self__) if is_decorated else method


class _Requests(_Joined):
    async def process(self, request: Request) -> Any:
        for method in self._methods:
            result = method(request)
            if type(result) is CoroutineType:
                result = await result
            if result is not None:
                return result
        return None


class _Responses(_Joined):
    async def process(self, request: Request, response: Any) -> Any:
        for method in self._methods:
            response = method(request, response)
            if type(response) is CoroutineType:
                response = await response
            if not isinstance(response, Response):
                break
        return response


def _join_filters(manager: Any) -> None:
    """Scrapy pairs these methods with those for exceptions by their places, so none may move."""
    outputs = manager.methods["process_spider_output"]
    joined: _Filters | None = None
    for place, on_error in enumerate(manager.methods["process_spider_exception"]):
        if on_error and not _is_known(manager, on_error):
            joined = None
        if (method := outputs[place]) is None:
            continue
        if not (_is_known(manager, method) and _only_filters_requests(method.__self__)):
            joined = None
        elif joined:
            joined.middlewares.append(method.__self__)
            outputs[place] = None
        else:
            joined = _Filters(method.__self__)
            outputs[place] = joined.process


def _only_filters_requests(middleware: object) -> bool:
    kind = type(middleware)
    return (
        issubclass(kind, BaseSpiderMiddleware)
        and kind.process_spider_output_async in _FILTER_METHODS
        and kind.get_processed_item is BaseSpiderMiddleware.get_processed_item
    )


class _Filters:
    def __init__(self, first: BaseSpiderMiddleware) -> None:
        self.middlewares = [first]

    async def process(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        for middleware in self.middlewares:
            if isinstance(middleware, DepthMiddleware):
                middleware._init_depth(response)
        async for value in result:
            for middleware in self.middlewares if isinstance(value, Request) else ():
                if (value := middleware.get_processed_request(value, response)) is None:
                    break
            if value is not None:
                yield value
