"""What `inspect` and `probe` share: they ask as a crawl would, with its headers and sign-in."""

from dataclasses import replace
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError

from crawler.common.calls import ENVIRONMENT, PAGE, with_dollars
from crawler.common.urls import host_of
from crawler.fetched import Fetched
from crawler.job.job import Job
from crawler.job.source import Source
from crawler.listing.requests import request_for
from crawler.middlewares.hosts import PRIVATE
from crawler.secrets.lifting import Lifted
from crawler.spiders.list_pages import ListPagesSpider
from crawler.tasks import Task

_TAKEN = ("header", "cookies", "login_url", "login", "hosts", "encoding")


class VisitingSpider(ListPagesSpider):
    urls: list[str]
    shown_arguments: dict[str, Any]  # For the command that crawls it, without secrets.

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        urls, arguments = given["urls"], given["arguments"]
        for name in (name for name in arguments if name.partition(".")[0] not in _TAKEN):
            raise UsageError(
                f"{cls.name} takes no {name}; only header.NAME, cookies, login_url, login.NAME, "
                "hosts and encoding."
            )
        job = Job.of(arguments | {"items": "auto"} | given.get("own_arguments", {}), lifts=True)
        in_urls = ENVIRONMENT.findall(with_dollars(" ".join(urls)))
        job = replace(job, variables={*job.variables, *in_urls})
        spider = cls.for_source(crawler, Source(job, {}))
        spider.urls, spider.shown_arguments = urls, Lifted(arguments).arguments
        return spider

    def visit(self, url: str) -> Request:
        """Return a request for the first page of a URL as the user wrote it."""
        job = self.source.job
        call = replace(job.template, url=with_dollars(url)).fill({PAGE: 1})
        return request_for(Task(call, home=host_of(call.url), name=url, is_forced=True), self, job)


def why_no_page(fetched: Fetched | None) -> str:
    if fetched is None or fetched.problem is None:
        return "it was not fetched."
    if fetched.problem.reason == PRIVATE:
        return "it leads to a private address that you did not name; -a hosts=HOST allows that."
    if fetched.status or fetched.problem.reason == "robots":
        return f"HTTP {fetched.status}." if fetched.status else "robots.txt disallows this URL."
    return getattr(fetched.problem, "error", f"{fetched.problem.reason}.")
