"""For `list_pages`: a file that several rows link to is fetched once."""

from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler

from crawler.core import meta


class SameFileMiddleware:
    def __init__(self, spider: Any) -> None:
        self._downloads = spider.downloads

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider)

    def process_request(self, request: Request) -> Request | None:
        is_file = meta.FILE_TICKET in request.meta and meta.ASIDE not in request.meta
        return self._downloads.admit(request) if is_file else None
