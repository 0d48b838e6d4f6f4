"""Fetches pages as `list_pages` would: past robots.txt, the throttle and the check for refusals."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.asyncgen import as_async_generator

from crawler.common.calls import Call
from crawler.common.urls import host_of
from crawler.fetched import Fetched
from crawler.job.job import Job
from crawler.job.source import Source
from crawler.sources.pages import fill
from crawler.spiders.list_pages import ListPagesSpider, Output
from crawler.tasks import Task, task_of


class InspectSpider(ListPagesSpider):
    name = "inspect"
    urls: list[str]
    answers: dict[str, Fetched]  # By the URL as it was given.

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        spider = cls.for_source(crawler, Source(Job.of({}), {}))
        spider.urls, spider.answers = given["urls"], {}
        return spider

    async def start(self) -> AsyncIterator[Request]:
        for url in self.urls:
            task = Task(Call(fill(url, 1)), home=host_of(fill(url, 1)), name=url, is_forced=True)
            if request := self.request_for(task):
                yield request

    def _read(self, request: Request, fetched: Fetched) -> AsyncIterator[Output]:
        if task := task_of(request):
            self.answers[task.name] = fetched
        return as_async_generator([])
