"""For `list_pages`: forgets the cookies of searches that are long over."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

MOST_JARS = 1000  # Far more than run side by side.


class SessionsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if cookies := self._crawler.get_downloader_middleware(CookiesMiddleware):
            jars, name = cookies.jars, request.meta.get("cookiejar")
            if name in jars:
                jars[name] = jars.pop(name)  # The first is the one unused for longest.
            if len(jars) > MOST_JARS:
                del jars[next(iter(jars))]
