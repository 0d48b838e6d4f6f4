from typing import Self

from scrapy.crawler import Crawler


class Service:
    """A component of which a crawler has one, whichever other component asks for it first."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if (service := cls.running_in(crawler)) is None:
            service = vars(crawler)[cls.__qualname__] = cls(crawler)
        return service

    @classmethod
    def running_in(cls, crawler: Crawler) -> Self | None:
        return vars(crawler).get(cls.__qualname__)
