"""`inspect --render`: the page as a browser shows it, or the answer that brings it its rows."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.common.calls import with_dollars
from crawler.detection.paging.next_page import NextPage
from crawler.detection.tables import find_tables
from crawler.fetched import BOOKMARK, RENDERED, Fetched
from crawler.inspection.findings import Findings, inspect_page
from crawler.inspection.pages import InspectSpider
from crawler.listing.behind import first_task_behind
from crawler.listing.requests import request_for
from crawler.listing.selecting import has_content
from crawler.secrets.lifting import Lifted
from crawler.sources.pages import is_template
from crawler.spiders.list_pages import Output
from crawler.tasks import task_of

_AUTO = {"next": "auto", "render": "auto"}


class RenderingSpider(InspectSpider):
    """Takes one URL, and tries the request behind its list without the page's cookies.

    If the request needs them, the command that is shown starts from the page instead.
    """

    _is_rendered = False
    _stands_alone = True

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        (url,) = given["urls"]
        own = _AUTO | ({} if is_template(url) else {"url": with_dollars(url)})
        return super().from_crawler(crawler, own_arguments=own, **given)

    def read(self, response: Response) -> AsyncIterator[Output]:
        self._is_rendered |= RENDERED in response.flags
        return super().read(response)

    def findings(self, fetched: Fetched, number: int | None) -> Findings:
        choice, url = self.reader.choice, self.urls[0]
        if choice.is_behind and fetched.page:
            every = [table.items for table in find_tables(fetched.page)]
            items = choice.job.values["items"]
            number = number or (every.index(items) + 1 if items in every else None)
        findings = inspect_page(fetched, url, number)
        request = choice.behind.request_behind
        is_private = self.source.job.is_signed_in and Lifted(request).secrets
        if choice.is_behind and self._stands_alone and not is_private:
            findings.request = request
        elif choice.is_behind:
            findings.request = {"url": findings.start_url, **_AUTO, "items": "auto"}
        elif self._is_rendered:
            findings.request = {"render": "auto"} if is_template(url) else _AUTO
            if BOOKMARK in fetched.headers:
                findings.next_page = NextPage(obstacle="The browser can go on to more rows.")
        return findings

    async def _read(self, request: Request, fetched: Fetched) -> AsyncIterator[Output]:
        task, job, is_first = task_of(request), self.reader.job, not self.answers
        assert task
        self.answers[self.urls[0]] = fetched
        if not self.reader.choice.is_behind:
            return
        is_bare = "cookiejar" in request.meta and not is_first
        if is_first or (is_bare and not has_content(job, task, fetched)):
            self._stands_alone = is_first
            onward = request_for(first_task_behind(job, task).but(is_forced=True), self, job)
            if is_first and not job.is_signed_in:
                onward.meta["cookiejar"] = "without the page's cookies"
            yield onward
