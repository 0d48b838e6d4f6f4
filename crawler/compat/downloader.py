"""Keeps the download handlers from sending a request behind the throttle's back."""

from typing import Any

from scrapy.core.engine import ExecutionEngine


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


def use_bundled_suffix_list() -> None:
    """The cookies middleware would download the public suffix list, blocking the event loop."""
    from scrapy.downloadermiddlewares import cookies
    from tldextract import TLDExtract

    cookies._split_domain = TLDExtract(
        include_psl_private_domains=True, suffix_list_urls=(), cache_dir=None
    )


def _http_handlers(engine: ExecutionEngine) -> list[Any]:
    return [engine.downloader.handlers._get_handler(scheme) for scheme in ("http", "https")]
