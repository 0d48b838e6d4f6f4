"""Keeps a crawl of many hosts from spending its file descriptors on idle connections."""

import time

from scrapy import Request

from crawler.common.urls import host_of

MOST_HOSTS = 100
LONGEST_IDLE = 240.0  # Seconds. By then every HTTP client has closed an idle connection.


class ConnectionsMiddleware:
    """So many hosts may keep their connections. The others are asked to close them."""

    def __init__(self) -> None:
        self._used_at: dict[str, float] = {}  # Oldest first.

    def process_request(self, request: Request) -> None:
        host, now = host_of(request.url), time.monotonic()
        if self._used_at.pop(host, None) is None and len(self._used_at) >= MOST_HOSTS:
            oldest = next(iter(self._used_at))
            if now < self._used_at[oldest] + LONGEST_IDLE:
                request.headers.setdefault("Connection", "close")
                return
            del self._used_at[oldest]
        self._used_at[host] = now
