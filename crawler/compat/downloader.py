"""What we change in the download handlers, where they have no setting."""

from collections.abc import Awaitable, Callable
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

Send = Callable[[Request], Awaitable[Response]]


def wrap_downloads(
    engine: ExecutionEngine, download: Callable[[Request, Send], Awaitable[Response]]
) -> None:
    """A middleware cannot send one request while the engine goes on with another."""
    handlers: Any = engine.downloader.handlers
    send = handlers.download_request_async
    handlers.download_request_async = lambda request: download(request, send)


def stop_silent_resends(engine: ExecutionEngine) -> None:
    """HTTP clients repeat a request when a kept connection drops, and no setting stops them."""
    for handler in _http_handlers(engine):
        if pool := getattr(handler, "_pool", None):
            pool.retryAutomatically = False
        if hasattr(session := getattr(handler, "_session", None), "_retry_connection"):
            session._retry_connection = False  # type: ignore[union-attr]


def lift_connection_limit(engine: ExecutionEngine) -> None:
    """aiohttp has one limit for all hosts, which would queue what THROTTLE_HOSTS allows."""
    for handler in _http_handlers(engine):
        if connector := getattr(getattr(handler, "_session", None), "connector", None):
            connector._limit_per_host = 0


def accept_any_headers(engine: ExecutionEngine) -> None:
    """The aiohttp handler fails on large headers and on those not in UTF-8, and has no setting."""
    for handler in _http_handlers(engine):
        session: Any = getattr(handler, "_session", None)
        if hasattr(session, "connector"):
            session.request = partial(_request_leniently, session.request)


def use_bundled_suffix_list() -> None:
    """The cookies middleware would download the public suffix list, blocking the event loop."""
    from scrapy.downloadermiddlewares import cookies
    from tldextract import TLDExtract

    cookies._split_domain = TLDExtract(
        include_psl_private_domains=True, suffix_list_urls=(), cache_dir=None
    )


async def _request_leniently(request: Any, *args: Any, **options: Any) -> Any:
    response = await request(*args, **{"max_field_size": 1 << 18, "max_headers": 1000, **options})
    if not all(value.isascii() for _, value in response.raw_headers):
        response.__class__ = _with_headers_as_bytes(response.__class__)
    return response


@cache
def _with_headers_as_bytes(kind: type) -> type:
    headers = property(lambda self: SimpleNamespace(items=lambda: self.raw_headers))
    return type(kind.__name__, (kind,), {"headers": headers})


def _http_handlers(engine: ExecutionEngine) -> list[Any]:
    return [engine.downloader.handlers._get_handler(scheme) for scheme in ("http", "https")]
