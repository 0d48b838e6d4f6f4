"""For `list_pages`: a page that was asked for ahead is not sent once its list has ended."""

from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler

from crawler.core import meta
from crawler.core.failures import Skip


class PastEndMiddleware:
    def __init__(self, spider: Any) -> None:
        self._spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider)

    def process_request(self, request: Request) -> None:
        is_ahead = request.meta.get(meta.IS_AHEAD) and meta.ASIDE not in request.meta
        if is_ahead and self._spider.is_past_end(request):
            raise Skip("past_end")
