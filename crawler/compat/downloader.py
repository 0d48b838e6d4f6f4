"""What we change in the download handlers, where they have no setting."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

Send = Callable[[Request], Awaitable[Response]]
Check = Callable[[str, str], None]


def wrap_downloads(
    engine: ExecutionEngine, download: Callable[[Request, Send], Awaitable[Response]]
) -> None:
    """A middleware cannot send one request while the engine goes on with another."""
    handlers: Any = engine.downloader.handlers
    send = handlers.download_request_async
    handlers.download_request_async = lambda request: download(request, send)


def check_connections(engine: ExecutionEngine, check: Check) -> None:
    """Call `check(host, address)` on each new connection but a proxy's, before it is used."""
    for handler in _http_handlers(engine):
        if pool := getattr(handler, "_pool", None):
            pool._newConnection = partial(_connect_twisted, pool._newConnection, check)
        if connector := getattr(getattr(handler, "_session", None), "connector", None):
            connect = connector._create_connection
            connector._create_connection = partial(_connect_aiohttp, connect, check)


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


@contextmanager
def room_for_one_more(engine: ExecutionEngine) -> Iterator[None]:
    """A request that only waits in a middleware still counts against CONCURRENT_REQUESTS."""
    room = 1 if engine.downloader.total_concurrency else 0
    engine.downloader.total_concurrency += room
    try:
        yield
    finally:
        engine.downloader.total_concurrency -= room


def use_bundled_suffix_list() -> None:
    """The cookies middleware would download the public suffix list, blocking the event loop."""
    from scrapy.downloadermiddlewares import cookies
    from tldextract import TLDExtract

    cookies._split_domain = TLDExtract(
        include_psl_private_domains=True, suffix_list_urls=(), cache_dir=None
    )


def _connect_twisted(connect: Any, check: Check, key: tuple[Any, ...], endpoint: Any) -> Any:
    def checked(protocol: Any) -> Any:
        try:
            check(key[1].decode(), protocol.transport.getPeer().host)
        except Exception:
            protocol.transport.abortConnection()
            raise
        return protocol

    is_direct = key[0] in (b"http", b"https") and not hasattr(endpoint, "_tunneledHost")
    return connect(key, endpoint).addCallback(checked) if is_direct else connect(key, endpoint)


async def _connect_aiohttp(connect: Any, check: Check, request: Any, *args: Any) -> Any:
    protocol = await connect(request, *args)
    # Without a peer, the connection is closed already.
    peer = protocol.transport and protocol.transport.get_extra_info("peername")
    try:
        if peer and not request.proxy:
            check(request.url.raw_host, peer[0])
    except Exception:
        protocol.abort()
        raise
    return protocol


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
