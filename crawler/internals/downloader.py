"""Keeps the downloader and its handlers from delaying, resending or hoarding."""

import sys
from typing import Any

from scrapy.core.engine import ExecutionEngine

# For each scheme. Unbounded, a crawl of many hosts runs out of file descriptors.
MOST_IDLE_CONNECTIONS = 100


def leave_pacing_to_us(engine: ExecutionEngine) -> None:
    """An admitted request must not queue again, to leave in a burst, or be sent twice."""
    downloader = engine.downloader
    downloader._delay, downloader.per_slot_settings = 0, {}
    downloader.domain_concurrency, downloader.ip_concurrency = sys.maxsize, 0
    most_idle = max(MOST_IDLE_CONNECTIONS, downloader.total_concurrency)
    for scheme in ("http", "https"):
        handler: Any = downloader.handlers._get_handler(scheme)
        if hasattr(getattr(handler, "_session", None), "_retry_connection"):
            _tame_aiohttp(handler._session, most_idle)
        if hasattr(getattr(handler, "_pool", None), "retryAutomatically"):
            _tame_twisted(handler._pool, most_idle)


def _tame_aiohttp(session: Any, most_idle: int) -> None:
    connector = session.connector
    session._retry_connection, connector._limit_per_host = False, 0
    release = connector._release

    def release_and_trim(*connection: Any, **options: Any) -> None:
        release(*connection, **options)
        by_host = connector._conns
        if sum(map(len, by_host.values())) > most_idle:
            for protocol, _ in by_host.pop(next(iter(by_host))):
                protocol.close()

    connector._release = release_and_trim


def _tame_twisted(pool: Any, most_idle: int) -> None:
    pool.retryAutomatically = False
    put = pool._putConnection

    def put_and_trim(*connection: Any) -> None:
        put(*connection)
        if len(pool._timeouts) > most_idle:
            oldest = next(iter(pool._timeouts.values()))
            pool._removeConnection(*oldest.args)
            oldest.cancel()

    pool._putConnection = put_and_trim


def use_bundled_suffix_list() -> None:
    """The cookies middleware would download the public suffix list, blocking the event loop."""
    from scrapy.downloadermiddlewares import cookies
    from tldextract import TLDExtract

    cookies._split_domain = TLDExtract(
        include_psl_private_domains=True, suffix_list_urls=(), cache_dir=None
    )
