"""Answers a list's task with the page as the browser shows it, or turns to the request behind it.

Scrapy fetches the page as ever. The browser gets it only then, when its permit has been returned.
"""

import asyncio
import logging
from typing import Self
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from crawler import meta
from crawler.browser.need import may_scout, needs_browser
from crawler.browser.renderer import Rendered, Renderer
from crawler.browser.scout import still_works
from crawler.common.urls import host_of, origin_of
from crawler.fetched import BOOKMARK, RENDERED, Fetched
from crawler.listing.behind import Behind, first_call
from crawler.listing.requests import request_for
from crawler.spiders.list_pages import ListPagesSpider
from crawler.tasks import Kind, Task, task_of
from crawler.verdicts.failures import Stopped

logger = logging.getLogger(__name__)

_LOOK_AGAIN = 2.0  # Seconds, while other pages wait for the tab.


class RenderMiddleware:
    """It sees a response last, once redirects, retries and logins have been dealt with."""

    def __init__(self, crawler: Crawler) -> None:
        assert isinstance(crawler.spider, ListPagesSpider)
        self._spider, self._job = crawler.spider, crawler.spider.source.job
        self._renderer = Renderer(crawler, crawler.spider.source)
        self._found = FoundRequest(crawler, crawler.spider, self._renderer)
        self._is_plain = False  # No list has needed the browser.

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> Request | Response | None:
        if (task := task_of(request)) is None or task.kind is not Kind.LIST:
            return None
        if self._spider.reader.choice.is_behind:
            self._found.add_headers(request, task)
        elif meta.ASIDE in request.meta:
            return None
        elif rendered := await self._renderer.next_step(task):
            return _response(rendered, task)
        elif self._renderer.waiting and not task.step and not meta.is_redirected(request):
            return request.replace(meta=request.meta | {meta.DELAY: _LOOK_AGAIN})
        return None

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        task, choice = task_of(request), self._spider.reader.choice
        is_list = task and task.kind is Kind.LIST and meta.ASIDE not in request.meta
        if not (task and is_list) or RENDERED in response.flags:
            return response
        if choice.is_behind:
            return await self._found.renew_if_refused(request, response)
        if not (isinstance(response, HtmlResponse) and 200 <= response.status < 300):
            return response
        scouts = may_scout(self._job) and choice.job.finds_items and not task.is_later
        if scouts and (earlier := choice.earlier_behind):
            if await still_works(earlier, self._job, self._renderer.relay_for(task, request)):
                choice.go_behind(earlier, "as in the previous run")
                return response
            logger.info("The request that the previous run found no longer works.")
            choice.earlier_behind = None
        if not self._is_needed(task, Fetched.of(request, response)):
            return response
        rendered = await self._renderer.render(choice.job, task, request, response, scouts=scouts)
        if rendered.behind:
            choice.go_behind(rendered.behind, f"found behind {task.call.url}")
        return _response(rendered, task)

    def _is_needed(self, task: Task, fetched: Fetched) -> bool:
        if task.step or self._job.render == "always":
            return True
        if task.is_later and self._is_plain:
            return False
        is_needed = needs_browser(self._spider.reader.job, task, fetched)
        self._is_plain = not (is_needed or self._renderer.is_open)
        return is_needed


class FoundRequest:
    """Gives the request behind a list the page's headers, and gets new ones when they expire."""

    def __init__(self, crawler: Crawler, spider: ListPagesSpider, renderer: Renderer) -> None:
        self._crawler, self._spider, self._renderer = crawler, spider, renderer
        self._renewals = 0
        self._sent_after: WeakKeyDictionary[Request, int] = WeakKeyDictionary()
        self._may_renew = True  # Once, until a page has been served again.
        self._has_been_served = False
        self._one_renewal = asyncio.Lock()

    def add_headers(self, request: Request, task: Task) -> None:
        """They go only where the page sent them, whatever a link or a redirect says."""
        if task.call == first_call(self._spider.source.job):
            return
        behind = Behind(self._spider.reader.choice.behind.request_behind, {})
        self._sent_after[request] = self._renewals
        for name, value in behind.headers.items():
            if origin_of(request.url) == origin_of(behind.request["url"]):
                request.headers[name] = value
            else:
                request.headers.pop(name, None)

    async def renew_if_refused(self, request: Request, response: Response) -> Request | Response:
        """A 403 in the midst of a crawl may be a limit, which a new token must not get around."""
        if 200 <= response.status < 300 and request in self._sent_after:
            self._may_renew = self._has_been_served = True
        is_expired = response.status == 401 or (
            response.status == 403 and not self._has_been_served
        )
        if not is_expired or request not in self._sent_after:
            return response
        async with self._one_renewal:
            if self._sent_after[request] == self._renewals and self._may_renew:
                self._may_renew = False
                await self._renew()
        return response if self._sent_after[request] == self._renewals else request.replace()

    async def _renew(self) -> None:
        """Load the page for new headers and cookies. Any other change needs a new run."""
        logger.info("The request behind the list was refused, so the page is loaded again.")
        job, record = self._spider.source.job, self._spider.reader.choice.behind
        task = Task(call := first_call(job), Kind.PART, host_of(call.url))
        request, rendered = request_for(task, self._spider, job), None
        try:
            response = await self._crawler.engine.download_async(request)
            if isinstance(response, HtmlResponse) and response.status == 200:
                rendered = await self._renderer.render(job, task, request, response, scouts=True)
        except Stopped:
            raise
        except Exception as error:
            logger.info("That failed: %s", error)
        await self._renderer.close()
        old = Behind(record.request_behind, {})
        if rendered and rendered.behind and rendered.behind.applied_to({}) == old.applied_to({}):
            record.request_behind = rendered.behind.request
            self._renewals += 1


def _response(rendered: Rendered, task: Task) -> Response:
    view = rendered.view
    return HtmlResponse(
        view.url if host_of(view.url) else task.call.url,
        headers={"Content-Type": "text/html; charset=utf-8"}
        | ({BOOKMARK: rendered.bookmark} if rendered.bookmark else {}),
        body=view.page.text.encode(),
        flags=[RENDERED],
    )
